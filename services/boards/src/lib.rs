//! The boards role: runs the boards' worker, and serves lists from their indexes.

mod lists;
mod places;
mod service;

use std::sync::Arc;

pub use lists::ListIndexes;
use lists::Lists;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_boards::{BoardStore, run_worker};
use upthread_indexer::Indexer;
use upthread_policy::LivePolicy;
use upthread_scoring::Scorer;

/// Cheap to clone.
#[derive(Clone)]
pub struct BoardKeeper {
    store: BoardStore,
    policy: LivePolicy,
    lists: Arc<Lists>,
}

impl BoardKeeper {
    pub fn start(
        store: BoardStore,
        policy: LivePolicy,
        scorer: Scorer,
        indexes: ListIndexes,
        indexer: Indexer,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let worker = run_worker(store.clone(), policy.clone(), scorer);
        tasks.spawn(stop.clone().run_until_cancelled_owned(worker));
        let lists = Arc::new(Lists::new(store.clone(), indexes, indexer));
        tasks.spawn(stop.clone().run_until_cancelled_owned(lists.clone().sweep(policy.clone())));
        let keeper = Self { store, policy, lists };
        tasks.spawn(stop.clone().run_until_cancelled_owned(keeper.clone().give_places()));
        keeper
    }
}
