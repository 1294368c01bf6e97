//! What is kept under which key.
//!
//! | Key | Holds |
//! |---|---|
//! | `upthread:DATABASE:{TOPIC}:STRATEGY:VERSION:PARENT` | The ZSET |
//! | `upthread:DATABASE:{TOPIC}#live` | A hash of the topic's stamps, by `STRATEGY:VERSION:PARENT` |
//! | `upthread:DATABASE:{TOPIC}#RANDOM` | A ZSET that is still being built |
//! | `upthread:DATABASE:board:{LIST}` | A board's list, as a ZSET |
//! | `upthread:DATABASE:board:{LIST}#stamp` | Its build, version and sizes |
//! | `upthread:DATABASE:board:{LIST}#ids` | A hash of its members, by id |
//! | `upthread:DATABASE:board:{LIST}#until` | A ZSET of the ids that will leave it, by when |
//! | `upthread:DATABASE:epoch` | A random number, whose loss shows a flush |

use std::fmt::Write;

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};
use upthread_domain::{CommentId, List, Member, Ordinal, Time, TopicId, Version};

use crate::{IndexError, IndexKey, Result, Stamp, board::BoardKey};

/// The topic is the hash tag, so a brace in it would end the tag early.
const ESCAPED: &AsciiSet = &AsciiSet::EMPTY.add(b'{').add(b'}').add(b'%');

pub(super) struct Keys {
    prefix: String,
}

impl Keys {
    pub fn new(database: &str) -> Self {
        Self { prefix: format!("upthread:{database}:") }
    }

    pub fn zset(&self, key: &IndexKey) -> String {
        format!("{}:{}", self.topic(&key.list.topic), field(key))
    }

    pub fn stamps(&self, topic: &TopicId) -> String {
        format!("{}#live", self.topic(topic))
    }

    pub fn unfinished(&self, topic: &TopicId, random: u64) -> String {
        format!("{}#{random}", self.topic(topic))
    }

    pub fn board(&self, key: BoardKey) -> String {
        format!("{}board:{{{:032x}}}", self.prefix, key.0)
    }

    pub fn epoch(&self) -> String {
        format!("{}epoch", self.prefix)
    }

    pub fn stamps_pattern(&self) -> String {
        format!("{}{{*}}#live", self.prefix)
    }

    pub fn topic_of_stamps(&self, key: &str) -> Option<TopicId> {
        let (topic, rest) = key.strip_prefix(&self.prefix)?.strip_prefix('{')?.split_once('}')?;
        let topic = percent_decode_str(topic).decode_utf8().ok().filter(|_| rest == "#live")?;
        TopicId::new(&topic).ok()
    }

    fn topic(&self, topic: &TopicId) -> String {
        format!("{}{{{}}}", self.prefix, utf8_percent_encode(topic.as_str(), ESCAPED))
    }
}

/// Only the last part may hold a colon. A flat list's thread follows the version, after a slash.
pub(super) fn field(key: &IndexKey) -> String {
    let IndexKey { list, strategy, strategy_version } = key;
    let flat = list.flat.map(|thread| format!("/{thread}")).unwrap_or_default();
    format!("{strategy}:{strategy_version}{flat}:{}", CommentId::or_empty(&list.parent))
}

pub(super) fn parse_field(topic: &TopicId, field: &str) -> Result<IndexKey> {
    parsed(field, || {
        let (strategy, rest) = field.split_once(':')?;
        let (version, parent) = rest.split_once(':')?;
        let (version, flat) = match version.split_once('/') {
            Some((version, thread)) => (version, Some(thread.parse().ok()?)),
            None => (version, None),
        };
        Some(IndexKey {
            list: List { topic: topic.clone(), parent: CommentId::optional(parent).ok()?, flat },
            strategy: strategy.into(),
            strategy_version: version.into(),
        })
    })
}

/// Padded, because Lua's numbers are too narrow for it and it is compared as text.
pub(super) fn as_of(stamp: Stamp) -> String {
    format!("{:019}", stamp.as_of.0)
}

/// Reads `BUILD VERSION AS_OF SIZE`. The size tells an evicted ZSET from an empty one.
pub(super) fn parse_stamp(text: &str) -> Result<(Stamp, u32)> {
    parsed(text, || {
        let [build, version, as_of, size] = text.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let as_of = Time(as_of.parse().ok()?);
        let stamp =
            Stamp { build: build.parse().ok()?, version: Version(version.parse().ok()?), as_of };
        Some((stamp, size.parse().ok()?))
    })
}

/// Redis breaks ties by these bytes, which order as [`Member`] does: no id holds a NUL.
pub(super) fn member(member: &Member) -> String {
    let mut text = String::with_capacity(28 + member.id.as_str().len());
    // Writing to a string can't fail.
    _ = write!(text, "{:016x}|{}\0{}", member.created.0, member.id, member.ordinal.0);
    text
}

pub(super) fn parse_member(text: &str) -> Result<Member> {
    parsed(text, || {
        let (created, rest) = text.split_once('|')?;
        let (id, ordinal) = rest.split_once('\0')?;
        Some(Member {
            created: Time(i64::from_str_radix(created, 16).ok()?),
            id: CommentId::new(id).ok()?,
            ordinal: Ordinal(ordinal.parse().ok()?),
        })
    })
}

pub(super) fn parsed<T>(text: &str, parse: impl FnOnce() -> Option<T>) -> Result<T> {
    parse().ok_or_else(|| IndexError::Foreign(text.to_owned()))
}
