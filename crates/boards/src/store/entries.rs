//! Members' standings in each list.

use upthread_db::{Cell, Result, Row, Statement, Value, upsert};
use upthread_domain::{
    Time,
    board::{MemberKind, PeriodLabel},
};

use crate::{BoardStore, ListKey, Total};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub of: MemberKind,
    pub member: String,
    pub list: ListKey,
    /// `None` once it has left the list. A user whose points add up to 0 keeps their time, and is
    /// not listed.
    pub total: Option<Total>,
}

impl BoardStore {
    /// Loads members' entries, each in one period or, with `None`, in all periods.
    pub async fn entries(
        &self,
        of: MemberKind,
        wanted: &[(&str, Option<&PeriodLabel>)],
    ) -> Result<Vec<Entry>> {
        let sql = self.database.lookup(
            "member, board, period, channel, ranked, score, at",
            "entries",
            "member = column1 AND kind = column2 AND period >= column3 AND period <= column4",
        );
        let rows = wanted.iter().map(|(member, period)| {
            let bound = |open: &'static str| period.map_or(open.into(), Cell::value);
            vec![(*member).into(), (of as i64).into(), bound(""), bound("\u{10FFFF}")]
        });
        let read = |row: &mut Row<'_>| {
            let member = row.get()?;
            let list = ListKey { board: row.get()?, period: row.get()?, channel: row.get()? };
            Ok(Entry { of, member, list, total: total(row)? })
        };
        self.database.select(Statement::batch(sql, rows), read).await
    }

    /// A list's members in the order of their ids, starting after `after`.
    pub async fn list_part(
        &self,
        of: MemberKind,
        list: &ListKey,
        after: &str,
        limit: u32,
    ) -> Result<Vec<(String, Total)>> {
        let sql = "SELECT member, score, at FROM entries
            WHERE board <> '' AND board = $1 AND period = $2 AND channel = $3 AND member > $4
              AND kind + 0 = $5 AND ranked = 1 ORDER BY board, period, channel, member LIMIT $6";
        let mut values = vec![list.board.value(), list.period.value(), list.channel.value()];
        values.extend([after.into(), (of as i64).into(), limit.value()]);
        self.database.select(Statement::new(sql, values), member_total).await
    }

    /// Those of the members who have an entry in the list.
    pub async fn totals_in(
        &self,
        of: MemberKind,
        list: &ListKey,
        members: &[String],
    ) -> Result<Vec<(String, Total)>> {
        let named = "member = column1 AND kind = column2 AND period = column3 AND board = column4
            AND channel = column5 AND ranked = 1";
        let sql = self.database.lookup("member, score, at", "entries", named);
        let rows = members.iter().map(|member| key(of, member, list));
        self.database.select(Statement::batch(sql, rows), member_total).await
    }
}

fn member_total(row: &mut Row<'_>) -> Result<(String, Total)> {
    Ok((row.get()?, Total { score: row.get()?, at: row.get()? }))
}

fn total(row: &mut Row<'_>) -> Result<Option<Total>> {
    let (ranked, total): (bool, _) = (row.get()?, Total { score: row.get()?, at: row.get()? });
    Ok(ranked.then_some(total))
}

fn key<'a>(of: MemberKind, member: &'a str, list: &'a ListKey) -> Vec<Value<'a>> {
    let ListKey { board, period, channel } = list;
    vec![member.into(), (of as i64).into(), period.value(), board.value(), channel.value()]
}

pub(super) fn save(entries: &[Entry]) -> Statement<'_> {
    let rows = entries.iter().map(|Entry { of, member, list, total }| {
        let Total { score, at } = total.as_ref().unwrap_or(&Total { score: 0.0, at: Time::NEVER });
        let mut row = key(*of, member, list);
        row.extend([Value::Int(total.is_some().into()), score.value(), at.value()]);
        row
    });
    let sql = upsert("entries", "member, kind, period, board, channel", "ranked, score, at");
    Statement::batch(sql, rows)
}
