//! The effects that reach beyond one transaction. Each is a job, which writes through ingest.

mod predict;
mod users;

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_domain::{Wording, duplicate::misflagged, event::Kind};
use upthread_scoring::{Indexer, Result};
use upthread_store::{Lane, Task};
use upthread_workers::Pool;

use crate::ingest::Ingest;

/// In each lane. They mostly wait, and their writes merge.
const WORKERS: usize = 4;

#[derive(Clone)]
pub(crate) struct Jobs {
    pub indexer: Indexer,
    pub ingest: Ingest,
}

impl Jobs {
    pub fn start(self, tasks: &TaskTracker, stop: &CancellationToken) {
        for lane in [Lane::Standing, Lane::FanOut, Lane::Models] {
            let requested = self.ingest.requested.of(lane).clone();
            let (store, jobs) = (self.indexer.store.clone(), self.clone());
            Pool { store, lane, workers: WORKERS, requested }.start(
                move |task| jobs.clone().run(task),
                tasks,
                stop,
            );
        }
    }

    async fn run(self, task: Task) -> Result<()> {
        match task {
            Task::Author(user) => self.reconsider_comments(&user).await,
            Task::Standing(user) => self.apply_standing(&user).await,
            Task::Scrub => Ok(self.indexer.store.scrub().await?),
            Task::Wording(wording) => self.settle(wording).await,
            Task::Predict(topic) => self.predict(&topic).await,
            Task::Resort(topic) => self.indexer.resort(&topic).await,
        }
    }

    /// Rescoring a comment locks its topic and settles its wording there.
    async fn settle(&self, wording: Wording) -> Result<()> {
        let wrong = misflagged(self.indexer.store.occurrences(wording).await?);
        let events: Vec<_> = wrong
            .into_iter()
            .map(|wrong| (wrong.topic, Kind::Rescore { comment: wrong.comment }))
            .collect();
        self.ingest.apply(events).await
    }
}
