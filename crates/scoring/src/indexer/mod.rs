mod audit;
mod build;
mod catch_up;
mod rescore;
mod serve;
mod shared_builds;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

pub use audit::Audit;
pub use rescore::Commit;
pub use serve::Ranking;
use shared_builds::SharedBuilds;
use upthread_domain::List;
use upthread_index::{IndexKey, Indexes};
use upthread_policy::{LivePolicy, Strategy};
use upthread_store::Store;

use crate::{Error, Result};

/// A reader would notice the wait for a list longer than this to be built.
const LARGE_LIST: u32 = 5000;

/// Builds indexes, catches them up and checks them. Cheap to clone.
#[derive(Clone)]
pub struct Indexer {
    pub store: Store,
    pub policy: LivePolicy,
    indexes: Arc<dyn Indexes>,
    builds: Arc<SharedBuilds>,
    failing: Arc<AtomicBool>,
    /// Serves reads while `indexes` is out of reach.
    standby: Option<Arc<Indexer>>,
}

impl Indexer {
    pub fn new(store: Store, policy: LivePolicy, indexes: Arc<dyn Indexes>) -> Self {
        Self {
            store,
            policy,
            indexes,
            builds: Arc::default(),
            failing: Arc::default(),
            standby: None,
        }
    }

    pub fn with_standby(self, indexes: Arc<dyn Indexes>) -> Self {
        let standby = Self::new(self.store.clone(), self.policy.clone(), indexes);
        Self { standby: Some(Arc::new(standby)), ..self }
    }

    /// Whether the result is a failure of the indexes. Logs only when that changes, since every
    /// call fails while Redis is down.
    fn index_failed<T>(&self, result: &Result<T>) -> bool {
        match result {
            Err(error @ (Error::Index(_) | Error::IndexLost)) => {
                if !self.failing.swap(true, Ordering::Relaxed) {
                    tracing::error!(%error, "ranking from SQL until the index is back");
                }
                return true;
            }
            Ok(_) if self.failing.swap(false, Ordering::Relaxed) => {
                tracing::info!("the index is back");
            }
            _ => {}
        }
        false
    }
}

fn key(list: &List, strategy: &Strategy) -> IndexKey {
    IndexKey {
        list: list.clone(),
        strategy: strategy.name.clone(),
        strategy_version: strategy.version.clone(),
    }
}
