//! What an export says beyond its facts: how they were counted when they first arrived.

use crate::{
    Approval, CommentId, Edits, Electorate, Tally, TextHash, Time, UserId, Vote, VoteClass,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Restored {
    Vote {
        comment: Option<CommentId>,
        user: UserId,
        vote: Vote,
        first_liked: Time,
        class: VoteClass,
    },
    Report {
        comment: CommentId,
        user: UserId,
        withdrawn: bool,
        suspect: bool,
    },
    Tally {
        comment: CommentId,
        tally: Tally,
        live: u32,
        peak: u32,
    },
    Seen {
        user: UserId,
        comments: Vec<CommentId>,
    },
    Comment(CommentId, Box<CommentHistory>),
    Topic(TopicHistory),
}

impl Restored {
    pub(crate) fn actor(&self) -> Option<&UserId> {
        match self {
            Self::Vote { user, .. } | Self::Report { user, .. } | Self::Seen { user, .. } => {
                Some(user)
            }
            Self::Tally { .. } | Self::Comment(..) | Self::Topic(_) => None,
        }
    }
}

/// Each field is that of [`crate::Comment`].
#[derive(Clone, Debug, PartialEq)]
pub struct CommentHistory {
    pub approval: Approval,
    pub expected_likes: f64,
    pub impressions: u32,
    /// `NEVER` if it is the post's time.
    pub created: Time,
    pub held: bool,
    pub posted_on_receipt: bool,
    pub status_on_receipt: bool,
    pub text: Option<TextHistory>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextHistory {
    pub hash: TextHash,
    pub at: Time,
    pub edits: Edits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TopicHistory {
    pub approval: Approval,
    pub exposures: u64,
    pub exposed_likes: u64,
    pub electorate: Electorate,
}
