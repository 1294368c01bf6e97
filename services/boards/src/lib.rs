//! The boards role: hot lists of topics and leaderboards of users.
//!
//! One process at a time keeps the boards' tables equal to the facts (`worker`). Every process serves
//! lists from its own copies of them (`lists`).

mod credit;
mod ledger;
mod lists;
mod rehash;
mod service;
mod visitors;
mod worker;

use std::sync::Arc;

use lists::Lists;
pub use rehash::rehash;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_scoring::Indexer;
use upthread_store::now;

/// Cheap to clone.
#[derive(Clone)]
pub struct BoardKeeper {
    indexer: Indexer,
    lists: Arc<Lists>,
}

impl BoardKeeper {
    /// `budget` is the bytes of lists to keep in memory.
    pub fn start(
        indexer: Indexer,
        budget: usize,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        tasks.spawn(stop.clone().run_until_cancelled_owned(worker::run(indexer.clone())));
        let lists = Arc::new(Lists::new(indexer.store.clone(), budget));
        tasks.spawn(
            stop.clone().run_until_cancelled_owned(lists.clone().sweep(indexer.policy.clone())),
        );
        Self { lists, indexer }
    }
}
