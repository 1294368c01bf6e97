mod audit;
mod build;
mod catch_up;
mod local;
mod rescore;
mod serve;
mod shared_builds;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

pub use audit::Audit;
pub use local::LocalIndex;
pub use rescore::Commit;
pub use serve::Ranking;
use shared_builds::SharedBuilds;
use upthread_domain::List;
use upthread_index::{IndexKey, Indexes, MemoryIndexes};
use upthread_policy::{LivePolicy, Strategy};
use upthread_store::Store;

use crate::{Error, Result, Scorer};

/// A reader would notice the wait for a list longer than this to be built.
const LARGE_LIST: u32 = 5000;

/// Builds indexes, catches them up and checks them. Cheap to clone.
#[derive(Clone)]
pub struct Indexer {
    pub store: Store,
    pub policy: LivePolicy,
    pub scorer: Scorer,
    indexes: Arc<dyn Indexes>,
    memory: Arc<MemoryIndexes>,
    builds: Arc<SharedBuilds>,
    failing: Arc<AtomicBool>,
    /// Keeps `memory`, where that is not `indexes`. It serves reads while they are out of reach.
    standby: Option<Arc<Indexer>>,
}

impl Indexer {
    pub fn new(store: Store, policy: LivePolicy, memory: MemoryIndexes) -> Self {
        let memory = Arc::new(memory);
        Self {
            scorer: Scorer::new(store.clone()),
            store,
            policy,
            indexes: memory.clone(),
            memory,
            builds: Arc::default(),
            failing: Arc::default(),
            standby: None,
        }
    }

    /// Keeps the indexes where other processes see them too.
    pub fn sharing(self, indexes: Arc<dyn Indexes>) -> Self {
        let standby = Some(Arc::new(self.clone()));
        Self { indexes, builds: Arc::default(), standby, ..self }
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
