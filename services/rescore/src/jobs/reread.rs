//! Brings what is stored about old comments' texts up to today's rules.

use upthread_api::Result;
use upthread_domain::{Reading, TopicId, event::Kind};
use upthread_jobs::Task;

use super::{Jobs, TEXTS_PER_READ};

impl Jobs {
    /// Takes one step and asks for the next, so that it holds up neither other jobs nor a shutdown.
    pub(super) async fn reread(&self) -> Result<()> {
        let (store, revision) = (&self.deps.store, self.deps.policy.current());
        let texts = store.next_to_reread(TEXTS_PER_READ).await?;
        let Some(last) = texts.last().map(|(key, _)| key.clone()) else {
            tracing::info!("all stored comments have been read again");
            return Ok(store.set_last_reread(None).await?);
        };
        let count = texts.len() as u64;
        let read = move || {
            let events = texts.into_iter().map(|((topic, comment), text)| {
                let features = |normalised: &str| revision.policy.text_features(normalised);
                let reading = Reading::of(&topic, &text, features);
                (topic, Kind::Reread { comment, reading })
            });
            events.collect()
        };
        self.apply_undamaged(tokio::task::spawn_blocking(read).await?).await?;
        store.set_last_reread(Some(&last)).await?;
        metrics::counter!("upthread_comments_reread_total").increment(count);
        self.deps.queue.request(Task::Reread).await?;
        Ok(())
    }

    /// A damaged row must not keep all those after it from being read.
    async fn apply_undamaged(&self, events: Vec<(TopicId, Kind)>) -> Result<()> {
        let mut parts = vec![events];
        while let Some(mut part) = parts.pop() {
            match (self.ingest.apply(part.clone()).await, part.as_slice()) {
                (Err(error), [(topic, _)]) if error.is_poison() => {
                    tracing::error!(%error, %topic, "passing over a comment");
                }
                (Err(error), [_, _, ..]) if error.is_poison() => {
                    let later = part.split_off(part.len() / 2);
                    parts.extend([later, part]);
                }
                (outcome, _) => outcome?,
            }
        }
        Ok(())
    }
}
