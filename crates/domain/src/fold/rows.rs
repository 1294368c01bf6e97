//! What passes between the fold and the store.

use std::collections::{BTreeSet, HashMap, HashSet};

use roaring::RoaringBitmap;

use crate::{
    Ballot, Comment, CommentId, LiveLikes, Member, Ordinal, Report, TextFingerprint, Thread, Time,
    Topic, UserId, Version, similarity::SketchChange,
};

/// A user's vote on a comment or, with `None`, on the topic.
pub type VoteKey = (Option<CommentId>, UserId);

pub type ReportKey = (CommentId, UserId);

/// Rows to load, all of one topic. Any of them may not exist.
#[derive(Clone, Debug, Default)]
pub struct Wants {
    pub comments: BTreeSet<CommentId>,
    /// The top-level comment of each.
    pub roots: BTreeSet<Thread>,
    /// Every comment of each.
    pub threads: BTreeSet<Thread>,
    pub votes: BTreeSet<VoteKey>,
    pub reports: BTreeSet<ReportKey>,
    /// Every report of each.
    pub all_reports: BTreeSet<CommentId>,
    /// Which comments each of these readers has seen.
    pub seen: BTreeSet<UserId>,
}

impl Wants {
    /// Returns whether any of them is new.
    pub fn extend(&mut self, more: Self) -> bool {
        let before = self.len();
        self.comments.extend(more.comments);
        self.roots.extend(more.roots);
        self.threads.extend(more.threads);
        self.votes.extend(more.votes);
        self.reports.extend(more.reports);
        self.all_reports.extend(more.all_reports);
        self.seen.extend(more.seen);
        self.len() > before
    }

    pub(super) fn len(&self) -> usize {
        let Self { comments, roots, threads, votes, reports, all_reports, seen } = self;
        comments.len()
            + roots.len()
            + threads.len()
            + votes.len()
            + reports.len()
            + all_reports.len()
            + seen.len()
    }
}

/// A topic's rows, as far as they have been loaded.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub topic: Topic,
    /// The version that changes will bear.
    pub next_version: Version,
    /// What has been looked for. A row that was looked for and is not here does not exist.
    pub sought: Wants,
    pub comments: HashMap<CommentId, Comment>,
    pub votes: HashMap<VoteKey, Ballot>,
    pub reports: HashMap<ReportKey, Report>,
    /// The ordinals of the comments that a reader has seen.
    pub seen: HashMap<UserId, RoaringBitmap>,
}

impl Loaded {
    pub fn new(topic: Topic, now: Time) -> Self {
        Self {
            next_version: topic.version.next(now),
            topic,
            sought: Wants::default(),
            comments: HashMap::new(),
            votes: HashMap::new(),
            reports: HashMap::new(),
            seen: HashMap::new(),
        }
    }
}

/// The rows to save. They take the topic one version on.
///
/// An empty text is to be deleted, and so is a vote or report that has no time.
#[derive(Clone, Debug)]
pub struct Changes<'a> {
    /// The topic's version before them.
    pub since: Version,
    pub topic: Topic,
    /// The topic was hidden or restored. That changes whether its comments count as originals.
    pub is_hidden_or_restored: bool,
    pub comments: Vec<Comment>,
    /// Those of them in which only votes, impressions and expected likes have changed.
    pub recounted: HashSet<Ordinal>,
    /// Those with a new date, parent or thread, as the indexes knew them.
    pub moved: Vec<Member>,
    pub texts: Vec<(CommentId, &'a str)>,
    pub sketches: Vec<SketchChange>,
    pub votes: Vec<(VoteKey, Ballot)>,
    pub reports: Vec<(ReportKey, Report)>,
    pub seen: Vec<(UserId, RoaringBitmap)>,
    pub live_likes: Vec<LiveLikes>,
    /// Texts whose original may be another comment now, so that their duplicate flags need checking.
    pub fingerprints: BTreeSet<TextFingerprint>,
}
