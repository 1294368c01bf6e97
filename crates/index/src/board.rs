//! A board's list as an index. Unlike a list of comments it finds a member by id, and holds all that
//! a page shows, so a rank and its page are one read.

use std::time::Duration;

use async_trait::async_trait;
use upthread_domain::{SortKey, Time, Version};

use crate::Result;

/// A build that has added nothing for this long is given up, and anyone may start another.
pub const BUILD_LEASE: Duration = Duration::from_secs(5);

/// A hash of the list's name and of the settings that decide who is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BoardKey(pub u128);

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The earlier time wins a tie, and then the lesser id.
    pub at: Time,
    pub id: String,
    pub title: String,
    pub score: f64,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: SortKey,
    pub member: Member,
    /// When it leaves the list by itself, or [`Time::END`].
    pub until: Time,
}

/// Which build an index is, and how far it has caught up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub build: u64,
    /// [`Version::NONE`] while it is being built.
    pub version: Version,
}

/// An index as it was at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub stamp: Stamp,
    pub size: u32,
    /// No member's `until` is earlier.
    pub next_expiry: Time,
}

#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    Top,
    /// Centres the page on a member, shifted to stay full at either end.
    Around(&'a str),
    /// Below where a member stood, whether or not they still do.
    After(SortKey, Time, &'a str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    /// The number of members in the whole list.
    pub size: u32,
    /// The place of the first member. 0 is the best.
    pub first: u32,
    /// Empty if the page is around someone who is not in the list.
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct Update {
    pub from: Stamp,
    /// Any but [`Version::NONE`] ends a build.
    pub to: Version,
    pub put: Vec<Entry>,
    pub remove: Vec<String>,
    /// Some of the members whose `until` is no later than this leave too.
    pub as_of: Time,
}

#[async_trait]
pub trait BoardIndexes: Send + Sync {
    /// `None` if there is no such index. With `is_read`, it keeps the index alive.
    async fn status(&self, key: BoardKey, is_read: bool) -> Result<Option<Status>>;

    /// `None` unless the index is built.
    async fn page(&self, key: BoardKey, start: Start<'_>, count: u32) -> Result<Option<Page>>;

    /// Makes an empty index for the caller alone to build. `None` if there is one already.
    async fn begin(&self, key: BoardKey) -> Result<Option<Stamp>>;

    /// Applies the update if the index's stamp is exactly `from`.
    async fn update(&self, key: BoardKey, update: Update) -> Result<bool>;

    /// Drops the index, if it is still of this build.
    async fn discard(&self, key: BoardKey, build: u64) -> Result<()>;
}
