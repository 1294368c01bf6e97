//! The boards role: runs the boards' worker, and serves lists from this process's copies of them.

mod lists;
mod service;

use std::sync::Arc;

use lists::Lists;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_boards::{BoardStore, run_worker};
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
    /// `budget` is the bytes of lists to keep in memory.
    pub fn start(
        store: BoardStore,
        policy: LivePolicy,
        scorer: Scorer,
        budget: usize,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let worker = run_worker(store.clone(), policy.clone(), scorer);
        tasks.spawn(stop.clone().run_until_cancelled_owned(worker));
        let lists = Arc::new(Lists::new(store.clone(), budget));
        tasks.spawn(stop.clone().run_until_cancelled_owned(lists.clone().sweep(policy.clone())));
        Self { store, policy, lists }
    }
}
