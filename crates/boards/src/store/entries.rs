//! Members' standings in each list, and the weeks that users' standings are summed from.

use upthread_db::{Cell, Result, Row, Statement, Value, json, upsert};
use upthread_domain::{
    Time, UserId, Version,
    board::{MemberKind, PeriodLabel},
};

use super::{Work, erasure::TOMBSTONES};
use crate::{BoardStore, ListKey, Total, Week};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub of: MemberKind,
    pub member: String,
    pub list: ListKey,
    /// `None` once it has left the list.
    pub total: Option<Total>,
}

pub struct EntryChange {
    pub version: Version,
    pub member: String,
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

    /// A list's entries in the order in which they last changed, after a version and member.
    pub async fn list_changes(
        &self,
        of: MemberKind,
        list: &ListKey,
        (version, member): &(Version, String),
        limit: u32,
    ) -> Result<Vec<EntryChange>> {
        let changes = |list: &str| {
            format!(
                "SELECT * FROM (SELECT version, member, ranked, score, at FROM entries
                 WHERE version > 0 AND {list} AND (version, member) > ($4, $5) AND kind + 0 = $6
                 ORDER BY version, member LIMIT $7) AS part"
            )
        };
        // A copy that is still empty has no erased user to drop.
        let sql = format!(
            "{} UNION ALL {} ORDER BY version, member LIMIT $7",
            changes("board = $1 AND period = $2 AND channel = $3"),
            changes(&format!("$4 > 0 AND {TOMBSTONES}"))
        );
        let (member, kind) = (member.as_str().into(), (of as i64).into());
        let mut values = vec![list.board.value(), list.period.value(), list.channel.value()];
        values.extend([version.value(), member, kind, limit.value()]);
        let read = |row: &mut Row<'_>| {
            Ok(EntryChange { version: row.get()?, member: row.get()?, total: total(row)? })
        };
        self.database.select(Statement::new(sql, values), read).await
    }

    /// All of these users' weeks, in no order.
    pub async fn weeks(&self, users: &[&UserId]) -> Result<Vec<Week>> {
        let columns = "user_id, week, first_at, abnormal_days, totals";
        let sql = self.database.lookup(columns, "weeks", "user_id = column1");
        let rows = users.iter().map(|user| vec![user.value()]);
        let read = |row: &mut Row<'_>| {
            let (user, label, first) = (row.get()?, row.get()?, row.get()?);
            Ok(Week { user, label, first, abnormal_days: row.get()?, totals: row.json()? })
        };
        self.database.select(Statement::batch(sql, rows), read).await
    }

    /// When each user first did or received anything, or [`Time::END`].
    pub async fn first_actions(&self, users: &[UserId]) -> Result<Vec<(UserId, Time)>> {
        let sql = format!(
            "SELECT column1, coalesce((SELECT min(first_at) FROM weeks WHERE user_id = column1), {}) FROM {{batch}}",
            Time::END.0
        );
        let rows = users.iter().map(|user| vec![user.value()]);
        self.database.select(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?))).await
    }
}

fn total(row: &mut Row<'_>) -> Result<Option<Total>> {
    let (ranked, total): (bool, _) = (row.get()?, Total { score: row.get()?, at: row.get()? });
    Ok(ranked.then_some(total))
}

pub(super) fn statements<'a>(work: &'a Work, version: &'a Version) -> [Statement<'a>; 3] {
    let weeks = work.weeks.iter().map(|Week { user, label, first, abnormal_days, totals }| {
        vec![user.value(), label.value(), first.value(), abnormal_days.value(), json(totals)]
    });
    let entries = work.entries.iter().map(|Entry { of, member, list, total }| {
        let Total { score, at } = total.as_ref().unwrap_or(&Total { score: 0.0, at: Time::NEVER });
        let ListKey { board, period, channel } = list;
        let (member, kind) = (member.as_str().into(), (*of as i64).into());
        let mut row = vec![member, kind, period.value(), board.value(), channel.value()];
        row.extend([
            Value::Int(total.is_some().into()),
            score.value(),
            at.value(),
            version.value(),
        ]);
        row
    });
    let touched = work
        .touched
        .iter()
        .map(|(of, member)| vec![member.as_str().into(), (*of as i64).into(), version.value()]);
    [
        Statement::batch(
            upsert("weeks", "user_id, week", "first_at, abnormal_days, totals"),
            weeks,
        ),
        Statement::batch(
            upsert("entries", "member, kind, period, board, channel", "ranked, score, at, version"),
            entries,
        ),
        Statement::batch(
            "UPDATE entries SET version = column3 FROM {batch} WHERE member = column1 AND kind = column2 AND ranked = 1",
            touched,
        ),
    ]
}
