//! Deletes what is left of a purged topic. Its own row already hides it, and turns late events away.

use upthread_api::Result;
use upthread_domain::TopicId;
use upthread_jobs::Task;

use super::Jobs;
use crate::Dependencies;

impl Jobs {
    pub(super) async fn purge_topic(&self, topic: &TopicId) -> Result<()> {
        let Dependencies { store, boards, experiments, queue, policy, indexer, .. } = &self.deps;
        // Copies elsewhere become originals, and only the comments' rows can tell which. This also
        // waits for the writes that have not seen the purge.
        self.settle_topic(topic).await?;
        store.purge_topic(topic).await?;
        experiments.purge_topic(topic).await?;
        self.deps.moderation().purge_topic(topic).await?;
        boards.purge_topic(topic, policy.current().policy.boards().is_none()).await?;
        queue.request(Task::Scrub).await?;
        queue.request(Task::CleanLog).await?;
        // Last, so that an outage of Redis keeps nothing in SQL.
        indexer.discard(topic).await
    }
}
