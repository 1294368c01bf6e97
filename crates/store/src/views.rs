//! Visits to topics. Boards count them, and experiments read their dwell.

use std::time::Duration;

use upthread_db::{Cell, Result, Statement, Value, ago, insert, now};
use upthread_domain::{Event, Time, UserId, event::View};

use crate::Transaction;

impl Transaction {
    pub async fn save_views(&mut self, views: &[(&Event, &View)]) -> Result<()> {
        let received = now();
        let rows = views.iter().map(|(event, view)| {
            let dwell = Value::Int(view.dwell.as_millis() as i64);
            vec![
                received.value(),
                event.id.value(),
                view.topic.value(),
                view.user.value(),
                view.session.value(),
                event.time.at().0.into(),
                event.origin.network.value(),
                dwell,
                view.scroll_permille.value(),
            ]
        });
        let sql = insert(
            "views",
            "received_at, event_id",
            "topic_id, user_id, session, at, network, dwell_millis, scroll_permille",
        );
        self.connection.execute(Statement::batch(sql, rows)).await.map(drop)
    }

    /// Deletes up to `limit` that came longer ago than `kept`, and gives each one's user, time and
    /// dwell in milliseconds.
    pub async fn purge_views(
        &mut self,
        kept: Duration,
        limit: u32,
    ) -> Result<Vec<(Option<UserId>, Time, u64)>> {
        let expired = Statement::new(
            "DELETE FROM views WHERE received_at < $1 AND (received_at, event_id) IN
               (SELECT received_at, event_id FROM views WHERE received_at < $1 ORDER BY received_at, event_id LIMIT $2)
             RETURNING user_id, at, dwell_millis",
            [ago(kept), limit.value()],
        );
        self.connection.all(expired, |row| Ok((row.get()?, row.get()?, row.get()?))).await
    }
}
