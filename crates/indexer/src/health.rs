//! Whether the indexes can be reached, found out beside the reads so that none has to wait to learn it.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    time::Duration,
};

use upthread_api::{Error, Result};

use crate::Indexer;

const PROBE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Health {
    /// 0 until a probe has been answered, and after one has failed.
    epoch: AtomicU64,
    /// The last probe went unanswered until its deadline.
    is_hung: AtomicBool,
    is_failing: AtomicBool,
}

impl Indexer {
    /// Another after a flush, and `None` while the indexes are out of reach.
    pub fn epoch(&self) -> Option<u64> {
        Some(self.health.epoch.load(Ordering::Relaxed)).filter(|epoch| *epoch != 0)
    }

    pub async fn watch_health(self) {
        loop {
            let probe = self.indexes.epoch().await;
            self.health.epoch.store(*probe.as_ref().unwrap_or(&0), Ordering::Relaxed);
            self.health
                .is_hung
                .store(probe.as_ref().is_err_and(|error| error.is_timeout()), Ordering::Relaxed);
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }

    /// A call would only wait for its deadline. One that is refused costs nothing, so that is still tried.
    pub fn is_hung(&self) -> bool {
        self.health.is_hung.load(Ordering::Relaxed)
    }

    /// Whether the result is a failure of the indexes. Logs only when that changes, since every
    /// call fails while Redis is down.
    pub(super) fn index_failed<T>(&self, result: &Result<T>) -> bool {
        match result {
            Err(error @ (Error::Index(_) | Error::IndexLost)) => {
                if !self.health.is_failing.swap(true, Ordering::Relaxed) {
                    tracing::error!(%error, "ranking from SQL until the index is back");
                }
                return true;
            }
            Ok(_) if self.health.is_failing.swap(false, Ordering::Relaxed) => {
                tracing::info!("the index is back")
            }
            _ => {}
        }
        false
    }
}
