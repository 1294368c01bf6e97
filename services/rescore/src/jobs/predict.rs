//! Stores the models' outputs for the comments of a topic that have changed since its last run.

use std::sync::Arc;

use upthread_api::Result;
use upthread_domain::{Comment, Topic, TopicId, event::Kind};
use upthread_policy::{Model, Sources};
use upthread_scoring::Batch;

use super::Jobs;

/// What one call to a model server takes.
const PER_WRITE: u32 = 256;

/// With more changes than this, it goes through the whole topic.
const MOST_CHANGES: usize = 50_000;

struct Run<'a> {
    jobs: &'a Jobs,
    topic: Arc<Topic>,
    sources: &'a Arc<Sources>,
    /// Those that have not failed. One's failure does not hold back the others.
    models: Vec<&'a Model>,
    outcome: Result<()>,
}

impl Jobs {
    pub(super) async fn predict(&self, id: &TopicId) -> Result<()> {
        let (store, revision) = (&self.deps.store, self.deps.policy.current());
        let models: Vec<_> = revision.policy.stored_models().collect();
        let all = models
            .iter()
            .fold(0_u64, |all, model| all.wrapping_add(model.fingerprint))
            .cast_signed();
        let topic = Arc::new(store.topic(id).await?);
        let done = store.predicted_version(id, all).await?;
        let changed =
            store.changed(id, done..topic.version, MOST_CHANGES).await?.map(|one| one.ids);
        let mut run = Run {
            jobs: self,
            topic: topic.clone(),
            sources: revision.policy.sources(),
            models,
            outcome: Ok(()),
        };

        // An input may read the topic's signals.
        if let Some(changed) = changed.filter(|_| done >= topic.factors_version) {
            let mut parts = changed.chunks(PER_WRITE as usize);
            while let Some(part) = parts.next().filter(|_| !run.models.is_empty()) {
                run.ask(store.comments(id, part).await?).await?;
            }
        } else {
            let mut after = None;
            while !run.models.is_empty() {
                let comments = store.comments_after(id, &after, PER_WRITE).await?;
                let Some(last) = comments.last() else { break };
                after = Some(last.id.clone());
                run.ask(comments).await?;
            }
        }
        run.outcome?;
        Ok(store.set_predicted_version(id, all, topic.version).await?)
    }
}

impl Run<'_> {
    async fn ask(&mut self, mut comments: Vec<Comment>) -> Result<()> {
        comments.retain(Comment::is_visible);
        let (topic, mut events) = (&self.topic, Vec::new());
        for model in std::mem::take(&mut self.models) {
            // No stored model reads an age.
            let batch =
                Batch { topic: topic.clone(), comments: comments.clone(), as_of: topic.published };
            match self.jobs.deps.scorer.predict(batch, self.sources, model).await {
                Ok(features) => {
                    self.models.push(model);
                    events.extend(features.into_iter().map(|(comment, feature)| {
                        (topic.id.clone(), Kind::Predicted { comment, feature })
                    }));
                }
                Err(error) => self.outcome = Err(error.into()),
            }
        }
        self.jobs.ingest.apply(events).await
    }
}
