//! How much work waits for the boards, in all their queues.

use std::time::Duration;

use upthread_db::{Cell, Result, Row, Statement, now};
use upthread_domain::Time;

use super::{inbox::SIZE, queue::ANY_KIND, rechecks::RECHECKS, retries::TABLES};
use crate::{BoardStore, BoardTask, BoardTaskId, Scan};

/// The entries of the change log that some partition has yet to read: with no position, and with one.
const UNFOLLOWED: [&str; 2] = [
    "change_log WHERE position = 0",
    "change_log WHERE position > (SELECT min(position) FROM board_partitions WHERE part >= 0)",
];

#[derive(Default)]
pub struct Backlog {
    /// Changes, views and tasks. Each is counted only up to 10,000 rows.
    pub size: u32,
    pub lag: Duration,
    /// Rows whose last try failed. They count in neither `size` nor `lag`.
    pub failing: u32,
}

impl BoardStore {
    pub async fn has_board_work(&self) -> Result<bool> {
        let queues = [
            UNFOLLOWED[0],
            UNFOLLOWED[1],
            "board_inbox WHERE retry_at = 0",
            "views WHERE counted = 0",
            RECHECKS,
            &format!("chores WHERE {ANY_KIND} AND due_at <= $1 AND retry_at = 0"),
        ];
        let any = queues.map(|rows| format!("EXISTS (SELECT 1 FROM {rows})")).join(" OR ");
        self.any(Statement::new(format!("SELECT 1 WHERE {any}"), [now().0.into()])).await
    }

    /// Whether any change or task that was due by `time` still waits. It is one statement, since
    /// work moves between the two queues.
    pub async fn has_work_due_by(&self, time: Time) -> Result<bool> {
        let sql = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM chores WHERE {ANY_KIND} AND due_at <= $1 AND retry_at = 0)
               OR EXISTS (SELECT 1 FROM board_inbox WHERE received_at <= $1 AND retry_at = 0)"
        );
        self.any(Statement::new(sql, [time.value()])).await
    }

    /// Whether scores are being worked out again, after an edit or an import.
    pub async fn is_rescanning(&self) -> Result<bool> {
        let sql = "SELECT 1 WHERE EXISTS (SELECT 1 FROM chores WHERE chore_id IN ($1, $2) AND retry_at = 0)
            OR EXISTS (SELECT 1 FROM board_state WHERE one = 1 AND scoring_version = 0)";
        let ids = [Scan::Everything, Scan::Weeks]
            .map(|scan| BoardTaskId::of(&BoardTask::Scan(scan)).0.into());
        self.any(Statement::new(sql, ids)).await
    }

    pub async fn board_backlog(&self) -> Result<Backlog> {
        let tasks = (1..=5).map(|kind| {
            format!("1 AS size, due_at AS at FROM chores WHERE kind = {kind} AND due_at <= $1")
        });
        let others = [
            format!("{SIZE} AS size, received_at AS at FROM board_inbox WHERE true"),
            "1 AS size, received_at AS at FROM views WHERE counted = 0".into(),
            format!("1 AS size, recheck_at AS at FROM {RECHECKS}"),
        ];
        let own =
            others.into_iter().chain(tasks).map(|rows| rows + " AND failures = 0 ORDER BY at");
        let log = UNFOLLOWED
            .map(|rows| format!("{SIZE} AS size, logged_at AS at FROM {rows} ORDER BY position"));
        let waiting =
            own.chain(log).map(|rows| format!("SELECT * FROM (SELECT {rows} LIMIT 10000) AS part"));
        let count =
            |rows| format!("(SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT 10000) AS part)");
        let failing = TABLES.map(|table| count(table.failing()));
        let sql = format!(
            "SELECT CAST(coalesce(sum(size), 0) AS BIGINT), coalesce(min(at), $1), {} FROM ({}) AS waiting",
            failing.join(" + "),
            Vec::from_iter(waiting).join(" UNION ALL ")
        );
        let now = now();
        let read = |row: &mut Row<'_>| {
            Ok(Backlog { size: row.get()?, lag: now - row.get::<Time>()?, failing: row.get()? })
        };
        self.database.reader().await?.one(Statement::new(sql, [now.value()]), read).await
    }
}
