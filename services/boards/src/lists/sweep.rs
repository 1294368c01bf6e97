//! Catches up the lists that nobody is reading. Otherwise an erased name or a banned member would
//! stay in memory, and be served if the database went out of reach.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};
use upthread_boards::ListKey;
use upthread_db::Health;
use upthread_policy::LivePolicy;

use super::{Lists, Replica};

const INTERVAL: Duration = Duration::from_secs(10);

/// The lists that have not been caught up by then are dropped.
const DEADLINE: Duration = Duration::from_secs(15);

impl Lists {
    pub async fn sweep(self: Arc<Self>, policy: LivePolicy) {
        let sweeps = metrics::counter!("upthread_cache_sweeps_total", "role" => "boards");
        loop {
            sleep(INTERVAL).await;
            if self.sweep_once(&policy).await {
                sweeps.increment(1);
            }
        }
    }

    /// Begins with the list that was read last. Returns false if an outage cut it short.
    async fn sweep_once(self: &Arc<Self>, policy: &LivePolicy) -> bool {
        let keys: Vec<_> = self.held.lock().replicas.iter().map(|(key, _)| key.clone()).collect();
        let deadline = Instant::now() + DEADLINE;
        for key in keys {
            if self.store.database().health() != Health::Up {
                return false;
            }
            let held = self.held.lock().replicas.peek(&key).map(|(replica, _)| replica.clone());
            let Some(replica) = held else { continue };
            if replica.reached.try_lock().is_err() {
                // A reader is catching it up.
                continue;
            }
            let revision = policy.current();
            let boards = revision.policy.boards().filter(|boards| {
                boards.listing_version == replica.listing_version
                    && boards.named(&key.board).is_some()
                    && replica.checked.lock().is_some()
                    && Instant::now() < deadline
            });
            let Some(boards) = boards else {
                self.remove(&key, &replica);
                continue;
            };
            match timeout_at(deadline, self.catch_up(&replica, boards, key.clone(), true)).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) if !error.is_poison() => return false,
                _ => self.remove(&key, &replica),
            }
        }
        true
    }

    /// Does nothing if a reader has replaced the copy meanwhile.
    fn remove(&self, key: &ListKey, replica: &Arc<Replica>) {
        let mut held = self.held.lock();
        if held.replicas.peek(key).is_some_and(|(now, _)| Arc::ptr_eq(now, replica)) {
            held.bytes -= held.replicas.pop(key).map_or(0, |(_, bytes)| bytes);
        }
    }
}
