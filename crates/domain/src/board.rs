//! What a policy and an event need to know of boards. The rest is in the boards' own crate.

use std::cmp::Ordering;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

pub use crate::name::{BoardId, Channel, PeriodLabel};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemberKind {
    Topics = 1,
    Users = 2,
}

/// What a user can do or receive, and so what a rule can give points for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ActionKind {
    Topic,
    Comment,
    CommentReceived,
    Like,
    LikeReceived,
    Dislike,
    /// Points that a moderator gave or took away.
    Adjustment,
    /// One that the site reports by name. See [`Self::award`].
    Award(String),
}

impl ActionKind {
    /// The kinds, other than awards, that a policy may have a rule for.
    pub const BUILT_IN: [Self; 5] =
        [Self::Topic, Self::Comment, Self::CommentReceived, Self::Like, Self::LikeReceived];

    /// The stored name. No award or rule can have one with brackets.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Topic => "topic",
            Self::Comment => "comment",
            Self::CommentReceived => "comment_received",
            Self::Like => "like",
            Self::LikeReceived => "like_received",
            Self::Dislike => "(dislike)",
            Self::Adjustment => "(adjustment)",
            Self::Award(name) => name,
        }
    }
}

impl From<&str> for ActionKind {
    fn from(name: &str) -> Self {
        let mut fixed = Self::BUILT_IN.into_iter().chain([Self::Dislike, Self::Adjustment]);
        fixed.find(|kind| kind.as_str() == name).unwrap_or_else(|| Self::Award(name.into()))
    }
}

/// By the stored name, because a ledger must have the same order in memory as in SQL.
impl Ord for ActionKind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for ActionKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Serialize for ActionKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for ActionKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| name.as_str().into())
    }
}

/// Hashes of where an event came from. 0 if the site did not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    pub device: i64,
    pub network: i64,
}

impl Origin {
    /// A plain hash, which trying every address would reverse. It is keyed before it is stored.
    pub fn hash(text: &str) -> i64 {
        if text.is_empty() { 0 } else { xxh3_64(text.as_bytes()).max(1).cast_signed() }
    }
}
