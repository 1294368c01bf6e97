//! Scores a whole list a part at a time. One part is read while the one before is scored, and the
//! one before that is indexed.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use upthread_api::Result;
use upthread_domain::{Entry, List, Ordinal, Time, Topic};
use upthread_jobs::Task;
use upthread_policy::Strategy;
use upthread_scoring::{Batch, lacks_output, models};

use crate::Indexer;

/// Only a few parts of this size are in memory at once, and no query is long.
const ROWS_PER_READ: u32 = 4000;

/// Some of the list's entries, in order under each strategy.
type Part = Vec<Vec<Entry>>;

pub(super) struct Parts {
    parts: mpsc::Receiver<Part>,
    work: AbortOnDropHandle<Result<()>>,
}

impl Parts {
    /// `None` once, and only if, the whole list has been given.
    pub async fn next(&mut self) -> Result<Option<Part>> {
        match self.parts.recv().await {
            None => (&mut self.work).await?.map(|()| None),
            part => Ok(part),
        }
    }
}

impl Indexer {
    /// Reads the list's rows once for all the strategies.
    pub(super) fn rank(
        &self,
        list: &List,
        strategies: &[Arc<Strategy>],
        topic: &Arc<Topic>,
        as_of: Time,
    ) -> Parts {
        let (scored, parts) = mpsc::channel(1);
        let work = self.clone().score_parts(
            list.clone(),
            strategies.to_vec(),
            topic.clone(),
            as_of,
            scored,
        );
        Parts { parts, work: AbortOnDropHandle::new(tokio::spawn(work)) }
    }

    async fn score_parts(
        self,
        list: List,
        strategies: Vec<Arc<Strategy>>,
        topic: Arc<Topic>,
        as_of: Time,
        scored: mpsc::Sender<Part>,
    ) -> Result<()> {
        let models: Vec<_> =
            strategies.iter().flat_map(|s| models(&s.sources, s.score.factors())).collect();
        let (mut comments, mut lacks_model) =
            (self.store.listed(&list, Ordinal::FIRST, ROWS_PER_READ).await?, false);
        while !comments.is_empty() {
            let last = comments.get(ROWS_PER_READ as usize - 1);
            let next = last.map(|last| last.ordinal.next());
            lacks_model |= comments.iter().any(|comment| lacks_output(comment, &models));
            let batch = Batch { topic: topic.clone(), comments, as_of };
            let read_on = async {
                let Some(from) = next else { return Ok(Vec::new()) };
                Ok(self.store.listed(&list, from, ROWS_PER_READ).await?)
            };
            let score = async { Result::<_>::Ok(self.scorer.entries(batch, &strategies).await?) };
            let part;
            (part, comments) = tokio::try_join!(score, read_on)?;
            // If nobody is waiting any more, this task is being aborted.
            _ = scored.send(part).await;
        }
        // Comments from before a model was added meet it here, if anyone still reads them.
        if lacks_model {
            self.queue.suggest(Task::Predict(list.topic)).await;
        }
        Ok(())
    }
}
