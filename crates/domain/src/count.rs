//! Counts: what is on disk once it is acknowledged, and added to its topic's rows seconds later.

use serde::{Deserialize, Serialize};

use crate::{CommentId, StrategyName, Topic, UserId, Voter};

/// Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Count {
    Exposure(Option<Reader>, Vec<CommentId>),
    /// With the strategy that the voter is assigned, so that an experiment's arms don't spoil each other.
    Likes(LiveLikes, StrategyName),
}

/// A new like or, with no voter, the growth of a tally.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveLikes {
    pub comment: CommentId,
    pub voter: Option<UserId>,
    pub likes: u32,
}

/// A known user, whose first sight of a comment may add expected likes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    pub id: UserId,
    pub is_newcomer: bool,
}

impl Reader {
    /// `None` if their attention would count in no topic.
    pub fn new(id: &UserId, Voter { is_newcomer, is_suspect, is_live }: Voter) -> Option<Self> {
        (is_live && !is_suspect).then(|| Self { id: id.clone(), is_newcomer })
    }

    pub fn counts_in(&self, topic: &Topic) -> bool {
        !topic.suspects(Voter { is_newcomer: self.is_newcomer, is_suspect: false, is_live: true })
    }
}
