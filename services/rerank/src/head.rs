//! The top of each list, which is all that most requests need. It holds nothing personal.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use upthread_domain::{Comment, CommentId, List, Ordinal, Time, Topic, TopicId, UserId, Version};
use upthread_policy::Strategy;
use upthread_scoring::{Batch, Error, Indexer, Result, Score};
use upthread_store::Store;

use crate::recent::{Recent, Weigh};

/// One more than the largest page, so that a first page also knows whether there is a second.
pub(crate) const HEAD_SIZE: u32 = 201;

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

    fn accepts(self, view: &View) -> bool {
        view.read_at > self.asked
            || (view.read_at + self.tolerance > self.asked && view.topic.version >= self.version)
    }
}

/// A topic's row. It reflects every write that was acknowledged before `read_at`.
#[derive(Clone)]
pub(crate) struct View {
    pub topic: Arc<Topic>,
    read_at: Instant,
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub comment: Comment,
    pub score: Score,
}

pub(crate) struct Head {
    pub list: List,
    pub view: View,
    pub strategy: Arc<Strategy>,
    pub as_of: Time,
    /// Of the whole list.
    pub size: u32,
    pub parent_author: Option<UserId>,
    /// The latest pins, which lead the list.
    pub pinned: Vec<Arc<Candidate>>,
    /// Any that follow them.
    pub more_pins: Vec<(Ordinal, CommentId)>,
    /// Best first, pinned or not.
    pub best: Vec<Arc<Candidate>>,
    pub degraded: bool,
}

impl Head {
    pub fn is_whole_list(&self) -> bool {
        self.size <= HEAD_SIZE
    }

    /// In the order of the ids.
    pub async fn load(&self, store: &Store, ids: Vec<CommentId>) -> Result<Vec<Arc<Candidate>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let rows = store.comments(&self.list.topic, &ids).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        self.candidates(ids.iter().filter_map(|id| rows.remove(id)).collect()).await
    }

    /// Scores rows as the index does, leaving out any that have left the list since it was read.
    async fn candidates(&self, mut comments: Vec<Comment>) -> Result<Vec<Arc<Candidate>>> {
        comments.retain(|comment| self.list.holds(comment));
        let batch = Arc::new(Batch { topic: self.view.topic.clone(), comments, as_of: self.as_of });
        let scored = batch.comments.iter().cloned().zip(batch.score(&self.strategy).await?);
        Ok(scored.map(|(comment, score)| Arc::new(Candidate { comment, score })).collect())
    }
}

pub(crate) struct Heads {
    indexer: Indexer,
    views: Recent<TopicId, View>,
    /// By list, and the strategy's name and version.
    heads: Recent<(List, String, String), Head>,
}

impl Heads {
    pub fn new(indexer: Indexer) -> Self {
        Self { indexer, views: Recent::new(8 << 20), heads: Recent::new(48 << 20) }
    }

    pub async fn view(&self, topic: &TopicId, recency: Recency) -> Result<Arc<View>> {
        let load = async {
            let read_at = Instant::now();
            Ok(View { topic: Arc::new(self.indexer.store.topic(topic).await?), read_at })
        };
        self.views.get(topic, |view| recency.accepts(view), load).await
    }

    pub async fn head(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        recency: Recency,
    ) -> Result<Arc<Head>> {
        let key = (list.clone(), strategy.name.clone(), strategy.version.clone());
        // From the newest view there is, so that the head will do for the callers waiting behind.
        let load =
            async { self.load(list, strategy, &*self.view(&list.topic, recency).await?).await };
        self.heads.get(&key, |head| recency.accepts(&head.view), load).await
    }

    async fn load(&self, list: &List, strategy: &Arc<Strategy>, view: &View) -> Result<Head> {
        let store = &self.indexer.store;
        let (size, parent_author) = match &list.parent {
            None => (view.topic.listed, None),
            Some(parent) => match store.comment(&list.topic, parent).await? {
                Some(parent) => (parent.listed_replies, parent.shown_author().cloned()),
                None => (0, None),
            },
        };
        let mut head = Head {
            list: list.clone(),
            view: view.clone(),
            strategy: strategy.clone(),
            as_of: SystemTime::now().into(),
            size,
            parent_author,
            pinned: Vec::new(),
            more_pins: Vec::new(),
            best: Vec::new(),
            degraded: false,
        };
        if size > 0 {
            let pins = async { store.pins(list).await.map_err(Error::from) };
            let (mut pins, comments) = tokio::try_join!(pins, self.best_rows(&mut head))?;
            head.more_pins = pins.split_off(pins.len().min(HEAD_SIZE as usize));
            head.pinned = head.load(store, pins.into_iter().map(|(_, id)| id).collect()).await?;
            head.best = head.candidates(comments).await?;
            // The rows may be newer than the index, and a page's order must agree with its counts.
            head.best.sort_by(|a, b| a.score.entry.cmp(&b.score.entry));
        }
        Ok(head)
    }

    /// Also notes in the head what the index said of itself.
    async fn best_rows(&self, head: &mut Head) -> Result<Vec<Comment>> {
        let store = &self.indexer.store;
        // A topic has as many reply lists as comments, and most are too short to be worth an index.
        if head.list.parent.is_some() && head.is_whole_list() {
            let comments = store.listed(&head.list, 0, HEAD_SIZE + 1).await?;
            head.size = comments.len() as u32;
            if head.is_whole_list() {
                return Ok(comments);
            }
        }
        let Head { list, strategy, view, size, .. } = &*head;
        let ranking = self.indexer.read(list, strategy, &view.topic, *size, 0..HEAD_SIZE).await?;
        (head.strategy, head.as_of) = (ranking.strategy, ranking.as_of);
        (head.size, head.degraded) = (ranking.size, ranking.degraded);
        let ids: Vec<_> = ranking.members.into_iter().map(|member| member.id).collect();
        Ok(store.comments(&head.list.topic, &ids).await?)
    }
}

// A signal's name, value and share of a tree's node.
const SIGNAL_BYTES: usize = 128;

impl Weigh for View {
    fn bytes(&self) -> usize {
        let Topic { id, title, signals, .. } = &*self.topic;
        1024 + id.as_str().len() + title.value.len() + signals.0.len() * SIGNAL_BYTES
    }
}

impl Weigh for Head {
    fn bytes(&self) -> usize {
        let comment = |Comment { id, signals, .. }: &Comment| {
            size_of::<Candidate>() + 3 * (32 + id.as_str().len()) + signals.0.len() * SIGNAL_BYTES
        };
        let best: usize = self.best.iter().chain(&self.pinned).map(|c| comment(&c.comment)).sum();
        let pins: usize = self.more_pins.iter().map(|(_, id)| 64 + id.as_str().len()).sum();
        self.view.bytes() + best + pins
    }
}
