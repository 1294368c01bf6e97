//! Stores the models' outputs for the comments of a topic that have changed since its last run.

use std::sync::Arc;

use upthread_domain::{TopicId, event::Kind};
use upthread_scoring::{Batch, Result};

use super::Jobs;

/// What one call to a model server takes.
const PER_WRITE: u32 = 256;

impl Jobs {
    /// One model's failure does not hold back the others. The job then fails, to be run again.
    pub(super) async fn predict(&self, id: &TopicId) -> Result<()> {
        let (store, revision) = (&self.indexer.store, self.indexer.policy.current());
        let mut models: Vec<_> = revision.policy.stored_models().collect();
        let all = models
            .iter()
            .fold(0_u64, |all, model| all.wrapping_add(model.fingerprint))
            .cast_signed();
        let topic = Arc::new(store.topic(id).await?);
        let done = store.predicted_version(id, all).await?;
        // An input may read the topic's signals.
        let mut after = (if done < topic.factors_version { 0 } else { done }, None);

        let mut outcome = Ok(());
        while !models.is_empty() && after.0 <= topic.version {
            let comments =
                store.changed_anywhere(id, (after.0, after.1.as_ref()), PER_WRITE).await?;
            let Some(last) = comments.last() else { break };
            after = (last.version, Some(last.id.clone()));

            let mut events = Vec::new();
            for model in std::mem::take(&mut models) {
                let batch = Batch {
                    topic: topic.clone(),
                    comments: comments.clone(),
                    as_of: topic.published,
                };
                match self.indexer.scorer.predict(batch, revision.policy.sources(), model).await {
                    Ok(readings) => {
                        models.push(model);
                        events.extend(readings.into_iter().map(|(comment, reading)| {
                            (id.clone(), Kind::Predicted { comment, reading })
                        }));
                    }
                    Err(error) => outcome = Err(error),
                }
            }
            self.ingest.apply(events).await?;
        }
        outcome?;
        Ok(store.set_predicted_version(id, all, topic.version).await?)
    }
}
