//! What the console's Health page shows.

use upthread_api::Error;
use upthread_db::Health;
use upthread_jobs::Lane;
use upthread_proto::v1;

use crate::Admin;

impl Admin {
    pub(crate) async fn health(&self) -> v1::GetHealthResponse {
        let stored = match self.store.database().health() {
            Health::Up => self.store.database().unless_hung(self.stored_health()).await.ok(),
            _ => None,
        };
        v1::GetHealthResponse {
            index_up: self.indexer.epoch().is_some(),
            policy_revision: self.policy.current().number as i32,
            version: env!("CARGO_PKG_VERSION").into(),
            ..stored.unwrap_or_default()
        }
    }

    async fn stored_health(&self) -> Result<v1::GetHealthResponse, Error> {
        let (store, mut queues) = (&self.store, Vec::new());
        for lane in Lane::ALL {
            let depth = self.queue.depth(lane).await?;
            queues.push(v1::Queue {
                name: lane.name().into(),
                queued: depth.queued as i32,
                running: depth.running as i32,
                failing: depth.failing as i32,
                lag_seconds: depth.lag.as_secs_f64(),
            });
        }
        if self.policy.current().policy.boards().is_some() {
            let backlog = self.boards.board_backlog().await?;
            queues.push(v1::Queue {
                name: "boards".into(),
                queued: backlog.size as i32,
                running: 0,
                failing: backlog.failing as i32,
                lag_seconds: backlog.lag.as_secs_f64(),
            });
        }
        let policy_rejection = store.policy_rejection().await?;
        Ok(v1::GetHealthResponse { store_up: true, queues, policy_rejection, ..Default::default() })
    }
}
