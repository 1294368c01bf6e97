//! Catches up the lists that nobody is reading. Otherwise an erased name or a banned member would
//! stay in an index, and be served if the database went out of reach.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};
use upthread_db::Health;
use upthread_policy::LivePolicy;

use super::{Followed, Lists};

const INTERVAL: Duration = Duration::from_secs(10);

/// The lists that have not been caught up by then are dropped.
const DEADLINE: Duration = Duration::from_secs(15);

impl Lists {
    pub async fn sweep(self: Arc<Self>, policy: LivePolicy) {
        let sweeps = metrics::counter!("upthread_cache_sweeps_total", "role" => "boards");
        // A graph can see the first one only as a rise from 0.
        metrics::counter!("upthread_board_builds_total").increment(0);
        loop {
            sleep(INTERVAL).await;
            self.memory.sweep();
            if self.sweep_once(&policy).await {
                sweeps.increment(1);
            }
        }
    }

    /// Begins with the list that was read last. Returns false if an outage cut it short.
    async fn sweep_once(&self, policy: &LivePolicy) -> bool {
        let all = Vec::from_iter(self.followed.lock().iter().map(|(_, one)| one.clone()));
        let deadline = Instant::now() + DEADLINE;
        for followed in all {
            if self.store.database().health() != Health::Up {
                return false;
            }
            // Otherwise a reader is catching it up, or has just done so.
            let Ok(_turn) = followed.turn.try_lock() else { continue };
            let is_empty = followed.head.lock().as_ref().is_some_and(|head| head.status.is_none());
            if is_empty || followed.trusted_head().is_some() {
                continue;
            }
            let (revision, board) = (policy.current(), followed.list.board());
            let current = revision.policy.boards().and_then(|boards| boards.named(&board.name));
            if current.is_none_or(|current| current.listing_version != board.listing_version) {
                self.forget(&followed, true).await;
                continue;
            }
            match timeout_at(deadline, self.reload(&followed, false)).await {
                Ok(Ok(head)) if head.status.is_some() => {}
                Ok(Err(error)) if !error.is_poison() => return false,
                _ => self.forget(&followed, false).await,
            }
        }
        true
    }

    /// Other processes may be using the shared index, unless it `is_outdated`.
    async fn forget(&self, followed: &Followed, is_outdated: bool) {
        let index = followed.list.index;
        self.followed.lock().pop(&index);
        let status = followed.head.lock().take().and_then(|head| head.status);
        self.drop_standby(&followed.list).await;
        if let (Some(shared), Some(status), true) = (&self.shared, status, is_outdated) {
            _ = shared.discard(index, status.stamp.build).await;
        }
    }
}
