//! Stops the boards' workers in the middle of their commits, so that a kill is known to land there.

use sqlx::PgConnection;

use super::{Site, eventually, user};

const WAITING: &str = "SELECT pid::text FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
      AND (query LIKE 'UPDATE list_log_bounds%' OR query LIKE 'INSERT INTO board_partitions%')";

/// Holds the lock that a commit takes last, after all its other writes. Dropping it lets them go on.
pub struct MidStep {
    _lock: PgConnection,
}

impl Site {
    /// `None` on SQLite, where a test can't see who waits.
    pub async fn stall_commits(&self) -> Option<MidStep> {
        let mut connection = self.stores.as_ref()?.connect().await;
        let lock = sqlx::raw_sql("BEGIN; SELECT FROM list_log_bounds FOR UPDATE");
        lock.execute(&mut connection).await.unwrap();
        Some(MidStep { _lock: connection })
    }
}

impl MidStep {
    /// Returns once this many workers are inside their commits. New names give work to any that has none.
    pub async fn catch(&self, site: &Site, workers: usize) {
        let mut tries = 0;
        eventually("every worker is in a commit", async || {
            tries += 1;
            if tries % 25 == 0 {
                let name = fastrand::u64(..).to_string();
                let rename =
                    |n| user(&format!("bystander {n}"), |user| user.name = Some(name.clone()));
                _ = site.try_publish((0..64).map(rename)).await;
            }
            site.sql(WAITING).await.len() >= workers
        })
        .await;
    }
}
