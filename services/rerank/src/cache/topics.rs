//! Each topic's row, which tells whether what is cached of the topic is new enough.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::TryFutureExt;
use upthread_api::Result;
use upthread_db::Standby;
use upthread_domain::{Topic, TopicId, Version};
use upthread_store::Store;

use super::recent::{Recent, SIGNAL_BYTES, Weigh};
use crate::batcher::Batcher;

/// Under the promised second, with room for the answer's way back.
const MAX_STALENESS: Duration = Duration::from_millis(750);

/// How new the state that a request is answered from must be.
#[derive(Clone, Copy)]
pub(crate) struct Recency {
    asked: Instant,
    tolerance: Duration,
    pub version: Version,
    /// The primary is out of reach, and a standby stands in however far behind it is.
    pub lacks_primary: bool,
    /// When a reader last asked for it, which decides how long it stays cached.
    pub wanted: Instant,
}

impl Recency {
    pub fn new(fresh: bool, version: Version) -> Self {
        let tolerance = if fresh { Duration::ZERO } else { MAX_STALENESS };
        let asked = Instant::now();
        Self { asked, tolerance, version, lacks_primary: false, wanted: asked }
    }

    /// For a reload in the background, of what was last read at `wanted`.
    pub fn wanted_at(self, wanted: Instant) -> Self {
        Self { wanted, ..self }
    }

    /// A standby's lag takes up part of the promised second.
    pub fn on_standby(self) -> Self {
        Self { tolerance: self.tolerance.min(Standby::COPY_LIFE), ..self }
    }

    pub fn without_primary(self) -> Self {
        Self { lacks_primary: true, ..self.on_standby() }
    }

    /// For when the database is out of reach, and whatever is cached has to do.
    pub fn without_store(self) -> Self {
        Self { tolerance: Duration::MAX, ..self }
    }

    pub fn is_fresh(self) -> bool {
        self.tolerance.is_zero()
    }

    pub fn lacks_store(self) -> bool {
        self.tolerance == Duration::MAX
    }

    pub fn accepts(self, moment: Moment) -> bool {
        moment.read_at > self.asked
            || (self.asked - moment.read_at < self.tolerance && moment.version >= self.version)
    }
}

/// A state of a topic that reflects every write that was acknowledged before `read_at`.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub read_at: Instant,
    pub version: Version,
}

impl Moment {
    pub fn or_older(self, other: Self) -> Self {
        Self { read_at: self.read_at.min(other.read_at), version: self.version.min(other.version) }
    }
}

#[derive(Clone)]
pub(crate) struct TopicSnapshot {
    pub topic: Arc<Topic>,
    read_at: Instant,
}

impl TopicSnapshot {
    pub fn moment(&self) -> Moment {
        Moment { read_at: self.read_at, version: self.topic.version }
    }
}

pub(crate) struct Topics {
    rows: Batcher<TopicId, Arc<Topic>>,
    pub cache: Recent<TopicId, TopicSnapshot>,
}

impl Topics {
    pub fn new(store: &Store) -> Self {
        let rows = Batcher::start(store, |store, ids| {
            let keyed = |topic: Topic| (topic.id.clone(), Arc::new(topic));
            Box::pin(store.topics(ids).map_ok(move |found| found.into_iter().map(keyed).collect()))
        });
        Self { rows, cache: Recent::new("topics", 12 << 20) }
    }

    /// Renews the cached row, if another query has just found the topic at its version.
    pub fn confirm(&self, id: &TopicId, state: Option<Moment>, recency: Recency) {
        if let Some(Moment { read_at, version }) = state
            && let Some(copy) = self.cache.touch(id, recency.wanted)
            && copy.topic.version == version
            && !recency.accepts(copy.moment())
        {
            let topic = copy.topic.clone();
            self.cache.insert(id.clone(), recency.wanted, TopicSnapshot { topic, read_at });
        }
    }

    pub async fn get(&self, id: &TopicId, recency: Recency) -> Result<Arc<TopicSnapshot>> {
        let load = || async {
            let read_at = Instant::now();
            let found = self.rows.look_up(vec![id.clone()]).await?.get(id).cloned();
            Ok(TopicSnapshot {
                topic: found.unwrap_or_else(|| Topic::unknown(id.clone()).into()),
                read_at,
            })
        };
        self.cache.get(id, recency.wanted, |copy| recency.accepts(copy.moment()), load).await
    }
}

impl Weigh for TopicSnapshot {
    /// Ids that are made up must not push out those that are real.
    fn is_worth_keeping(&self) -> bool {
        self.topic.version > Version::NONE
    }

    fn bytes(&self) -> usize {
        let Topic { id, title, signals, .. } = &*self.topic;
        1024 + id.as_str().len() + title.value.len() + signals.0.len() * SIGNAL_BYTES
    }
}
