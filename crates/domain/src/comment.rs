use crate::{CommentId, Fact, Member, Signals, TextHash, Time, UserId, Version, Votes};

/// A comment's small, fixed number within its topic. Page tokens are sets of these.
pub type Ordinal = u32;

/// The label that a top-level comment shares with all its descendants.
pub type Thread = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Visible = 1,
    Pending = 2,
    Deleted = 3,
}

impl Status {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Visible, Self::Pending, Self::Deleted].into_iter().find(|s| *s as i64 == number)
    }
}

/// All that is known of a comment. It exists from the first event that names it, which may be a
/// vote or a reply that overtook the comment itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub id: CommentId,
    pub ordinal: Ordinal,
    /// The topic's version when this row last changed.
    pub version: Version,

    /// The time of the earliest comment event, which gave `parent`, `author` and `held`.
    pub posted: Time,
    pub parent: Option<CommentId>,
    pub author: Option<UserId>,
    /// Posted as pending.
    pub held: bool,
    /// What it is ranked by: never later than its receipt. Until posted, that of its earliest reply.
    pub created: Time,
    pub text: Fact<TextHash>,

    pub status: Fact<Option<Status>>,
    pub pin: Fact<bool>,
    pub votes: Votes,
    pub reports: u32,
    pub reports_dismissed: Time,
    pub signals: Signals,

    pub thread: Thread,
    /// Visible direct replies.
    pub replies: u32,
    /// The length of its list of replies, placeholders included.
    pub listed_replies: u32,
    /// At the top level, its visible descendants. Otherwise 0.
    pub thread_replies: u32,
    /// At the top level, all its descendants. Otherwise 0.
    pub descendants: u32,
}

impl Comment {
    pub fn unknown(id: CommentId, ordinal: Ordinal) -> Self {
        Self {
            id,
            ordinal,
            version: 0,
            posted: Time::NEVER,
            parent: None,
            author: None,
            held: false,
            created: Time::NEVER,
            text: Fact::default(),
            status: Fact::default(),
            pin: Fact::default(),
            votes: Votes::default(),
            reports: 0,
            reports_dismissed: Time::NEVER,
            signals: Signals::default(),
            thread: ordinal,
            replies: 0,
            listed_replies: 0,
            thread_replies: 0,
            descendants: 0,
        }
    }

    pub fn is_visible(&self) -> bool {
        self.posted.has_happened()
            && self.status.value.map_or(!self.held, |status| status == Status::Visible)
    }

    /// A comment that is not visible stays in its list for as long as a descendant is.
    pub fn is_listed(&self) -> bool {
        self.is_visible() || self.listed_replies > 0
    }

    pub fn is_placeholder(&self) -> bool {
        self.is_listed() && !self.is_visible()
    }

    /// A placeholder loses its pin.
    pub fn pinned_at(&self) -> Option<Time> {
        (self.pin.value && self.is_visible()).then_some(self.pin.at)
    }

    /// A placeholder has no author.
    pub fn shown_author(&self) -> Option<&UserId> {
        self.author.as_ref().filter(|_| self.is_visible())
    }

    pub fn member(&self) -> Member {
        Member { created: self.created, id: self.id.clone(), ordinal: self.ordinal }
    }
}
