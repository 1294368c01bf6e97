//! Scores a whole list, and swaps the result in.
//!
//! Writes go on meanwhile, and none is lost: the new index bears the version that the topic had
//! before its rows were read, so catching up repeats whatever came later.

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use upthread_domain::{Entry, List, Time, Topic, TopicId};
use upthread_index::Stamp;
use upthread_policy::Strategy;
use upthread_store::Task;

use super::{Indexer, key};
use crate::{Batch, Result, factors};

/// Only so many rows are in memory at once, and no query is long.
const ROWS_PER_READ: u32 = 10_000;

impl Indexer {
    /// Rebuilds the topic's live indexes, and its top level for every strategy that traffic may
    /// give a reader.
    pub async fn resort(&self, topic: &TopicId) -> Result<()> {
        let revision = self.policy.current();
        let known = self.store.topic(topic).await?;
        if known.version == 0 {
            return Ok(());
        }
        let in_use = revision.policy.in_use(&known.channel.value).into_iter().cloned().collect();
        let mut lists = BTreeMap::<_, Vec<_>>::from([(List::top_level(topic.clone()), in_use)]);
        for (live, _) in self.indexes.live(std::slice::from_ref(topic)).await? {
            let strategies = lists.entry(live.list).or_default();
            if strategies.iter().all(|strategy: &Arc<Strategy>| strategy.name != live.strategy) {
                strategies.extend(revision.policy.strategy(&live.strategy).cloned());
            }
        }
        for (list, strategies) in lists {
            let stamp = self.build(&list, &strategies).await?;
            let topic = Arc::new(self.store.topic(topic).await?);
            for strategy in &strategies {
                self.catch_up(&list, strategy, stamp, &topic, None).await?;
            }
        }
        Ok(())
    }

    /// How many comments the topic's indexes hold, each counted once.
    pub async fn indexed_comments(&self, topic: &TopicId) -> Result<u32> {
        let mut sizes = BTreeMap::new();
        for (key, stamp) in self.indexes.live(std::slice::from_ref(topic)).await? {
            let size = self.indexes.read(&key, 0, 0).await?.map_or(0, |slice| slice.size);
            let newest = sizes.entry(key.list).or_insert((stamp.as_of, size));
            *newest = (stamp.as_of, size).max(*newest);
        }
        Ok(sizes.values().map(|(_, size)| size).sum())
    }

    pub(super) async fn build(&self, list: &List, strategies: &[Arc<Strategy>]) -> Result<Stamp> {
        // A swap to an earlier time is refused, and another process's clock may be ahead.
        let live = self.indexes.live(std::slice::from_ref(&list.topic)).await?;
        let as_of =
            live.iter().map(|(_, stamp)| stamp.as_of).fold(SystemTime::now().into(), Time::max);
        let topic = Arc::new(self.store.topic(&list.topic).await?);
        let stamp = Stamp { build: fastrand::u64(..), version: topic.version, as_of };

        let ranked = self.rank(list, strategies, &topic, as_of).await?;
        for (strategy, entries) in strategies.iter().zip(ranked) {
            self.indexes.replace(&key(list, strategy), stamp, entries).await?;
        }
        metrics::counter!("upthread_list_builds_total").increment(1);
        Ok(stamp)
    }

    /// The list in order under each strategy, from one reading of its rows.
    pub(super) async fn rank(
        &self,
        list: &List,
        strategies: &[Arc<Strategy>],
        topic: &Arc<Topic>,
        as_of: Time,
    ) -> Result<Vec<Vec<Entry>>> {
        let mut ranked = vec![Vec::new(); strategies.len()];
        let models: Vec<_> = strategies
            .iter()
            .flat_map(|s| factors::models(&s.sources, s.score.factors()))
            .collect();
        let (mut comments, mut lacks_model) =
            (self.store.listed(list, 0, ROWS_PER_READ).await?, false);
        while !comments.is_empty() {
            let last = comments.get(ROWS_PER_READ as usize - 1);
            let next = last.and_then(|last| last.ordinal.checked_add(1));
            lacks_model |= comments.iter().any(|comment| factors::lacks_output(comment, &models));
            let batch = Batch { topic: topic.clone(), comments, as_of };
            // The next rows are read while these are scored.
            let read_on = async {
                let Some(from) = next else { return Ok(Vec::new()) };
                Ok(self.store.listed(list, from, ROWS_PER_READ).await?)
            };
            let scored;
            (scored, comments) = tokio::try_join!(self.scorer.entries(batch, strategies), read_on)?;
            ranked.iter_mut().zip(scored).for_each(|(all, more)| all.extend(more));
        }
        // Comments from before a model was added meet it here, if anyone still reads them.
        if lacks_model {
            self.store.request(Task::Predict(list.topic.clone())).await?;
        }
        let sort = tokio::task::spawn_blocking(move || {
            ranked.iter_mut().for_each(|entries| entries.sort_unstable());
            ranked
        });
        Ok(sort.await?)
    }
}
