//! Reads an index for a reader, first doing whatever it takes to make it right.

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use upthread_api::{Error, Result};
use upthread_db::Health;
use upthread_domain::{List, Member, Time, Topic};
use upthread_index::{Slice, Stamp};
use upthread_jobs::Task;
use upthread_policy::Strategy;

use crate::{Indexer, LARGE_LIST, build::is_misdated, catch_up::CatchUp, key};

/// Each retry follows a race with another builder, or a flush.
const ATTEMPTS: usize = 5;

/// Part of a list, in order.
pub struct Ranking {
    /// An earlier version of the one asked for, while a large list is being rebuilt.
    pub strategy: Arc<Strategy>,
    pub as_of: Time,
    pub size: u32,
    pub members: Vec<Member>,
    /// The shared index was out of reach.
    pub degraded: bool,
}

impl Ranking {
    fn new(strategy: &Arc<Strategy>, slice: Slice) -> Self {
        let Slice { stamp, size, members } = slice;
        Self { strategy: strategy.clone(), as_of: stamp.as_of, size, members, degraded: false }
    }
}

/// The part of a list that a reader asks for.
struct Read<'a> {
    list: &'a List,
    /// The answer must be at least as new as this.
    topic: &'a Arc<Topic>,
    large: bool,
    places: Range<u32>,
}

impl Indexer {
    /// The members at `places`, reflecting every write that `topic` does. `size` is roughly the
    /// list's, and decides whether a rebuild is worth waiting for.
    pub async fn read(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        topic: &Arc<Topic>,
        size: u32,
        places: Range<u32>,
    ) -> Result<Ranking> {
        let read = Read { list, topic, large: size > LARGE_LIST, places };
        let result = if self.is_hung() {
            Err(Error::IndexLost)
        } else {
            self.read_or_build(&read, strategy).await
        };
        match (self.index_failed(&result), &self.fallback) {
            (true, Some(fallback)) => {
                Ok(Ranking { degraded: true, ..fallback.read_or_build(&read, strategy).await? })
            }
            _ => result,
        }
    }

    /// Brings this indexer's own index up to `topic`, whatever is failing elsewhere.
    pub(super) async fn read_own(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        topic: &Arc<Topic>,
        size: u32,
    ) -> Result<Ranking> {
        self.read_or_build(&Read { list, topic, large: size > LARGE_LIST, places: 0..0 }, strategy)
            .await
    }

    async fn read_or_build(&self, read: &Read<'_>, strategy: &Arc<Strategy>) -> Result<Ranking> {
        for attempt in 0..ATTEMPTS {
            if let Some(slice) = self.read_caught_up(read, strategy).await? {
                if attempt > 0 || !self.must_await_refresh(read, strategy, &slice).await? {
                    return Ok(Ranking::new(strategy, slice));
                }
            } else if read.large {
                for earlier in self.policy.current().earlier_versions(&strategy.name) {
                    if let Some(slice) = self.read_caught_up(read, earlier).await? {
                        self.build_in_background(read, strategy);
                        return Ok(Ranking::new(earlier, slice));
                    }
                }
            }
            self.shared_build(read.list, strategy, read.large)?.await?;
        }
        Err(Error::IndexLost)
    }

    /// `None` if the index has to be built.
    async fn read_caught_up(
        &self,
        read: &Read<'_>,
        strategy: &Arc<Strategy>,
    ) -> Result<Option<Slice>> {
        let Read { list, topic, places, .. } = read;
        let key = key(list, strategy);
        for _ in 0..ATTEMPTS {
            let count = places.len() as u32;
            let Some(slice) = self.indexes.read(&key, places.start, count).await? else { break };
            let stamp = slice.stamp;
            if stamp.version > topic.version && self.has_outlived_restore(list, stamp).await? {
                self.indexes.discard(&key, stamp.build).await?;
                break;
            }
            if self.may_have_missed_signals(stamp, strategy) {
                break;
            }
            if stamp.version >= topic.version {
                return Ok(Some(slice));
            }
            if self.catch_up(list, strategy, stamp, topic, None).await? == CatchUp::NeedsResort {
                break;
            }
        }
        Ok(None)
    }

    /// An index is often ahead of what a reader knew, or of a standby. Only the primary can say
    /// that it is from a history which a restore or a promotion has undone.
    async fn has_outlived_restore(&self, list: &List, stamp: Stamp) -> Result<bool> {
        if stamp.version <= self.store.topic(&list.topic).await?.version {
            return Ok(false);
        }
        let Some(primary) = &self.primary else { return Ok(true) };
        Ok(primary.database().health() == Health::Up
            && primary.topic(&list.topic).await.is_ok_and(|topic| stamp.version > topic.version))
    }

    /// A time still to come is another clock's, and a rebuild would be no later than it.
    pub(super) fn may_have_missed_signals(&self, stamp: Stamp, strategy: &Strategy) -> bool {
        let since = self.policy.signals_since(strategy);
        since.is_some_and(|since| stamp.as_of < since && since <= SystemTime::now().into())
    }

    /// Sees to it that an index older than its `refresh`, or dated in the future, is rebuilt.
    async fn must_await_refresh(
        &self,
        read: &Read<'_>,
        strategy: &Arc<Strategy>,
        slice: &Slice,
    ) -> Result<bool> {
        let now = Time::from(SystemTime::now());
        let age =
            if is_misdated(slice.stamp, now) { Duration::MAX } else { now - slice.stamp.as_of };
        match strategy.refresh.filter(|refresh| age > *refresh) {
            None => {}
            Some(_) if !read.large => return Ok(true),
            // No resort worker has been seeing to it, so don't count on one.
            Some(refresh) if age / 2 > refresh => self.build_in_background(read, strategy),
            Some(_) => self.queue.suggest(Task::Resort(read.list.topic.clone())).await,
        }
        Ok(false)
    }

    /// If too many builds are waiting, a later read starts it.
    fn build_in_background(&self, read: &Read<'_>, strategy: &Arc<Strategy>) {
        drop(self.shared_build(read.list, strategy, read.large));
    }
}
