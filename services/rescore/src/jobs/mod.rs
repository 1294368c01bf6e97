//! The effects that reach beyond one transaction. Each is a job, which writes through ingest.

mod predict;
mod purge;
mod reread;
mod users;

use std::collections::BTreeSet;

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_api::Result;
use upthread_domain::{Comment, TextFingerprint, TopicId, duplicate::misflagged, event::Kind};
use upthread_jobs::{Lane, Pool, Task};

use crate::{Dependencies, counts::Merger, ingest::Ingest};

/// Workers in each lane. They mostly wait, and their writes merge.
const WORKERS: usize = 4;

const TEXTS_PER_READ: u32 = 500;

#[derive(Clone)]
pub(crate) struct Jobs {
    pub deps: Dependencies,
    pub ingest: Ingest,
    pub merger: Merger,
}

impl Jobs {
    pub fn start(self, tasks: &TaskTracker, stop: &CancellationToken) {
        for lane in [Lane::Standing, Lane::FanOut, Lane::Models] {
            let requested = self.ingest.follow_up.requested(lane).clone();
            let (queue, jobs) = (self.deps.queue.clone(), self.clone());
            Pool { queue, lane, workers: WORKERS, requested }.start(
                move |task| jobs.clone().run(task),
                tasks,
                stop,
            );
        }
    }

    async fn run(self, task: Task) -> Result<()> {
        match task {
            Task::Author(user) => self.reapply_comments(&user).await,
            Task::Standing(user) => self.apply_standing(&user).await,
            Task::Purge(topic) => self.purge_topic(&topic).await,
            Task::Scrub => Ok(self.deps.store.database().scrub().await?),
            Task::CleanLog => self.clean_log().await,
            Task::Duplicates(fingerprint) => {
                self.deps.store.database().confirm_commits(None).await?;
                self.settle(&[fingerprint].into()).await
            }
            Task::Originals(topic) => self.settle_topic(&topic).await,
            Task::Reread => self.reread().await,
            Task::Predict(topic) => self.predict(&topic).await,
            Task::Resort(topic) => self.deps.indexer.resort(&topic).await,
        }
    }

    async fn clean_log(&self) -> Result<()> {
        self.deps.store.clean_log().await?;
        self.deps.queue.request(Task::Scrub).await?;
        Ok(())
    }

    async fn settle_topic(&self, topic: &TopicId) -> Result<()> {
        let (store, mut after) = (&self.deps.store, None);
        // A post that saw the topic's old status may not have committed yet.
        store.database().await_transactions().await?;
        loop {
            let mut comments = store.comments_after(topic, &after, TEXTS_PER_READ).await?;
            self.settle(&comments.iter().filter_map(Comment::fingerprint).collect()).await?;
            let Some(last) = comments.pop() else { return Ok(()) };
            after = Some(last.id);
        }
    }

    /// Rescoring a comment locks its topic and settles its fingerprint there.
    async fn settle(&self, fingerprints: &BTreeSet<TextFingerprint>) -> Result<()> {
        let wrong = misflagged(self.deps.store.occurrences(fingerprints).await?);
        let events: Vec<_> = wrong
            .into_iter()
            .map(|wrong| (wrong.topic, Kind::Rescore { comment: wrong.comment }))
            .collect();
        self.ingest.apply(events).await
    }
}
