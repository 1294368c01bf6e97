//! Keeps every index equal to a recompute from SQL: builds it, catches it up and checks it.

mod audit;
mod build;
mod catch_up;
mod health;
mod local;
mod preview;
mod rank;
mod rescore;
mod serve;
mod served;
mod shared_builds;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use health::Health;
use shared_builds::SharedBuilds;
use upthread_domain::List;
use upthread_index::{IndexKey, Indexes, MemoryIndexes};
use upthread_jobs::Queue;
use upthread_policy::{LivePolicy, Strategy};
use upthread_scoring::Scorer;
use upthread_store::Store;

pub use audit::Audit;
pub use local::LocalIndex;
pub use preview::Preview;
pub use rescore::Commit;
pub use serve::Ranking;

/// A reader would notice the wait for a list longer than this to be built.
const LARGE_LIST: u32 = 5000;

/// Builds indexes, catches them up and checks them. Cheap to clone.
#[derive(Clone)]
pub struct Indexer {
    store: Store,
    /// Set if `store` is a standby.
    primary: Option<Store>,
    queue: Queue,
    policy: LivePolicy,
    scorer: Scorer,
    indexes: Arc<dyn Indexes>,
    memory: Arc<MemoryIndexes>,
    builds: Arc<SharedBuilds>,
    health: Arc<Health>,
    /// Keeps `memory`, where that is not `indexes`. It serves reads while they are out of reach.
    fallback: Option<Arc<Indexer>>,
}

impl Indexer {
    pub fn new(store: Store, policy: LivePolicy, scorer: Scorer, memory: MemoryIndexes) -> Self {
        let memory = Arc::new(memory);
        Self {
            queue: Queue::new(store.database().clone()),
            store,
            primary: None,
            policy,
            scorer,
            indexes: memory.clone(),
            memory,
            builds: Arc::default(),
            health: Arc::default(),
            fallback: None,
        }
    }

    /// Keeps the indexes where other processes see them too.
    pub fn sharing(self, indexes: Arc<dyn Indexes>) -> Self {
        let fallback = Some(Arc::new(self.clone()));
        Self { indexes, builds: Arc::default(), fallback, ..self }
    }

    /// Keeps the same indexes, from the rows of a standby.
    pub fn on_standby(&self, store: Store, scorer: Scorer) -> Self {
        let fallback = self.fallback.as_ref();
        Self {
            fallback: fallback.map(|own| Arc::new(own.on_standby(store.clone(), scorer.clone()))),
            primary: Some(self.store.clone()),
            builds: Arc::default(),
            store,
            scorer,
            ..self.clone()
        }
    }
}

fn key(list: &List, strategy: &Strategy) -> IndexKey {
    IndexKey {
        list: list.clone(),
        strategy: strategy.name.clone(),
        strategy_version: strategy.version.clone(),
    }
}
