//! The top of a list, which is all that most requests need. It holds nothing personal.

use std::{collections::BTreeSet, sync::Arc, time::SystemTime};

use foldhash::{HashMap, HashSet};
use tokio::sync::OnceCell;
use upthread_api::Result;
use upthread_domain::{
    Comment, CommentId, Entry, List, Ordinal, RevisionId, StrategyName, Time, TopicId,
};
use upthread_indexer::{Indexer, LocalIndex};
use upthread_jobs::{Queue, Task};
use upthread_policy::{LivePolicy, Strategy};
use upthread_scoring::{Batch, HEAD_SIZE, ScoredComment, Scorer, UNTRIED_CANDIDATES};
use upthread_store::Store;

use super::{
    lists::ListState,
    recent::{SIGNAL_BYTES, Weigh},
    topics::TopicSnapshot,
};

/// What the role works with.
pub struct Dependencies {
    pub store: Store,
    pub queue: Queue,
    pub policy: LivePolicy,
    pub scorer: Scorer,
    pub indexer: Indexer,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct HeadKey {
    pub topic: TopicId,
    pub parent: Option<CommentId>,
    /// The list holds all of the parent's descendants.
    pub flat: bool,
    pub strategy: StrategyName,
    pub revision: RevisionId,
}

pub(crate) struct Head {
    pub deps: Arc<Dependencies>,
    pub list: List,
    parent: Option<Comment>,
    pub snapshot: TopicSnapshot,
    pub strategy: Arc<Strategy>,
    pub as_of: Time,
    /// The length of the whole list.
    pub size: u32,
    /// The latest pins, which lead the list.
    pub pinned: Vec<Arc<ScoredComment>>,
    /// There are earlier pins than those.
    pub has_more_pins: bool,
    /// Best first, pinned or not.
    pub best: Vec<Arc<ScoredComment>>,
    /// The latest untried comments beyond `best`, if the strategy gives tries.
    pub untried: Vec<Arc<ScoredComment>>,
    /// The ordinals of the comments in `best`.
    pub ordinals: HashSet<Ordinal>,
    pub lacks_index: bool,
    pub lacks_model: bool,
    local: OnceCell<LocalIndex>,
    lasts: Option<ListState>,
}

impl Head {
    /// The top level with no entries loaded, which is enough to score rows that were found by id.
    pub fn unranked(
        deps: &Arc<Dependencies>,
        snapshot: &TopicSnapshot,
        strategy: &Arc<Strategy>,
    ) -> Self {
        Self {
            deps: deps.clone(),
            list: List::top_level(snapshot.topic.id.clone()),
            parent: None,
            snapshot: snapshot.clone(),
            strategy: strategy.clone(),
            as_of: SystemTime::now().into(),
            size: 0,
            pinned: Vec::new(),
            has_more_pins: false,
            best: Vec::new(),
            untried: Vec::new(),
            ordinals: HashSet::default(),
            lacks_index: false,
            lacks_model: false,
            local: OnceCell::new(),
            lasts: None,
        }
    }

    pub async fn load(
        deps: &Arc<Dependencies>,
        snapshot: &TopicSnapshot,
        parent: Option<&CommentId>,
        flat: bool,
        strategy: &Arc<Strategy>,
    ) -> Result<Self> {
        let topic = snapshot.topic.id.clone();
        let row = match parent {
            Some(parent) => deps.store.comment(&topic, parent).await?,
            None => None,
        };
        let (list, size) = match (&row, parent) {
            (Some(row), _) => {
                let list = List::under(topic, row, flat);
                (list.clone(), list.size_under(row))
            }
            (None, Some(unknown)) => (List { topic, parent: Some(unknown.clone()), flat: None }, 0),
            (None, None) => (List::top_level(topic), snapshot.topic.listed),
        };
        let mut head = Self { list, parent: row, size, ..Self::unranked(deps, snapshot, strategy) };
        if size > 0 {
            head.load_best().await?;
            head.load_pins().await?;
        }
        head.ordinals = head.best.iter().map(|one| one.comment.ordinal).collect();
        if !head.is_whole_list() && head.strategy.gives_tries() {
            let mut rows = deps.store.untried(&head.list, UNTRIED_CANDIDATES).await?;
            rows.retain(|row| !head.ordinals.contains(&row.ordinal) && row.pinned_at().is_none());
            head.untried = head.score(&deps.scorer, rows).await?;
        }
        head.lacks_model = head.best.iter().any(|one| one.lacks_model);
        // A short list of replies has no index whose build would ask for this.
        if head.lacks_model {
            deps.queue.suggest(Task::Predict(head.list.topic.clone())).await;
        }
        Ok(head)
    }

    /// Has it last for as long as its topic's version and this epoch, if nothing else can change it.
    pub fn lasting(self, asked: &Strategy, epoch: Option<u64>) -> Self {
        let is_settled =
            !self.lacks_index && !self.lacks_model && self.strategy.version == asked.version;
        let epoch = epoch.filter(|_| is_settled && asked.is_steady);
        Self { lasts: epoch.map(|epoch| (self.snapshot.topic.version, epoch)), ..self }
    }

    /// An index in the process may be dropped to make room, and only a new head builds it again.
    pub fn lasts(&self) -> Option<ListState> {
        self.lasts.filter(|_| !self.local.initialized())
    }

    pub fn is_whole_list(&self) -> bool {
        self.size <= HEAD_SIZE
    }

    pub async fn local(&self) -> Result<&LocalIndex> {
        let Self { deps, list, strategy, snapshot, size, .. } = self;
        self.local
            .get_or_try_init(|| {
                Box::pin(deps.indexer.local(list, strategy, &snapshot.topic, *size))
            })
            .await
    }

    /// The place that an entry has, or would have if it were listed.
    pub async fn place_of(&self, entry: &Entry) -> Result<u32> {
        let above = self.best.partition_point(|scored| scored.score.entry < *entry);
        if above < self.best.len() || self.is_whole_list() {
            return Ok(above as u32);
        }
        Ok(self.local().await?.place_of(entry).unwrap_or(self.size))
    }

    /// In the order of the ids, leaving out any that have left the list since they were read.
    pub async fn fetch(&self, ids: &[CommentId]) -> Result<Vec<Arc<ScoredComment>>> {
        let rows = self.deps.store.comments(&self.list.topic, ids).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        let rows = ids.iter().filter_map(|id| rows.remove(id));
        self.score(&self.deps.scorer, rows.filter(|row| self.list.holds(row)).collect()).await
    }

    /// Scores any rows of the topic as the index does.
    pub async fn score(
        &self,
        scorer: &Scorer,
        comments: Vec<Comment>,
    ) -> Result<Vec<Arc<ScoredComment>>> {
        if comments.is_empty() {
            return Ok(Vec::new());
        }
        let other_parents = comments.iter().filter(|row| row.parent != self.list.parent);
        let ids: BTreeSet<_> = other_parents.filter_map(|row| row.parent.clone()).collect();
        let parents = self.deps.store.comments(&self.list.topic, &Vec::from_iter(ids)).await?;
        let parents: HashMap<_, _> =
            parents.iter().chain(&self.parent).map(|row| (&row.id, row)).collect();

        let batch = Batch { topic: self.snapshot.topic.clone(), comments, as_of: self.as_of };
        let candidates = scorer.score(batch, &self.strategy).await?;
        let complete = |mut scored: ScoredComment| {
            let parent = scored.comment.parent.as_ref().and_then(|id| parents.get(id));
            scored.parent_author = parent.and_then(|parent| parent.shown_author()).cloned();
            Arc::new(scored)
        };
        Ok(candidates.into_iter().map(complete).collect())
    }

    async fn load_best(&mut self) -> Result<()> {
        // A topic has as many reply lists as comments, and most are too short to be worth an index.
        if self.list.parent.is_some() && self.is_whole_list() {
            let comments =
                self.deps.store.listed(&self.list, Ordinal::FIRST, HEAD_SIZE + 1).await?;
            self.size = comments.len() as u32;
            self.best = self.score(&self.deps.scorer, comments).await?;
        }
        if self.list.parent.is_none() || !self.is_whole_list() {
            let Self { deps, list, strategy, snapshot, size, .. } = &*self;
            let ranking =
                deps.indexer.read(list, strategy, &snapshot.topic, *size, 0..HEAD_SIZE).await?;
            // An index whose scores don't age may be old, and `rerank` may still read an age.
            self.as_of =
                if ranking.strategy.refresh.is_some() { ranking.as_of } else { self.as_of };
            (self.strategy, self.size, self.lacks_index) =
                (ranking.strategy, ranking.size, ranking.degraded);
            let ids: Vec<_> = ranking.members.into_iter().map(|member| member.id).collect();
            self.best = self.fetch(&ids).await?;
        }
        // The rows may be newer than the index, and a page's order must agree with its counts.
        self.best.sort_by(|a, b| a.score.entry.cmp(&b.score.entry));
        Ok(())
    }

    async fn load_pins(&mut self) -> Result<()> {
        if self.is_whole_list() {
            self.pinned =
                self.best.iter().filter(|one| one.comment.pinned_at().is_some()).cloned().collect();
            return Ok(());
        }
        let mut pins = self.deps.store.pins(&self.list, HEAD_SIZE + 1).await?;
        self.has_more_pins = pins.len() > HEAD_SIZE as usize;
        pins.truncate(HEAD_SIZE as usize);
        self.pinned = self.fetch(&pins.into_iter().map(|(_, id)| id).collect::<Vec<_>>()).await?;
        Ok(())
    }
}

impl Weigh for ScoredComment {
    fn bytes(&self) -> usize {
        let Comment { id, signals, features, .. } = &self.comment;
        size_of::<Self>()
            + 3 * (32 + id.as_str().len())
            + signals.0.len() * SIGNAL_BYTES
            + size_of_val(&*features.0)
    }
}

impl Weigh for Head {
    fn bytes(&self) -> usize {
        let best: usize =
            self.best.iter().chain(&self.pinned).chain(&self.untried).map(|one| one.bytes()).sum();
        size_of::<Self>() + self.snapshot.bytes() + best
    }
}
