//! Retries queued rows that failed, and wakes tasks that a wrong clock dated in the future.

use std::time::Duration;

use upthread_db::{Result, Statement, Value, now};
use upthread_domain::Time;

use super::{
    BoardTaskKind,
    queue::{ANY_KIND, NEXT_FEED, NEXT_TASKS, feed_row, insert_feed},
    rechecks::RECHECKS,
};
use crate::BoardStore;

/// The wait doubles from a second up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The most rows to retry from each table, so that many bad rows can't hold up new work.
const RETRIES_AT_ONCE: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkQueue {
    Feed,
    Views,
    Tasks(BoardTaskKind),
}

pub(super) struct Table {
    name: &'static str,
    key: &'static str,
    /// The condition for failing rows, spelled as in the table's partial index.
    is_failing: &'static str,
    /// What else changes as a row leaves its queue, and as it returns.
    leave: &'static str,
    rejoin: &'static str,
}

const FEED: Table = Table {
    name: "board_feed",
    key: "received_at, feed_id",
    is_failing: "failures > 0",
    leave: "",
    rejoin: "",
};
const TASKS: Table = Table { name: "chores", key: "chore_id", ..FEED };
const VIEWS: Table = Table {
    name: "views",
    key: "received_at, event_id",
    is_failing: "failures > 0 AND counted < 1",
    leave: ", counted = -1",
    rejoin: ", counted = 0",
};
pub(super) const TABLES: [Table; 3] = [FEED, TASKS, VIEWS];

impl Table {
    pub fn failing(&self) -> String {
        format!("{} WHERE {}", self.name, self.is_failing)
    }
}

impl BoardStore {
    /// Takes the queue's first row out of it, for longer each time that it fails. A feed row of
    /// many changes is halved instead, so that in the end only the bad change waits. False if the
    /// queue is empty.
    pub async fn set_aside(&self, queue: WorkQueue) -> Result<bool> {
        let rechecks = format!("{RECHECKS} ORDER BY recheck_at");
        let has_rechecks = Statement::new(format!("SELECT counted FROM {rechecks} LIMIT 1"), []);
        let (Table { name, key, leave, .. }, next, values) = match queue {
            WorkQueue::Feed if self.halve_first_feed_row().await? => return Ok(true),
            WorkQueue::Feed => (FEED, NEXT_FEED, vec![]),
            WorkQueue::Views if self.database.reader().await?.execute(has_rechecks).await? => {
                (VIEWS, rechecks.as_str(), vec![])
            }
            WorkQueue::Views => (VIEWS, "views WHERE counted = 0 ORDER BY received_at", vec![]),
            WorkQueue::Tasks(kind) => {
                (TASKS, NEXT_TASKS, vec![(kind as i64).into(), now().0.into()])
            }
        };
        let (now, longest) = (self.database.now(), LONGEST_WAIT.as_secs());
        let seconds =
            format!("CASE WHEN failures < 6 THEN 1 << CAST(failures AS INT) ELSE {longest} END");
        let sql = format!(
            "UPDATE {name} SET failures = failures + 1, retry_at = {now} + CAST({seconds} AS BIGINT) * 1000000000{leave}
             WHERE ({key}) IN (SELECT {key} FROM {next} LIMIT 1) RETURNING failures"
        );
        self.database.writer().await?.execute(Statement::new(sql, values)).await
    }

    /// Whether [`Self::wake_board_work`] has anything to do.
    pub async fn has_board_work_to_wake(&self, planned: [Time; 2]) -> Result<bool> {
        let retries = TABLES.map(|table| format!("EXISTS (SELECT 1 FROM {})", self.rested(&table)));
        let sql = format!(
            "SELECT 1 WHERE {} OR EXISTS (SELECT 1 FROM chores WHERE {ANY_KIND} AND due_at > $1 AND due_at < $2)
             OR EXISTS (SELECT 1 FROM chores WHERE {ANY_KIND} AND due_at > $2)",
            retries.join(" OR ")
        );
        let values = planned.map(|time| Value::Int(time.0));
        Ok(!self.database.select(Statement::new(sql, values), |_| Ok(())).await?.is_empty())
    }

    /// Returns some rows whose wait is over to their queues. A task is put off only until `soon` at
    /// the latest, or else exactly until `next_hour`. Any other was dated by a clock that has since
    /// stepped back, and falls due now.
    pub async fn wake_board_work(&self, [soon, next_hour]: [Time; 2]) -> Result<()> {
        let mut writer = self.database.writer().await?;
        for table @ Table { name, key, rejoin, .. } in &TABLES {
            let sql = format!(
                "UPDATE {name} SET retry_at = 0{rejoin} WHERE ({key}) IN
                   (SELECT {key} FROM {} ORDER BY retry_at LIMIT {RETRIES_AT_ONCE})",
                self.rested(table)
            );
            writer.execute(Statement::new(sql, [])).await?;
        }
        let sql = format!(
            "UPDATE chores SET due_at = $3 WHERE chore_id IN
               (SELECT chore_id FROM chores WHERE {ANY_KIND} AND due_at > $1 AND due_at < $2 UNION ALL
                SELECT chore_id FROM chores WHERE {ANY_KIND} AND due_at > $2 LIMIT 10000)"
        );
        let values = [soon, next_hour, now()].map(|time| Value::Int(time.0));
        writer.execute(Statement::new(sql, values)).await.map(drop)
    }

    /// The rows that are set aside and have waited long enough.
    fn rested(&self, table: &Table) -> String {
        let has_lapsed = self.database.has_lapsed("retry_at", &LONGEST_WAIT.as_nanos().to_string());
        format!("{} AND retry_at > 0 AND {has_lapsed}", table.failing())
    }

    /// Splits the feed's first row in two. False unless it holds a JSON list of two or more.
    async fn halve_first_feed_row(&self) -> Result<bool> {
        let mut transaction = self.database.transaction().await?;
        let sql = format!(
            "DELETE FROM board_feed WHERE (received_at, feed_id) IN (SELECT received_at, feed_id FROM {NEXT_FEED} LIMIT 1)
             RETURNING received_at, priority, notes"
        );
        let first = transaction.all(Statement::new(sql, []), |row| {
            Ok((row.get()?, row.int()?, row.json::<Vec<serde_json::Value>>().unwrap_or_default()))
        });
        let Some((received, priority, changes)) = first.await?.pop().filter(|row| row.2.len() > 1)
        else {
            return Ok(false);
        };
        let halves = changes.chunks(changes.len().div_ceil(2));
        let rows = halves.map(|half| feed_row(received, priority, half));
        transaction.execute(insert_feed(rows)).await?;
        transaction.commit().await.map(|()| true)
    }
}
