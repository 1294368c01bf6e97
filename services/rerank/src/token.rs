//! Page tokens. A token holds the whole state of a walk, so the server keeps none.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;
use roaring::RoaringBitmap;
use upthread_domain::{
    Comment, CommentId, List, Ordinal, StrategyName, StrategyVersion, Topic, Version,
};
use upthread_policy::Strategy;
use xxhash_rust::xxh3::Xxh3;

pub(crate) const MAX_TOKEN_BYTES: usize = 256 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum TokenError {
    #[error("has {0} bytes; the limit is {MAX_TOKEN_BYTES}")]
    TooLong(usize),
    #[error("is damaged, or belongs to another topic or parent")]
    Foreign,
}

/// How far one reader has got through one list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Walk {
    pub strategy: StrategyName,
    pub strategy_version: StrategyVersion,
    /// The reader chose the strategy, and so is in no experiment.
    pub chosen: bool,
    /// The replies to a top-level comment are all its descendants.
    pub flat: bool,
    /// The reader has had a private comment here. It may turn public between pages, and a
    /// snapshot from before that would list it neither way.
    pub needs_fresh: bool,
    /// No later page may come from an earlier state of the topic, whichever process serves it.
    pub topic_version: Version,
    pub cursor: Cursor,
    /// With interleaving: the other strategy's version, and its own cursor.
    pub rival_version: StrategyVersion,
    pub rival_cursor: Cursor,
    pub seen: RoaringBitmap,
    /// `None` until its first page has been served.
    pub start: Option<Start>,
}

/// The state of the topic when a walk began. Comments that appear later wait for the walk's end.
#[derive(Clone, Copy, PartialEq, Message)]
pub(crate) struct Start {
    #[prost(uint64, tag = "1")]
    version: u64,
    #[prost(uint32, tag = "2")]
    pub next_ordinal: u32,
}

impl Start {
    /// Whether the comment has been posted, approved or restored since. One that was visible all
    /// along and is approved again counts too, which only moves it to the end.
    pub fn precedes(self, comment: &Comment) -> bool {
        if comment.version.0 <= self.version {
            return false;
        }
        let began = Version(self.version).time();
        comment.ordinal.0 >= self.next_ordinal
            || (comment.is_visible() && comment.posted.max(comment.status.at) > began)
    }
}

/// Where to look for unseen comments, once the head of the list has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cursor {
    /// A place in the index. Comments move past it in both directions.
    Place(u32),
    /// After the end of the index, those that slipped by are swept up in an order that can't shift.
    Sweep(Ordinal),
}

impl Cursor {
    /// A place under one formula says nothing about another's order.
    fn follow(&mut self, version: &mut StrategyVersion, strategy: &Strategy) {
        if *version != strategy.version && matches!(self, Self::Place(_)) {
            *self = Self::Place(0);
        }
        version.clone_from(&strategy.version);
    }

    fn new(number: u32, sweeping: bool) -> Self {
        if sweeping { Self::Sweep(Ordinal(number)) } else { Self::Place(number) }
    }

    fn parts(self) -> (u32, bool) {
        match self {
            Self::Place(place) => (place, false),
            Self::Sweep(ordinal) => (ordinal.0, true),
        }
    }
}

impl Default for Cursor {
    fn default() -> Self {
        Self::Place(0)
    }
}

/// Protobuf, so that a token outlives an upgrade.
#[derive(Message)]
struct Encoded {
    #[prost(string, tag = "1")]
    strategy: String,
    #[prost(string, tag = "2")]
    strategy_version: String,
    #[prost(bool, tag = "3")]
    chosen: bool,
    #[prost(uint64, tag = "4")]
    topic_version: u64,
    #[prost(uint32, tag = "5")]
    cursor: u32,
    #[prost(bool, tag = "6")]
    sweeping: bool,
    #[prost(bytes, tag = "7")]
    seen: Vec<u8>,
    #[prost(bool, tag = "8")]
    flat: bool,
    #[prost(bool, tag = "9")]
    needs_fresh: bool,
    #[prost(string, tag = "10")]
    rival_version: String,
    #[prost(uint32, tag = "11")]
    rival_cursor: u32,
    #[prost(bool, tag = "12")]
    rival_sweeping: bool,
    #[prost(message, optional, tag = "13")]
    start: Option<Start>,
}

impl Walk {
    /// Notes what the next page is served from.
    pub fn turn_to(&mut self, strategy: &Strategy, topic_version: Version) {
        self.cursor.follow(&mut self.strategy_version, strategy);
        self.strategy.clone_from(&strategy.name);
        self.topic_version = topic_version;
    }

    /// The same, for the other strategy of an interleaved page.
    pub fn face(&mut self, rival: &Strategy, topic_version: Version) {
        self.rival_cursor.follow(&mut self.rival_version, rival);
        self.topic_version = self.topic_version.max(topic_version);
    }

    /// Marks the start of the walk, if this is the first page to serve anything.
    pub fn begun(self, topic: &Topic) -> Self {
        let now = Start { version: topic.version.0, next_ordinal: topic.next_ordinal.0 };
        Self { start: self.start.or((!self.seen.is_empty()).then_some(now)), ..self }
    }

    pub fn into_token(mut self, list: &List) -> String {
        self.seen.optimize();
        let mut seen = Vec::with_capacity(self.seen.serialized_size());
        // Writing to memory can't fail.
        _ = self.seen.serialize_into(&mut seen);
        let ((cursor, sweeping), (rival_cursor, rival_sweeping)) =
            (self.cursor.parts(), self.rival_cursor.parts());
        let mut bytes = Encoded {
            strategy: self.strategy.to_string(),
            strategy_version: self.strategy_version.to_string(),
            chosen: self.chosen,
            flat: self.flat,
            needs_fresh: self.needs_fresh,
            topic_version: self.topic_version.0,
            cursor,
            sweeping,
            rival_version: self.rival_version.to_string(),
            rival_cursor,
            rival_sweeping,
            seen,
            start: self.start,
        }
        .encode_to_vec();
        bytes.extend(checksum(&bytes, list));
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    pub fn from_token(token: &str, list: &List) -> Result<Self, TokenError> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(TokenError::TooLong(token.len()));
        }
        Self::decode(token, list).ok_or(TokenError::Foreign)
    }

    fn decode(token: &str, list: &List) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).ok()?;
        let (body, _) =
            bytes.split_last_chunk().filter(|(body, sum)| **sum == checksum(body, list))?;
        let encoded = Encoded::decode(body).ok()?;

        Some(Self {
            strategy: encoded.strategy.into(),
            strategy_version: encoded.strategy_version.into(),
            chosen: encoded.chosen,
            flat: encoded.flat,
            needs_fresh: encoded.needs_fresh,
            topic_version: Version(encoded.topic_version),
            cursor: Cursor::new(encoded.cursor, encoded.sweeping),
            rival_version: encoded.rival_version.into(),
            rival_cursor: Cursor::new(encoded.rival_cursor, encoded.rival_sweeping),
            seen: RoaringBitmap::deserialize_from(&encoded.seen[..]).ok()?,
            start: encoded.start,
        })
    }
}

/// Guards against accidents, not forgery: a forged token shows nothing that a first page would not.
fn checksum(body: &[u8], list: &List) -> [u8; 8] {
    let mut hash = Xxh3::new();
    for id in [list.topic.as_str(), CommentId::or_empty(&list.parent)] {
        hash.update(id.as_bytes());
        hash.update(b"\0");
    }
    hash.update(body);
    hash.digest().to_le_bytes()
}

#[cfg(test)]
mod fuzz;

#[cfg(test)]
mod tests {
    use upthread_domain::TopicId;

    use super::*;

    fn list(topic: &str, parent: &str) -> List {
        List {
            topic: TopicId::new(topic).unwrap(),
            parent: CommentId::optional(parent).unwrap(),
            flat: None,
        }
    }

    fn walk(seen: impl IntoIterator<Item = u32>) -> Walk {
        let seen = seen.into_iter().collect();
        Walk { strategy: "best".into(), cursor: Cursor::Sweep(Ordinal(7)), seen, ..Walk::default() }
    }

    #[test]
    fn a_token_is_good_only_for_its_own_list() {
        let token = walk([1, 5]).into_token(&list("ab", "c"));
        assert_eq!(Walk::from_token(&token, &list("ab", "c")), Ok(walk([1, 5])));
        for other in [list("a", "bc"), list("ab", ""), list("abc", "")] {
            assert_eq!(Walk::from_token(&token, &other), Err(TokenError::Foreign));
        }
    }

    #[test]
    fn a_token_that_is_cut_short_or_has_one_wrong_character_is_refused() {
        let list = list("t", "");
        let token = walk(0..40).into_token(&list);
        for at in 0..token.len() {
            let mut mangled = token.clone();
            mangled.replace_range(at..=at, if &token[at..=at] == "A" { "B" } else { "A" });
            assert_eq!(Walk::from_token(&mangled, &list), Err(TokenError::Foreign));
            assert_eq!(Walk::from_token(&token[..at], &list), Err(TokenError::Foreign));
        }
    }

    #[test]
    fn a_token_stays_within_its_limits_on_a_list_of_a_million() {
        let size = |step| walk((0..1_000_000).step_by(step)).into_token(&list("t", "")).len();
        assert!(size(1000) < 4096, "{} bytes for 1,000 comments", size(1000));
        assert!(size(2) < MAX_TOKEN_BYTES, "{} bytes at the worst", size(2));
    }
}
