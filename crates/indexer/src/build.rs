//! Scores a whole list, and swaps the result in.
//!
//! Writes go on meanwhile, and none is lost: the new index bears the version that the topic had
//! before its rows were read, so catching up repeats whatever came later.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::future::try_join_all;
use upthread_api::Result;
use upthread_domain::{List, Time, TopicId, Version};
use upthread_index::{Indexes, Stamp};
use upthread_policy::Strategy;

use crate::{Indexer, key};

/// How far one process's clock may be ahead of another's without causing a rebuild.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(5);

/// Whether the index was built by a clock that was too far ahead.
pub(super) fn is_misdated(stamp: Stamp, now: Time) -> bool {
    stamp.as_of - now > MAX_CLOCK_SKEW
}

impl Indexer {
    /// Rebuilds the topic's live indexes, and its top level for every strategy that traffic may
    /// give a reader.
    pub async fn resort(&self, topic: &TopicId) -> Result<()> {
        let revision = self.policy.current();
        let known = self.store.topic(topic).await?;
        if known.version == Version::NONE || known.is_purged {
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

    /// Drops all the topic's indexes.
    pub async fn discard(&self, topic: &TopicId) -> Result<()> {
        for indexes in [&*self.memory as &dyn Indexes, &*self.indexes] {
            for (key, stamp) in indexes.live(std::slice::from_ref(topic)).await? {
                indexes.discard(&key, stamp.build).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn build(&self, list: &List, strategies: &[Arc<Strategy>]) -> Result<Stamp> {
        // A swap to an earlier time is refused, and another process's clock may be a little ahead.
        let live = self.indexes.live(std::slice::from_ref(&list.topic)).await?;
        let now = Time::from(SystemTime::now());
        let (misdated, live): (Vec<_>, Vec<_>) =
            live.into_iter().partition(|(_, stamp)| is_misdated(*stamp, now));
        let as_of = live.iter().map(|(_, stamp)| stamp.as_of).fold(now, Time::max);
        let topic = Arc::new(self.store.topic(&list.topic).await?);
        let stamp = Stamp { build: fastrand::u64(..), version: topic.version, as_of };

        let mut drafts: Vec<_> =
            strategies.iter().map(|s| self.indexes.draft(key(list, s), stamp)).collect();
        let mut parts = self.rank(list, strategies, &topic, as_of);
        while let Some(part) = parts.next().await? {
            try_join_all(drafts.iter_mut().zip(part).map(|(draft, entries)| draft.add(entries)))
                .await?;
        }
        for (draft, strategy) in drafts.into_iter().zip(strategies) {
            // Dropped only now, so that it serves readers until its successor is ready.
            let key = key(list, strategy);
            if let Some((_, stamp)) = misdated.iter().find(|(other, _)| *other == key) {
                self.indexes.discard(&key, stamp.build).await?;
            }
            draft.swap().await?;
        }
        metrics::counter!("upthread_list_builds_total").increment(1);
        Ok(stamp)
    }
}
