//! The list log: which members each commit changed in which lists. An index follows it to catch up.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, insert, now, to_json};
use upthread_domain::{Version, board::MemberKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::{BoardStore, Entry, ListKey};

/// Longer than an unread index lives.
const MEMORY: Duration = Duration::from_secs(35 * 60);

const ROWS_PER_READ: usize = 90;
const ENOUGH_MEMBERS: usize = 1000;

pub struct ListChanges {
    /// Each may have changed, joined or left.
    pub members: Vec<String>,
    /// The version up to which these are all.
    pub to: Version,
    pub has_more: bool,
}

/// `touched` may have changed in any list of their kind. Call this last: it holds a lock until the
/// commit, so that versions commit in their order.
pub(super) async fn append(
    transaction: &mut Connection,
    entries: &[Entry],
    touched: &[(MemberKind, &str)],
) -> Result<()> {
    if entries.is_empty() && touched.is_empty() {
        return Ok(());
    }
    let mut by_list = BTreeMap::<_, Vec<_>>::new();
    entries.iter().for_each(|one| by_list.entry(&one.list).or_default().push(one.member.as_str()));
    let mut lists = BTreeMap::from([(0, Vec::new())]);
    for (list, members) in by_list {
        lists.entry(number(list)).or_default().extend(members);
    }
    touched.iter().for_each(|(of, member)| lists.entry(*of as i64).or_default().push(member));

    let sql = "UPDATE list_log_bounds SET head = CASE WHEN head < $1 THEN $1 ELSE head + 1 END
        WHERE one = 1 RETURNING head";
    let clock = Version::at(now());
    let version = transaction.one(Statement::new(sql, [clock.value()]), |row| row.int()).await?;
    let rows = lists.into_iter().map(|(list, members)| {
        let members = String::from_iter(members.into_iter().flat_map(|member| [member, "\0"]));
        vec![version.into(), list.into(), Value::Bytes(members.into_bytes().into())]
    });
    let sql = insert("list_log", "version, list", "members");
    transaction.execute(Statement::batch(sql, rows)).await.map(drop)
}

fn number(list: &ListKey) -> i64 {
    xxh3_64(to_json(list).as_bytes()).cast_signed()
}

impl BoardStore {
    pub async fn end_of_list_log(&self) -> Result<Version> {
        self.list_log_bound("head").await
    }

    /// Some of a list's changes after a version. `None` if that has expired, or is from a history
    /// that a restore has undone.
    pub async fn list_changes(
        &self,
        of: MemberKind,
        list: &ListKey,
        after: Version,
    ) -> Result<Option<ListChanges>> {
        let sql = format!(
            "SELECT version, CASE WHEN version = $1 THEN '' ELSE members END FROM list_log
             WHERE version >= $1 AND list + 0 IN (0, $2, $3) ORDER BY version LIMIT {ROWS_PER_READ}"
        );
        let statement =
            Statement::new(sql, [after.value(), (of as i64).into(), number(list).into()]);
        let read = |row: &mut Row<'_>| Ok((row.get::<Version>()?, row.get::<String>()?));
        let rows = self.database.select(statement, read).await?;
        let is_kept = rows.first().is_some_and(|(version, _)| *version == after);
        if !is_kept && after != self.list_log_bound("expired").await? {
            return Ok(None);
        }

        let mut commits = Vec::from_iter(rows.chunk_by(|a, b| a.0 == b.0));
        let (mut members, mut to, mut has_more) =
            (BTreeSet::new(), after, rows.len() == ROWS_PER_READ);
        // The limit may have cut the last commit short.
        commits.pop_if(|_| has_more);
        for rows in commits {
            if members.len() >= ENOUGH_MEMBERS {
                has_more = true;
                break;
            }
            for (version, ids) in rows {
                members.extend(ids.split_terminator('\0'));
                to = *version;
            }
        }
        let members = members.into_iter().map(String::from).collect();
        Ok(Some(ListChanges { members, to, has_more }))
    }

    /// Deletes about `limit` old rows, and says how many it found.
    pub async fn purge_old_list_log(&self, limit: u32) -> Result<usize> {
        let oldest = Version::at(now() - MEMORY);
        let sql = "SELECT version FROM list_log WHERE version < $1 ORDER BY version LIMIT $2";
        let old = Statement::new(sql, [oldest.value(), limit.value()]);
        let old: Vec<Version> = self.database.select(old, |row| row.get()).await?;
        let Some(last) = old.last() else { return Ok(0) };
        let mut transaction = self.database.transaction().await?;
        for sql in [
            "DELETE FROM list_log WHERE version <= $1",
            "UPDATE list_log_bounds SET expired = $1 WHERE one = 1 AND expired < $1",
        ] {
            transaction.execute(Statement::new(sql, [last.value()])).await?;
        }
        transaction.commit().await.map(|()| old.len())
    }

    async fn list_log_bound(&self, column: &str) -> Result<Version> {
        let sql = format!("SELECT {column} FROM list_log_bounds WHERE one = 1");
        let bound = self.database.select(Statement::new(sql, []), |row| row.get());
        bound.await?.pop().ok_or_else(|| upthread_db::DbError::corrupt("no row in list_log_bounds"))
    }
}
