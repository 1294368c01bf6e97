//! A list's index in this process, which can also find entries by their author.
//!
//! A reader may follow thousands of people, and asking SQL or Redis after each would cost more
//! than the rest of the page. So a list that is read by such people is also kept here.

use std::sync::Arc;

use upthread_api::{Error, Result};
use upthread_domain::{Entry, List, Ordinal, Topic, UserKey};
use upthread_index::{IndexKey, MemoryIndexes, Placed};
use upthread_policy::Strategy;

use crate::{Indexer, key};

pub struct LocalIndex {
    memory: Arc<MemoryIndexes>,
    key: IndexKey,
}

impl Indexer {
    /// This process's copy of the index, caught up to the version of `topic`.
    pub async fn local(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        topic: &Arc<Topic>,
        size: u32,
    ) -> Result<LocalIndex> {
        let keeper = self.fallback.as_deref().unwrap_or(self);
        let ranking = keeper.read_own(list, strategy, topic, size).await?;
        Ok(LocalIndex { memory: self.memory.clone(), key: key(list, &ranking.strategy) })
    }
}

impl LocalIndex {
    pub fn best_by(
        &self,
        authors: &[UserKey],
        count: usize,
        seen: impl Fn(Ordinal) -> bool,
    ) -> Vec<Placed> {
        self.memory.best_by(&self.key, authors, count, seen)
    }

    /// Calls `visit` with each place and entry from `from` on, until it returns false.
    pub fn walk(&self, from: u32, visit: impl FnMut(u32, &Entry) -> bool) -> Result<()> {
        if self.memory.walk(&self.key, from, visit) { Ok(()) } else { Err(Error::IndexLost) }
    }

    pub fn placed(&self, ordinal: Ordinal) -> Option<Placed> {
        self.memory.placed(&self.key, ordinal)
    }

    /// `None` if the index has just been dropped to make room.
    pub fn place_of(&self, entry: &Entry) -> Option<u32> {
        self.memory.place_of(&self.key, entry)
    }
}
