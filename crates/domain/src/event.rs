//! What a site reports, once it has been validated and given a time.

use std::time::Duration;

use crate::{
    AwardKey, CommentId, EventId, Grant, Reading, Standing, Status, Tally, Text, Tie, Time,
    TopicId, UserId, Vote, board::Origin, experiment::Treatment,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: Option<EventId>,
    pub time: Time,
    pub origin: Origin,
    pub about: About,
}

#[derive(Clone, Debug, PartialEq)]
pub enum About {
    Topic(TopicId, Kind),
    User(UserId, UserKind),
    /// It changes no row of its topic, and so waits for no lock.
    View(View),
}

/// One visit to a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub topic: TopicId,
    pub user: Option<UserId>,
    pub session: String,
    pub dwell: Duration,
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
    Tally {
        comment: Option<CommentId>,
        tally: Tally,
    },
    Status {
        comment: Option<CommentId>,
        status: Status,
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
    /// Each comment is named once.
    Exposure {
        user: Option<UserId>,
        comments: Vec<CommentId>,
        treatment: Option<Box<Treatment>>,
    },

    // The rest come from Upthread itself, since whatever can change a score goes through a write.
    /// Has the comment scored again, and checked for duplicates.
    Rescore {
        comment: CommentId,
    },
    /// Brings what the user wrote, cast or reported here into line with their row.
    Reconsider {
        comment: Option<CommentId>,
        user: UserId,
    },
    Duplicate {
        comment: CommentId,
        is: bool,
    },
    Predicted {
        comment: CommentId,
        reading: Reading,
    },
}

impl Kind {
    /// The user whose standing decides what comes of it.
    pub fn actor(&self) -> Option<&UserId> {
        match self {
            Self::Comment(Post { author: user, .. }) | Self::Exposure { user, .. } => user.as_ref(),
            Self::Vote { user, .. } | Self::Report { user, .. } | Self::Reconsider { user, .. } => {
                Some(user)
            }
            _ => None,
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
        received: Time,
    },
    Relate {
        tie: Tie,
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
    pub measured: Text,
    /// By the word lists in use when it came.
    pub readings: Vec<Reading>,
    pub pending: bool,
    /// From an export, which may lack columns and times. It never wipes out what is known.
    pub backfill: bool,
    pub received: Time,
}

/// What a topic event says. A field that is `None` stays as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub author: Option<Option<UserId>>,
    pub title: Option<String>,
    pub channel: Option<String>,
    pub signals: Vec<(String, f64)>,
    pub received: Time,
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
