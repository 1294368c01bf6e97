//! What a site reports, once it has been validated and given a time.

use std::time::Duration;

use crate::{
    AwardKey, CommentId, EventId, EventTime, Grant, Reader, Reading, RelationKind, Standing,
    Status, StoredFeature, StrategyName, Time, TopicId, UserId, VisitorId, Vote,
    board::{Channel, Origin},
    experiment::Treatment,
    restored::Restored,
    similarity::Similarity,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: Option<EventId>,
    pub time: EventTime,
    pub origin: Origin,
    pub visitor: Option<VisitorId>,
    pub about: About,
}

impl Event {
    /// One that Upthread itself makes.
    pub fn own(topic: TopicId, kind: Kind, now: Time) -> Self {
        let (time, about) = (EventTime::new(None, now), About::Topic(topic, kind));
        Self { id: None, time, origin: Origin::default(), visitor: None, about }
    }

    /// About how many rows it may load and save. A row takes as much memory as some signals do.
    pub fn rows(&self) -> usize {
        const SIGNALS_PER_ROW: usize = 8;
        let signals = match &self.about {
            About::Topic(_, kind) => match kind {
                Kind::Impressions { comments, .. }
                | Kind::Restore(Restored::Seen { comments, .. }) => return comments.len().max(1),
                Kind::ShareLikes(shares) => return shares.len().max(1),
                Kind::Signals { values: signals, .. }
                | Kind::Topic(Description { signals, .. }) => signals.len(),
                Kind::Comment(_)
                | Kind::Vote { .. }
                | Kind::Tally { .. }
                | Kind::Status { .. }
                | Kind::Pin { .. }
                | Kind::Report { .. }
                | Kind::DismissReports { .. }
                | Kind::Purge { .. }
                | Kind::Restore(_)
                | Kind::Rescore { .. }
                | Kind::Reapply { .. }
                | Kind::Duplicate { .. }
                | Kind::Similar { .. }
                | Kind::Reread { .. }
                | Kind::ExposedLike
                | Kind::Predicted { .. } => 0,
            },
            About::User(_, UserKind::Describe { signals, .. })
            | About::User(_, UserKind::Award(_, Grant { signals, .. })) => signals.len(),
            About::Exposure(exposure) => return exposure.comments.len().max(1),
            About::View(View { treatment: Some(page), .. }) => return 1 + page.offered.len(),
            About::User(_, UserKind::Relate { .. }) | About::View(_) | About::HotList { .. } => 0,
        };
        1 + signals / SIGNALS_PER_ROW
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum About {
    Topic(TopicId, Kind),
    User(UserId, UserKind),
    /// Neither of these changes a row of its topic as it arrives, and so neither waits for a lock.
    Exposure(Exposure),
    View(View),
    /// A reader was shown a hot list. That matters only to an experiment.
    HotList {
        user: Option<UserId>,
        treatment: Option<Box<Treatment>>,
    },
}

/// Comments that were on a reader's screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Exposure {
    pub topic: TopicId,
    pub user: Option<UserId>,
    /// Each is named once.
    pub comments: Vec<CommentId>,
    /// The strategy that served the page, or empty. Only the metrics use it.
    pub strategy: StrategyName,
    pub treatment: Option<Box<Treatment>>,
}

/// One visit to a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub topic: TopicId,
    pub user: Option<UserId>,
    pub session: String,
    pub dwell: Duration,
    /// How much of the page was scrolled through.
    pub scroll_permille: u32,
    /// Of the page that the visit showed. It is not stored with the view.
    pub treatment: Option<Box<Treatment>>,
}

/// Where `comment` is optional, `None` means the topic itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Comment(Post),
    Vote {
        comment: Option<CommentId>,
        user: UserId,
        vote: Vote,
    },
    /// A count that is `None` stays as it is.
    Tally {
        comment: Option<CommentId>,
        likes: Option<u32>,
        dislikes: Option<u32>,
    },
    Status {
        comment: Option<CommentId>,
        status: Status,
        actor: Option<UserId>,
        reason: String,
    },
    Pin {
        comment: CommentId,
        pinned: bool,
    },
    Report {
        comment: CommentId,
        user: UserId,
        withdrawn: bool,
    },
    DismissReports {
        comment: CommentId,
    },
    Signals {
        comment: CommentId,
        values: Vec<(String, f64)>,
    },
    Topic(Description),
    Purge {
        comment: Option<CommentId>,
        /// Only if it has been deleted since this time or longer.
        if_deleted_by: Option<Time>,
    },
    Restore(Restored),

    // The rest come from Upthread itself, since whatever can change a score goes through a write.
    /// Has the comment scored again, and checked for duplicates.
    Rescore {
        comment: CommentId,
    },
    /// Brings what the user wrote, cast or reported here into line with their row.
    Reapply {
        comment: Option<CommentId>,
        user: UserId,
    },
    Duplicate {
        comment: CommentId,
        is: bool,
    },
    Similar {
        comment: CommentId,
        similarity: Similarity,
    },
    /// Saves the comment's row again, with what today's rules make of its stored text.
    Reread {
        comment: CommentId,
        reading: Reading,
    },
    Predicted {
        comment: CommentId,
        feature: StoredFeature,
    },
    /// Counts an exposure that has waited in the queue.
    Impressions {
        reader: Option<Reader>,
        comments: Vec<CommentId>,
    },
    /// A live like followed its voter's exposure to the comment.
    ExposedLike,
    /// Adds expected likes, for live likes that no exposure explains.
    ShareLikes(Vec<(CommentId, f64)>),
}

impl Kind {
    /// The user whose standing decides what comes of it.
    pub fn actor(&self) -> Option<&UserId> {
        match self {
            Self::Comment(post) => post.author.as_ref(),
            Self::Impressions { reader, .. } => Some(&reader.as_ref()?.id),
            Self::Vote { user, .. } | Self::Report { user, .. } | Self::Reapply { user, .. } => {
                Some(user)
            }
            Self::Topic(description) => description.author.as_ref()?.as_ref(),
            Self::Restore(restored) => restored.actor(),
            Self::Tally { .. }
            | Self::Purge { .. }
            | Self::Status { .. }
            | Self::Pin { .. }
            | Self::DismissReports { .. }
            | Self::Signals { .. }
            | Self::Rescore { .. }
            | Self::Duplicate { .. }
            | Self::Similar { .. }
            | Self::Reread { .. }
            | Self::Predicted { .. }
            | Self::ExposedLike
            | Self::ShareLikes(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum UserKind {
    /// A field that is `None` stays as it is.
    Describe {
        name: Option<String>,
        signals: Vec<(String, f64)>,
        standing: Option<Standing>,
    },
    Relate {
        kind: RelationKind,
        other: UserId,
        ended: bool,
    },
    Award(AwardKey, Grant),
}

/// A new comment, or an edit of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub comment: CommentId,
    pub parent: Option<CommentId>,
    pub author: Option<UserId>,
    pub text: String,
    pub reading: Reading,
    pub pending: bool,
    /// From an export, which may lack columns and times. It never wipes out what is known.
    pub backfill: bool,
    /// The export has a column for the parent, or for the author, and it is empty.
    pub top_level: bool,
    pub guest: bool,
}

/// What a topic event says. A field that is `None` stays as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub author: Option<Option<UserId>>,
    pub title: Option<String>,
    pub channel: Option<Channel>,
    pub signals: Vec<(String, f64)>,
}

/// What came of one event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Applied,
    /// Its id was seen before.
    Repeated,
    /// All or part of it lost to a later fact, or to its user's erasure.
    Superseded,
    Rejected(Rejection),
}

impl Outcome {
    pub fn applied_if(took_effect: bool) -> Self {
        if took_effect { Self::Applied } else { Self::Superseded }
    }
}

/// Why one event was not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// As the API names it, such as `vote.user_id`.
    pub field: &'static str,
    /// The rest of a sentence that starts with the field.
    pub cause: String,
}

impl Rejection {
    pub fn new(field: &'static str, cause: impl ToString) -> Self {
        Self { field, cause: cause.to_string() }
    }
}
