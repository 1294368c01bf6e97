mod board;
mod boards;
mod index;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use async_trait::async_trait;
pub use boards::MemoryBoards;
use index::Index;
pub use index::Placed;
use lru::LruCache;
use parking_lot::Mutex;
use upthread_domain::{Entry, Ordinal, TopicId, UserKey};

use crate::{Draft, IndexKey, Indexes, Result, Slice, Stamp, Update};

const TOPICS_PER_CURSOR: usize = 100;

/// Indexes in the process. Past its budget it drops the topics that were read least recently.
pub struct MemoryIndexes {
    shelf: Mutex<Shelf>,
    budget: usize,
    idle_life: Duration,
}

struct Shelf {
    topics: LruCache<TopicId, HashMap<IndexKey, Index>>,
    bytes: usize,
}

impl MemoryIndexes {
    pub fn new(budget_bytes: usize, idle_life: Duration) -> Self {
        let shelf = Shelf { topics: LruCache::unbounded(), bytes: 0 };
        Self { shelf: Mutex::new(shelf), budget: budget_bytes, idle_life }
    }

    /// The best few entries by any of the authors, leaving out those that are `seen`. Among several
    /// authors each has one at most, so that none crowds out the rest.
    pub fn best_by(
        &self,
        key: &IndexKey,
        authors: &[UserKey],
        count: usize,
        seen: impl Fn(Ordinal) -> bool,
    ) -> Vec<Placed> {
        let mut shelf = self.shelf.lock();
        self.find(&mut shelf, key)
            .map(|index| index.best_by(authors, count, seen))
            .unwrap_or_default()
    }

    /// Calls `visit` with each place and entry from `from` on, until it returns false. Returns
    /// whether there is such an index.
    pub fn walk(
        &self,
        key: &IndexKey,
        from: u32,
        mut visit: impl FnMut(u32, &Entry) -> bool,
    ) -> bool {
        let mut shelf = self.shelf.lock();
        let Some(index) = self.find(&mut shelf, key) else { return false };
        _ = (0..).zip(&index.order).skip(from as usize).all(|(place, entry)| visit(place, entry));
        true
    }

    pub fn placed(&self, key: &IndexKey, ordinal: Ordinal) -> Option<Placed> {
        self.find(&mut self.shelf.lock(), key)?.placed(ordinal)
    }

    /// The place that the entry has, or would have.
    pub fn place_of(&self, key: &IndexKey, entry: &Entry) -> Option<u32> {
        self.find(&mut self.shelf.lock(), key).map(|index| index.order.rank(entry) as u32)
    }

    fn is_alive(&self, index: &Index) -> bool {
        index.last_read.elapsed() < self.idle_life
    }

    /// Does not count as a read.
    fn find<'a>(&self, shelf: &'a mut Shelf, key: &IndexKey) -> Option<&'a mut Index> {
        shelf.topics.peek_mut(&key.list.topic)?.get_mut(key).filter(|index| self.is_alive(index))
    }

    fn install(&self, key: &IndexKey, mut index: Index) -> bool {
        let mut shelf = self.shelf.lock();
        if let Some(present) = self.find(&mut shelf, key) {
            if present.stamp.as_of > index.stamp.as_of {
                return false;
            }
            index.last_read = present.last_read;
        }
        shelf.bytes += index.bytes;
        let topic = shelf.topics.get_or_insert_mut(key.list.topic.clone(), HashMap::new);
        let outdated = topic.extract_if(|other, index| other == key || !self.is_alive(index));
        let outdated: Vec<_> = outdated.map(|(_, index)| index).collect();
        topic.insert(key.clone(), index);
        shelf.bytes -= outdated.iter().map(|index| index.bytes).sum::<usize>();
        let _dropped = self.make_room(&mut shelf);
        drop(shelf);
        true
    }

    /// The last topic stays even if it alone is over budget, or it could never be served.
    /// The dropped are returned so that they can be freed after the lock is.
    fn make_room(&self, shelf: &mut Shelf) -> Vec<Index> {
        let mut dropped = Vec::new();
        while let Some((_, oldest)) = shelf.topics.peek_lru() {
            let crowded = shelf.bytes > self.budget && shelf.topics.len() > 1;
            if !crowded && oldest.values().any(|index| self.is_alive(index)) {
                break;
            }
            for index in shelf.topics.pop_lru().into_iter().flat_map(|(_, all)| all.into_values()) {
                shelf.bytes -= index.bytes;
                dropped.push(index);
            }
        }
        dropped
    }
}

#[async_trait]
impl Indexes for MemoryIndexes {
    async fn epoch(&self) -> Result<u64> {
        Ok(1)
    }

    async fn read(&self, key: &IndexKey, from: u32, count: u32) -> Result<Option<Slice>> {
        let mut shelf = self.shelf.lock();
        shelf.topics.promote(&key.list.topic);
        Ok(self.find(&mut shelf, key).map(|index| {
            index.last_read = Instant::now();
            let places = (from as usize..).take(count as usize);
            let entries = places.map_while(|place| index.order.get_index(place));
            let members = entries.map(|entry| entry.member.clone()).collect();
            Slice { stamp: index.stamp, size: index.order.len() as u32, members }
        }))
    }

    async fn live(&self, topics: &[TopicId]) -> Result<Vec<(IndexKey, Stamp)>> {
        let shelf = self.shelf.lock();
        let indexes = topics.iter().filter_map(|topic| shelf.topics.peek(topic)).flatten();
        let alive = indexes.filter(|(_, index)| self.is_alive(index));
        Ok(alive.map(|(key, index)| (key.clone(), index.stamp)).collect())
    }

    async fn update(&self, key: &IndexKey, update: Update) -> Result<bool> {
        let mut shelf = self.shelf.lock();
        let Some(index) = self.find(&mut shelf, key).filter(|index| {
            index.stamp.build == update.from.build
                && (update.from.version..update.to).contains(&index.stamp.version)
        }) else {
            return Ok(false);
        };
        let before = index.bytes;
        index.stamp.version = update.to;
        update.remove.iter().for_each(|member| index.remove(member.ordinal));
        update.put.into_iter().for_each(|entry| index.put(entry));
        let after = index.bytes;
        shelf.bytes = shelf.bytes + after - before;
        let _dropped = self.make_room(&mut shelf);
        drop(shelf);
        Ok(true)
    }

    fn draft<'a>(&'a self, key: IndexKey, stamp: Stamp) -> Box<dyn Draft + 'a> {
        Box::new(MemoryDraft { indexes: self, key, stamp, entries: Vec::new() })
    }

    async fn discard(&self, key: &IndexKey, build: u64) -> Result<()> {
        let mut shelf = self.shelf.lock();
        if self.find(&mut shelf, key).is_some_and(|index| index.stamp.build == build)
            && let Some(index) = shelf.topics.peek_mut(&key.list.topic).and_then(|t| t.remove(key))
        {
            shelf.bytes -= index.bytes;
        }
        Ok(())
    }

    async fn entries(&self, key: &IndexKey) -> Result<Vec<Entry>> {
        let mut shelf = self.shelf.lock();
        let index = self.find(&mut shelf, key);
        Ok(index.iter().flat_map(|index| index.order.iter()).cloned().collect())
    }

    async fn topics(&self, cursor: &str) -> Result<(Vec<TopicId>, String)> {
        let mut topics: Vec<_> = {
            let shelf = self.shelf.lock();
            let ids = shelf.topics.iter().map(|(id, _)| id);
            ids.filter(|id| id.as_str() > cursor).cloned().collect()
        };
        topics.sort_unstable();
        topics.truncate(TOPICS_PER_CURSOR);
        let next = topics.get(TOPICS_PER_CURSOR - 1).map(TopicId::to_string).unwrap_or_default();
        Ok((topics, next))
    }
}

struct MemoryDraft<'a> {
    indexes: &'a MemoryIndexes,
    key: IndexKey,
    stamp: Stamp,
    entries: Vec<Entry>,
}

#[async_trait]
impl Draft for MemoryDraft<'_> {
    async fn add(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.entries.extend(entries);
        Ok(())
    }

    async fn swap(self: Box<Self>) -> Result<bool> {
        let Self { indexes, key, stamp, entries } = *self;
        let built = tokio::task::spawn_blocking(move || Index::new(stamp, entries)).await;
        Ok(built.is_ok_and(|index| indexes.install(&key, index)))
    }
}
