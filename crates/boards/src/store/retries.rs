//! Retries queued rows that failed, and wakes tasks that a wrong clock dated in the future.

use std::time::Duration;

use upthread_db::{Cell, Result, Row, Statement, Value, now, update};
use upthread_domain::Time;

use super::{
    BoardTaskKind,
    inbox::next_rows,
    queue::{ANY_KIND, next_tasks},
    views::{UNCOUNTED, WAITING_RECHECKS},
};
use crate::{BoardStore, Partitions};

/// The wait doubles from a second up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The most rows to retry from each table, so that many bad rows can't hold up new work.
const RETRIES_AT_ONCE: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkQueue {
    Inbox,
    Log,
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

const INBOX: Table = Table {
    name: "board_inbox",
    key: "received_at, feed_id",
    is_failing: "failures > 0",
    leave: "",
    rejoin: "",
};
const TASKS: Table = Table { name: "chores", key: "chore_id", ..INBOX };
const VIEWS: Table = Table {
    name: "views",
    key: "received_at, event_id",
    is_failing: "failures > 0 AND counted < 1",
    leave: ", counted = -1",
    rejoin: ", counted = 0",
};
pub(super) const TABLES: [Table; 3] = [INBOX, TASKS, VIEWS];

impl Table {
    pub fn failing(&self) -> String {
        format!("{} WHERE {}", self.name, self.is_failing)
    }
}

impl BoardStore {
    /// Takes the queue's first row out of it, for longer each time that it fails. An inbox row of
    /// many changes is halved instead, so that in the end only the bad change waits. False if there
    /// is no such row.
    pub async fn set_aside(&self, held: Partitions, queue: WorkQueue) -> Result<bool> {
        let first = async |Table { key, .. }: &Table, rows: String, values: Vec<Value<'_>>| {
            let statement = Statement::new(format!("SELECT {key} FROM {rows} LIMIT 1"), values);
            let read = |row: &mut Row<'_>| key.split(',').map(|_| Ok(row.int()?.into())).collect();
            self.database.select(statement, read).await
        };
        let (Table { name, key, leave, .. }, keys) = match queue {
            WorkQueue::Log => return Ok(false),
            WorkQueue::Inbox if self.halve_first_row(held).await? => return Ok(true),
            WorkQueue::Inbox => (INBOX, first(&INBOX, next_rows(), vec![held.value()]).await?),
            WorkQueue::Tasks(kind) => {
                let values = vec![held.value(), (kind as i64).into(), now().0.into()];
                (TASKS, first(&TASKS, next_tasks(), values).await?)
            }
            WorkQueue::Views => {
                let read = |row: &mut Row<'_>| {
                    Ok(vec![row.int()?.into(), Value::Text(row.text()?.to_owned().into())])
                };
                let mut keys = self.first_views(WAITING_RECHECKS, held, 1, read).await?;
                if keys.is_empty() {
                    keys = self.first_views(UNCOUNTED, held, 1, read).await?;
                }
                (VIEWS, keys)
            }
        };
        let (now, longest) = (self.database.now(), LONGEST_WAIT.as_secs());
        let seconds =
            format!("CASE WHEN failures < 6 THEN 1 << CAST(failures AS INT) ELSE {longest} END");
        let set = format!(
            "failures = failures + 1, retry_at = {now} + CAST({seconds} AS BIGINT) * 1000000000{leave}"
        );
        // Partitions may have changed hands, and the new holder must not take the row as it was.
        let (is_found, mut transaction) =
            (!keys.is_empty(), self.database.brief_transaction().await?);
        super::state::interrupt(&mut transaction).await?;
        transaction.execute(Statement::batch(update(name, key, set), keys)).await?;
        transaction.commit().await.map(|()| is_found)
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
        self.any(Statement::new(sql, values)).await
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
}
