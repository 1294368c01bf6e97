//! Each partition's inbox: the changes that the change log doesn't name, and what other partitions
//! send it. Senders only add rows, so they never wait for each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use upthread_db::{
    Cell, Connection, Result, Row, Statement, Value, ago, delete, insert, json, now,
};
use upthread_domain::{Time, UserId, Version};

use super::{HELD, start_over};
use crate::{Action, BoardStore, Change, Partition, Partitions, ledger::Part};

const KEY: &str = "received_at, feed_id";
const COLUMNS: &str = "part, priority, version, failures, size, notes";
const CHANGES_PER_ROW: usize = 1000;

/// A row's size, within bounds even if the row is damaged.
pub(super) const SIZE: &str = "CASE WHEN size < 1 THEN 1 WHEN size > 1000 THEN 1000 ELSE size END";

/// With no boards role to read it, the inbox would grow for ever.
const MEMORY: Duration = Duration::from_secs(86_400);

/// The order in which rows are read. Changes of standing go first.
fn priority(change: &Change) -> i64 {
    match change {
        Change::Standing(_) => 0,
        Change::Posting(_) => 1,
        _ => 2,
    }
}

/// The rows for the partitions in `$1` that are not set aside, in the order in which they are taken.
pub(super) fn next_rows() -> String {
    format!("board_inbox WHERE retry_at = 0 AND {HELD} ORDER BY priority, version")
}

pub struct Received {
    /// When the oldest event behind it came.
    pub at: Time,
    id: i64,
    /// If so, later rows may have gone ahead of it.
    pub has_failed: bool,
    pub changes: Vec<Change>,
}

/// The rows of postings that wait, each as its partition and the version of its commit.
pub(crate) struct Pending(BTreeSet<(Partition, i64)>);

impl Pending {
    /// Leaves out the actions that a posting is yet to add to the user's week. They must have been
    /// read before this was, since an action and its postings are committed together.
    pub fn sift(&self, user: &UserId, mut actions: Vec<Action>) -> Part {
        let partition = Partition::of(user.as_str());
        actions.retain(|action| !self.0.contains(&(partition, action.posted)));
        let oldest = self.0.range((partition, 1)..=(partition, i64::MAX)).next();
        let is_unsure =
            oldest.is_some_and(|(_, oldest)| actions.iter().any(|one| one.posted <= -oldest));
        Part { actions, last: None, is_unsure }
    }
}

/// Queues the changes in the transaction that makes them.
pub async fn record_changes(transaction: &mut Connection, changes: &[Change]) -> Result<()> {
    transaction.execute(send(changes, now(), Version::at(now()))).await.map(drop)
}

pub(super) fn send(changes: &[Change], at: Time, version: Version) -> Statement<'static> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        groups.entry((change.partition(), priority(change))).or_default().push(change);
    }
    let rows = groups.iter().flat_map(|((Partition(part), priority), changes)| {
        // Postings must stay in order, and two rows of one version are read in either order.
        let size = if *priority == 1 { usize::MAX } else { CHANGES_PER_ROW };
        let place = [*part as i64, *priority, version.0.cast_signed(), 0];
        changes.chunks(size).map(move |changes| row(at, place, changes))
    });
    Statement::batch(insert("board_inbox", KEY, COLUMNS), rows)
}

/// `place` has the first four of [`COLUMNS`].
fn row(at: Time, place: [i64; 4], changes: &[impl serde::Serialize]) -> Vec<Value<'static>> {
    let numbers = [at.0, fastrand::i64(..)].into_iter().chain(place).chain([changes.len() as i64]);
    numbers.map(Value::Int).chain([json(&changes)]).collect()
}

pub(super) fn remove(rows: &[Received]) -> Statement<'_> {
    let keys = rows.iter().map(|row| vec![row.at.value(), row.id.value()]);
    Statement::batch(delete("board_inbox", KEY), keys)
}

impl BoardStore {
    /// The first rows, in order, up to the one that brings them to `enough` changes.
    pub async fn inbox(&self, held: Partitions, enough: u32) -> Result<Vec<Received>> {
        let sql = format!("SELECT {KEY}, {SIZE} FROM {} LIMIT $2", next_rows());
        let read = |row: &mut Row<'_>| Ok((row.int()?, row.int()?, row.int()?));
        let rows = self.database.select(Statement::new(sql, [held.value(), enough.value()]), read);
        let mut room = i64::from(enough);
        let taken = rows.await?.into_iter().take_while(|(.., size)| {
            room -= size;
            room + size > 0
        });
        let keys =
            taken.zip(0..).map(|((at, id, _), place)| [at, id, place].map(Value::Int).into());
        let columns = format!("column3, {KEY}, failures, notes");
        let named = "received_at = column1 AND feed_id = column2";
        let sql = self.database.lookup(&columns, "board_inbox", named);
        let read = |row: &mut Row<'_>| {
            let (place, at, id) = (row.int()?, row.get()?, row.get()?);
            Ok((place, Received { at, id, has_failed: row.get()?, changes: row.json()? }))
        };
        let rows = self.database.select(Statement::batch(sql, keys), read).await?;
        // Most changes are postings, which the boards send themselves.
        let mut changes = rows.iter().flat_map(|(_, row)| &row.changes);
        if changes.any(|change| !matches!(change, Change::Posting(_))) {
            self.database.confirm_commits(None).await?;
        }
        Ok(BTreeMap::from_iter(rows).into_values().collect())
    }

    /// A row that has failed is not among them, since its postings will only have weeks redone.
    pub(crate) async fn pending_postings(&self, held: Partitions) -> Result<Pending> {
        let sql = format!("SELECT part, version FROM {}", pending());
        let read = |row: &mut Row<'_>| Ok((row.get()?, row.get()?));
        let rows = self.database.select(Statement::new(sql, [held.value()]), read).await?;
        Ok(Pending(rows.into_iter().collect()))
    }

    /// Whether any postings wait in rows other than those that are `taken`.
    pub async fn has_postings_beyond(&self, held: Partitions, taken: &[Received]) -> Result<bool> {
        let sql = format!("SELECT feed_id FROM {} LIMIT $2", pending());
        let statement = Statement::new(sql, [held.value(), (taken.len() as i64 + 1).into()]);
        let ids = self.database.select(statement, |row| row.int()).await?;
        let taken = BTreeSet::from_iter(taken.iter().map(|row| row.id));
        Ok(ids.iter().any(|id| !taken.contains(id)))
    }

    /// Whether any change that arrived by `time` still waits.
    pub async fn has_inbox_by(&self, time: Time) -> Result<bool> {
        let sql = "SELECT size FROM board_inbox WHERE received_at <= $1 AND retry_at = 0 LIMIT 1";
        self.any(Statement::new(sql, [time.value()])).await
    }

    pub async fn inbox_is_longer_than(&self, rows: u32) -> Result<bool> {
        let sql = "SELECT size FROM board_inbox WHERE retry_at = 0 LIMIT 1 OFFSET $1";
        self.any(Statement::new(sql, [rows.value()])).await
    }

    /// Splits the first row in two. False unless it holds a JSON list of two or more.
    pub(super) async fn halve_first_row(&self, held: Partitions) -> Result<bool> {
        let mut transaction = self.database.brief_transaction().await?;
        // The row's holder may have changed, and must not apply it as well as its halves.
        super::state::interrupt(&mut transaction).await?;
        let sql = format!(
            "DELETE FROM board_inbox WHERE ({KEY}) = (SELECT {KEY} FROM {} LIMIT 1)
             RETURNING received_at, part, priority, version, notes",
            next_rows()
        );
        let first = transaction.all(Statement::new(sql, [held.value()]), |row| {
            let (at, place) = (row.get()?, [row.int()?, row.int()?, row.int()?, 1]);
            Ok((at, place, row.json::<Vec<serde_json::Value>>().unwrap_or_default()))
        });
        let Some((at, place, changes)) = first.await?.pop().filter(|row| row.2.len() > 1) else {
            return Ok(false);
        };
        let rows = changes.chunks(changes.len().div_ceil(2)).map(|half| row(at, place, half));
        transaction.execute(Statement::batch(insert("board_inbox", KEY, COLUMNS), rows)).await?;
        transaction.commit().await.map(|()| true)
    }

    /// Deletes up to `limit` rows that nobody has read in time, and says how many. The boards are
    /// then worked out afresh.
    pub async fn purge_old_inbox(&self, limit: u32) -> Result<usize> {
        let sql = format!(
            "SELECT {KEY} FROM board_inbox WHERE received_at < $1 AND version < $1 / 1000 ORDER BY received_at LIMIT $2"
        );
        let read = |row: &mut Row<'_>| Ok(vec![row.int()?.into(), row.int()?.into()]);
        let keys =
            self.database.select(Statement::new(sql, [ago(MEMORY), limit.value()]), read).await?;
        let count = keys.len();
        if count > 0 {
            let mut transaction = self.database.brief_transaction().await?;
            start_over(&mut transaction).await?;
            transaction.execute(Statement::batch(delete("board_inbox", KEY), keys)).await?;
            transaction.commit().await?;
        }
        Ok(count)
    }
}

fn pending() -> String {
    format!("board_inbox WHERE retry_at = 0 AND priority = 1 AND failures = 0 AND {HELD}")
}
