//! The admin role: the policy and its tools, experiment reports, exports, and what moderators look at.

mod examples;
mod experiments;
mod export;
mod health;
mod oversight;
mod policy;

use std::sync::Arc;

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};
use tonic::Status;
use upthread_api::Error;
use upthread_boards::BoardStore;
use upthread_experiment::ExperimentStore;
use upthread_export::Exporter;
use upthread_indexer::Indexer;
use upthread_jobs::Queue;
use upthread_moderation::Moderation;
use upthread_policy::LivePolicy;
use upthread_scoring::Scorer;
use upthread_store::Store;

pub use examples::{add_example, add_page};
pub use health::{ROLES, stored_health};
pub use policy::{Folder, StartError, compile, learned_model, start_policy};

/// Of each kind of heavy work. More would take the cores and connections that readers need.
const HEAVY_AT_ONCE: usize = 2;

/// Cheap to clone.
#[derive(Clone)]
pub struct Admin {
    store: Store,
    queue: Queue,
    boards: BoardStore,
    experiments: ExperimentStore,
    exporter: Exporter,
    moderation: Moderation,
    policy: LivePolicy,
    scorer: Scorer,
    indexer: Indexer,
    folder: Option<Folder>,
    trials: Arc<policy::Trials>,
    computations: Arc<Semaphore>,
    scans: Arc<Semaphore>,
}

impl Admin {
    pub fn new(
        store: Store,
        policy: LivePolicy,
        scorer: Scorer,
        indexer: Indexer,
        folder: Option<Folder>,
    ) -> Self {
        let turns = || Arc::new(Semaphore::new(HEAVY_AT_ONCE));
        Self {
            queue: Queue::new(store.database().clone()),
            boards: BoardStore::new(store.clone()),
            experiments: ExperimentStore::new(store.clone()),
            exporter: Exporter::new(store.clone(), policy.clone()),
            moderation: Moderation::new(store.clone(), policy.clone()),
            store,
            policy,
            scorer,
            indexer,
            folder,
            trials: Arc::default(),
            computations: turns(),
            scans: turns(),
        }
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
    turns.clone().acquire_owned().await.map_err(|_| Error::Stopping)
}

fn excerpt(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}
