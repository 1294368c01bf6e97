//! Ranked indexes, kept in the process or in Redis: a list of comments under one strategy, or a
//! board's list.
//!
//! An index is disposable. It may vanish at any moment, and expires when nobody reads it.

pub mod board;
mod memory;
mod redis;

use std::time::Duration;

use async_trait::async_trait;
pub use memory::{MemoryBoards, MemoryIndexes, Placed};
use upthread_domain::{Entry, List, Member, StrategyName, StrategyVersion, Time, TopicId, Version};

pub use self::redis::{RedisIndexes, RedisSettings};

/// How long an index outlives its last read.
pub const IDLE_LIFE: Duration = Duration::from_secs(30 * 60);

pub type Result<T> = std::result::Result<T, IndexError>;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("Redis: {0}")]
    Redis(::redis::RedisError),
    #[error("Redis holds {0:?}, which Upthread did not write")]
    Foreign(String),
    #[error("not a cursor that this server gave out")]
    Cursor,
    /// Never quotes the URL, which may hold a password.
    #[error("{0}")]
    Settings(String),
}

impl IndexError {
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Redis(error) if error.is_timeout())
    }

    /// Redis was reached, and one side did not trust the other. Waiting will not mend that.
    pub fn is_distrust(&self) -> bool {
        let Self::Redis(error) = self else { return false };
        matches!(error.code(), Some("WRONGPASS" | "NOAUTH"))
            // The client keeps only the text of a TLS error.
            || error.to_string().contains("invalid peer certificate")
    }
}

impl From<::redis::RedisError> for IndexError {
    fn from(error: ::redis::RedisError) -> Self {
        Self::Redis(error)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IndexKey {
    pub list: List,
    pub strategy: StrategyName,
    pub strategy_version: StrategyVersion,
}

/// Which build an index is, and how far it has caught up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Random. Scores belong only in the build that they were computed for.
    pub build: u64,
    /// The index reflects every change to its topic up to this one.
    pub version: Version,
    /// The moment at which all its ages are taken.
    pub as_of: Time,
}

/// Part of an index, as it was at one instant.
#[derive(Debug, PartialEq)]
pub struct Slice {
    pub stamp: Stamp,
    /// The number of members in the whole index.
    pub size: u32,
    pub members: Vec<Member>,
}

/// All that changed in a list after the version in `from`, up to `to`.
#[derive(Debug)]
pub struct Update {
    pub from: Stamp,
    pub to: Version,
    pub put: Vec<Entry>,
    pub remove: Vec<Member>,
}

#[async_trait]
pub trait Indexes: Send + Sync {
    /// Never 0, and another once all indexes have been lost at once. It fails while they are out of reach.
    async fn epoch(&self) -> Result<u64>;

    /// Reads `count` members from place `from` (0 is the best), and keeps the index alive.
    async fn read(&self, key: &IndexKey, from: u32, count: u32) -> Result<Option<Slice>>;

    /// The indexes that these topics have.
    async fn live(&self, topics: &[TopicId]) -> Result<Vec<(IndexKey, Stamp)>>;

    /// Applies the update if the index is of the same build, and has reached `from` but not `to`.
    async fn update(&self, key: &IndexKey, update: Update) -> Result<bool>;

    /// Starts a new build. Nobody sees it until it is swapped in.
    fn draft<'a>(&'a self, key: IndexKey, stamp: Stamp) -> Box<dyn Draft + 'a>;

    /// Builds and swaps in one step.
    async fn replace(&self, key: &IndexKey, stamp: Stamp, entries: Vec<Entry>) -> Result<bool> {
        let mut draft = self.draft(key.clone(), stamp);
        draft.add(entries).await?;
        draft.swap().await
    }

    /// Drops the index, if it is still of this build.
    async fn discard(&self, key: &IndexKey, build: u64) -> Result<()>;

    /// Everything in the index, in no order. One that changes meanwhile may be missed or repeated.
    async fn entries(&self, key: &IndexKey) -> Result<Vec<Entry>>;

    /// Some of the topics that have indexes, and a cursor to go on from. Both ends are empty.
    async fn topics(&self, cursor: &str) -> Result<(Vec<TopicId>, String)>;
}

/// A build that takes its entries a part at a time, so that a large list is never in hand at once.
#[async_trait]
pub trait Draft: Send {
    /// Quickest if the entries are in order.
    async fn add(&mut self, entries: Vec<Entry>) -> Result<()>;

    /// Takes the present build's place, unless that has a later `as_of`.
    async fn swap(self: Box<Self>) -> Result<bool>;
}
