//! Brings the live indexes up to date with some commits, whose rows are still in hand.

use std::{collections::HashMap, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use upthread_api::Result;
use upthread_domain::{Comment, Member, Topic, TopicId, Version, fold::Changes};
use upthread_index::{IndexKey, Stamp};
use upthread_jobs::Task;

use crate::{Indexer, catch_up::CatchUp};

/// Their updates share round trips to Redis.
const INDEXES_AT_ONCE: usize = 64;

/// A topic as some transactions left it, with every comment that they changed.
pub struct Commit {
    /// The version before the first of them.
    since: Version,
    /// The version that each but the last left.
    between: Vec<Version>,
    topic: Arc<Topic>,
    comments: Vec<Comment>,
    moved: Vec<Member>,
}

impl From<Changes<'_>> for Commit {
    fn from(Changes { since, topic, comments, moved, .. }: Changes<'_>) -> Self {
        Self { since, between: Vec::new(), topic: Arc::new(topic), comments, moved }
    }
}

impl Commit {
    /// How many rows it holds.
    pub fn rows(&self) -> usize {
        1 + self.comments.len()
    }

    /// Whether the topic passed this version by. Only a history that a restore undid can have had it.
    fn skips(&self, version: Version) -> bool {
        self.since < version && version < self.topic.version && !self.between.contains(&version)
    }

    /// Takes in the commit before this one, unless another process's came between them.
    fn absorb(&mut self, earlier: Self) {
        if earlier.topic.version == self.since {
            self.between = [earlier.between, vec![self.since]].concat();
            self.since = earlier.since;
            self.comments.extend(earlier.comments);
            self.moved.extend(earlier.moved);
            // The sort is stable, so of a comment's two rows the later is the one that stays.
            self.comments.sort_by_key(|comment| comment.ordinal);
            self.comments.dedup_by_key(|comment| comment.ordinal);
        }
    }
}

impl Indexer {
    /// Rescores the changed comments in each live index, or asks for a resort where that is not
    /// enough. A failure costs only time, because a reader makes up for whatever is left undone.
    pub async fn rescore(&self, commits: impl IntoIterator<Item = Commit>) {
        let mut by_topic = HashMap::new();
        for mut commit in commits {
            if let Some(earlier) = by_topic.remove(&commit.topic.id) {
                commit.absorb(earlier);
            }
            by_topic.insert(commit.topic.id.clone(), commit);
        }
        let result = self.rescore_topics(&by_topic).await;
        if !self.index_failed(&result)
            && let Err(error) = result
        {
            tracing::warn!(%error, "rescoring is left to the readers");
        }
    }

    async fn rescore_topics(&self, commits: &HashMap<TopicId, Commit>) -> Result<()> {
        let topics: Vec<_> = commits.keys().cloned().collect();
        let updates = stream::iter(self.indexes.live(&topics).await?)
            .map(|(key, stamp)| self.rescore_index(key, stamp, commits))
            .buffer_unordered(INDEXES_AT_ONCE);
        updates.try_collect().await
    }

    async fn rescore_index(
        &self,
        key: IndexKey,
        stamp: Stamp,
        commits: &HashMap<TopicId, Commit>,
    ) -> Result<()> {
        if commits.get(&key.list.topic).is_some_and(|commit| commit.skips(stamp.version)) {
            return Ok(self.indexes.discard(&key, stamp.build).await?);
        }
        let revision = self.policy.current();
        let current = revision.policy.strategy(&key.strategy);
        // An earlier version's index is kept up by its readers, for as long as it has any.
        let current = current.filter(|strategy| strategy.version == key.strategy_version);
        let Some((strategy, commit)) = current.zip(commits.get(&key.list.topic)) else {
            return Ok(());
        };
        let in_hand =
            (stamp.version >= commit.since).then_some((&*commit.comments, &*commit.moved));
        let outcome = self.catch_up(&key.list, strategy, stamp, &commit.topic, in_hand).await?;
        if outcome == CatchUp::NeedsResort {
            self.queue.request(Task::Resort(key.list.topic)).await?;
        }
        Ok(())
    }
}
