//! The admin role: the policy and its tools, experiment reports, and what moderators look at.

mod experiments;
mod oversight;
mod policy;

use std::sync::Arc;

pub use policy::{Folder, StartError, compile, start_policy};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};
use tonic::Status;
use upthread_scoring::{Error, Indexer};
use upthread_store::now;

/// Of each kind of heavy work. More would take the cores and connections that readers need.
const HEAVY_AT_ONCE: usize = 2;

/// Cheap to clone.
#[derive(Clone)]
pub struct Admin {
    indexer: Indexer,
    folder: Option<Folder>,
    computations: Arc<Semaphore>,
    scans: Arc<Semaphore>,
}

impl Admin {
    pub fn new(indexer: Indexer, folder: Option<Folder>) -> Self {
        let turns = || Arc::new(Semaphore::new(HEAVY_AT_ONCE));
        Self { indexer, folder, computations: turns(), scans: turns() }
    }

    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Status> {
        // The work goes on if its caller leaves, and so must keep its turn.
        let turn = turn(&self.computations).await?;
        Ok(spawn_blocking(move || (work(), turn).0).await.map_err(Error::from)?)
    }
}

async fn turn(turns: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Error> {
    turns.clone().acquire_owned().await.map_err(|_| Error::Overloaded("admin calls"))
}

fn excerpt(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}
