use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use tracing::{Instrument, debug_span};
use upthread_api::{Error, Result};
use upthread_domain::{CommentId, Time, TopicId, Version};
use upthread_policy::{Revision, Strategy};

use super::{
    head::{Head, HeadKey},
    recent::Recent,
    social::SocialCandidates,
    texts::Texts,
    topics::{Moment, Recency, TopicSnapshot, Topics},
};
use crate::Dependencies;

/// Well within an index's idle life, so that a list that is being read keeps its index.
const LONGEST_LIFE: Duration = Duration::from_secs(5 * 60);

/// A topic's version and the indexes' epoch. A copy that reads no clock holds for as long as they do.
pub(crate) type ListState = (Version, u64);

/// The cached parts that pages are made from.
pub(crate) struct Caches {
    pub deps: Arc<Dependencies>,
    pub topics: Topics,
    pub heads: Recent<HeadKey, Head>,
    pub social: SocialCandidates,
    pub texts: Texts,
}

impl Caches {
    pub fn new(deps: Arc<Dependencies>) -> Self {
        Self {
            topics: Topics::new(&deps.store),
            heads: Recent::new("heads", 32 << 20),
            social: SocialCandidates::new(),
            texts: Texts::new(deps.store.clone()),
            deps,
        }
    }
}

/// One topic's public lists, as one request reads them. It does not know who is asking.
pub(crate) struct TopicLists<'a> {
    pub caches: &'a Caches,
    /// A request uses one policy from start to end, even if an edit comes into force meanwhile.
    pub revision: Arc<Revision>,
    pub snapshot: Arc<TopicSnapshot>,
    pub now: Time,
    pub recency: Recency,
    used: Mutex<Used>,
}

/// What the answer has been made from so far.
#[derive(Clone, Copy)]
struct Used {
    oldest: Moment,
    lacks_index: bool,
    lacks_model: bool,
}

impl<'a> TopicLists<'a> {
    pub async fn open(caches: &'a Caches, topic: &TopicId, recency: Recency) -> Result<Self> {
        let snapshot = caches.topics.get(topic, recency).await?;
        let used = Used { oldest: snapshot.moment(), lacks_index: false, lacks_model: false };
        Ok(Self {
            caches,
            revision: caches.deps.policy.current(),
            snapshot,
            now: SystemTime::now().into(),
            recency,
            used: Mutex::new(used),
        })
    }

    pub async fn head(
        &self,
        parent: Option<&CommentId>,
        flat: bool,
        strategy: &Arc<Strategy>,
    ) -> Result<Arc<Head>> {
        let (Caches { deps, topics, heads, .. }, recency) = (self.caches, self.recency);
        if self.snapshot.topic.version == Version::NONE {
            let empty = Head::load(deps, &self.snapshot, None, false, strategy);
            return Box::pin(empty).await.map(Arc::new);
        }
        let key = self.head_key(parent, flat, strategy);
        // From the newest snapshot there is, so that the head will do for the callers waiting behind.
        let load = || async {
            let (snapshot, epoch) = (topics.get(&key.topic, recency).await?, deps.indexer.epoch());
            let head = Head::load(deps, &snapshot, parent, flat, strategy);
            Ok(head.instrument(debug_span!("load_head")).await?.lasting(strategy, epoch))
        };
        let will_do = |head: &Head| {
            recency.accepts(head.snapshot.moment())
                || (!recency.is_fresh() && self.still_holds(head.lasts(), head.snapshot.moment()))
        };
        let head = heads.get::<Error, _>(&key, recency.wanted, will_do, load).await?;
        let mut used = self.used.lock();
        if head.snapshot.topic.version != self.snapshot.topic.version {
            used.oldest = used.oldest.or_older(head.snapshot.moment());
        }
        used.lacks_index |= head.lacks_index;
        Ok(head)
    }

    /// `None` while the indexes are out of reach.
    pub fn state(&self) -> Option<ListState> {
        Some((self.snapshot.topic.version, self.caches.deps.indexer.epoch()?))
    }

    /// Whether a copy that was made at this moment, to last through that state, can still be served.
    pub fn still_holds(&self, lasts: Option<ListState>, made: Moment) -> bool {
        lasts.is_some() && lasts == self.state() && made.read_at.elapsed() < LONGEST_LIFE
    }

    pub fn head_key(&self, parent: Option<&CommentId>, flat: bool, strategy: &Strategy) -> HeadKey {
        HeadKey {
            topic: self.snapshot.topic.id.clone(),
            parent: parent.cloned(),
            flat: flat && parent.is_some(),
            strategy: strategy.name.clone(),
            revision: self.revision.id,
        }
    }

    /// The oldest state of the topic that anything has been read from.
    pub fn oldest(&self) -> Moment {
        self.used.lock().oldest
    }

    pub fn note_index_lacking(&self, lacking: bool) {
        self.used.lock().lacks_index |= lacking;
    }

    pub fn note_model_lacking(&self, lacking: bool) {
        if lacking {
            self.used.lock().lacks_model = true;
        }
    }

    pub fn degraded(&self) -> Vec<String> {
        let Used { lacks_index, lacks_model, .. } = *self.used.lock();
        let parts = [("index", lacks_index), ("model", lacks_model)];
        parts.into_iter().filter(|(_, lacks)| *lacks).map(|(name, _)| name.to_owned()).collect()
    }
}
