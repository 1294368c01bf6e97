//! What a site reports, once it has been validated and given a time.

use crate::{CommentId, EventId, Status, Tally, Time, TopicId, UserId, Vote};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: Option<EventId>,
    pub time: Time,
    pub topic: TopicId,
    pub kind: Kind,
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
    /// Changes no fact, but has the comment scored again.
    Rescore {
        comment: CommentId,
    },
}

/// A new comment, or an edit of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub comment: CommentId,
    pub parent: Option<CommentId>,
    pub author: Option<UserId>,
    pub text: String,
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
