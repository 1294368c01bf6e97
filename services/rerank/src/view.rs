//! Each topic's row, which tells whether what is cached of the topic is new enough.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::TryFutureExt;
use upthread_domain::{Topic, TopicId, Version};
use upthread_scoring::Result;
use upthread_store::Store;

use crate::{
    batcher::Batcher,
    recent::{Recent, SIGNAL_BYTES, Weigh},
};

/// Under the promised second, with room for the answer's way back.
const MAX_STALENESS: Duration = Duration::from_millis(750);

/// How new the state that a request is answered from must be.
#[derive(Clone, Copy)]
pub(crate) struct Recency {
    asked: Instant,
    tolerance: Duration,
    version: Version,
}

impl Recency {
    pub fn new(fresh: bool, version: Version) -> Self {
        let tolerance = if fresh { Duration::ZERO } else { MAX_STALENESS };
        Self { asked: Instant::now(), tolerance, version }
    }

    /// For when the database is out of reach, and whatever is cached has to do.
    pub fn without_store(self) -> Self {
        Self { tolerance: Duration::MAX, ..self }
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub read_at: Instant,
    pub version: Version,
}

#[derive(Clone)]
pub(crate) struct View {
    pub topic: Arc<Topic>,
    read_at: Instant,
}

impl View {
    pub fn moment(&self) -> Moment {
        Moment { read_at: self.read_at, version: self.topic.version }
    }
}

pub(crate) struct Views {
    topics: Batcher<TopicId, Arc<Topic>>,
    recent: Recent<TopicId, View>,
}

impl Views {
    pub fn new(store: &Store) -> Self {
        let topics = Batcher::start(store, |store, ids| {
            let keyed = |topic: Topic| (topic.id.clone(), Arc::new(topic));
            Box::pin(store.topics(ids).map_ok(move |found| found.into_iter().map(keyed).collect()))
        });
        Self { topics, recent: Recent::new("topics", 12 << 20) }
    }

    pub async fn get(&self, id: &TopicId, recency: Recency) -> Result<Arc<View>> {
        let load = || async {
            let read_at = Instant::now();
            let found = self.topics.look_up(vec![id.clone()]).await?.get(id).cloned();
            Ok(View { topic: found.unwrap_or_else(|| Topic::unknown(id.clone()).into()), read_at })
        };
        self.recent.get(id, |view| recency.accepts(view.moment()), load).await
    }
}

impl Weigh for View {
    /// Ids that are made up must not push out those that are real.
    fn is_worth_keeping(&self) -> bool {
        self.topic.version > 0
    }

    fn bytes(&self) -> usize {
        let Topic { id, title, signals, .. } = &*self.topic;
        1024 + id.as_str().len() + title.value.len() + signals.0.len() * SIGNAL_BYTES
    }
}
