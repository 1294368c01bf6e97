//! What a policy and an event need to know of boards. The rest is in the boards' own crate.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Of {
    Topics = 1,
    Users = 2,
}

pub mod action {
    pub const TOPIC: &str = "topic";
    pub const COMMENT: &str = "comment";
    pub const COMMENT_RECEIVED: &str = "comment_received";
    pub const LIKE: &str = "like";
    pub const LIKE_RECEIVED: &str = "like_received";
    pub const BUILT_IN: [&str; 5] = [TOPIC, COMMENT, COMMENT_RECEIVED, LIKE, LIKE_RECEIVED];

    // No award can have these names, and so no rule.
    pub const DISLIKE: &str = "(dislike)";
    pub const ADJUSTMENT: &str = "(adjustment)";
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
