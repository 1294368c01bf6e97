use std::time::{Duration, Instant};

use async_trait::async_trait;
use lru::LruCache;
use parking_lot::Mutex;
use upthread_domain::Version;

use super::board::Board;
use crate::{
    Result,
    board::{BUILD_LEASE, BoardIndexes, BoardKey, Page, Stamp, Start, Status, Update},
};

/// Boards' lists in the process. Past its budget it drops those that were used least recently.
pub struct MemoryBoards {
    shelf: Mutex<Shelf>,
    budget: usize,
    idle_life: Duration,
}

struct Shelf {
    boards: LruCache<BoardKey, Board>,
    bytes: usize,
}

impl Shelf {
    /// Does not count as a use.
    fn find(&mut self, key: BoardKey) -> Option<&mut Board> {
        self.boards.peek_mut(&key).filter(|board| board.alive_until > Instant::now())
    }

    /// The caller frees the list after the lock.
    fn take(&mut self, key: BoardKey) -> Option<Board> {
        self.boards.pop(&key).inspect(|board| self.bytes -= board.bytes)
    }
}

impl MemoryBoards {
    pub fn new(budget_bytes: usize, idle_life: Duration) -> Self {
        let shelf = Shelf { boards: LruCache::unbounded(), bytes: 0 };
        Self { shelf: Mutex::new(shelf), budget: budget_bytes, idle_life }
    }

    /// Frees the lists that have expired.
    pub fn sweep(&self) {
        let (mut shelf, now) = (self.shelf.lock(), Instant::now());
        let expired = shelf.boards.iter().filter(|(_, board)| board.alive_until <= now);
        let expired = Vec::from_iter(expired.map(|(key, _)| *key));
        let _dropped = Vec::from_iter(expired.into_iter().map(|key| shelf.take(key)));
        drop(shelf);
    }

    /// `keep` stays even if it alone is over budget, or it could never be served. So do other
    /// builds, or two long lists would each undo the other's.
    fn make_room(&self, shelf: &mut Shelf, keep: BoardKey) -> Vec<Board> {
        let mut dropped = Vec::new();
        while shelf.bytes > self.budget {
            let mut oldest = shelf.boards.iter().rev();
            let oldest =
                oldest.find(|(key, board)| **key != keep && board.stamp.version != Version::NONE);
            let Some(key) = oldest.map(|(key, _)| *key) else { break };
            dropped.extend(shelf.take(key));
        }
        dropped
    }
}

#[async_trait]
impl BoardIndexes for MemoryBoards {
    async fn status(&self, key: BoardKey, is_read: bool) -> Result<Option<Status>> {
        let mut shelf = self.shelf.lock();
        let Some(board) = shelf.find(key) else { return Ok(None) };
        let status = board.status();
        if is_read && status.stamp.version != Version::NONE {
            board.alive_until = Instant::now() + self.idle_life;
            shelf.boards.promote(&key);
        }
        Ok(Some(status))
    }

    async fn page(&self, key: BoardKey, start: Start<'_>, count: u32) -> Result<Option<Page>> {
        let mut shelf = self.shelf.lock();
        let board = shelf.find(key).filter(|board| board.stamp.version != Version::NONE);
        Ok(board.map(|board| board.page(start, count as usize)))
    }

    async fn begin(&self, key: BoardKey) -> Result<Option<Stamp>> {
        let mut shelf = self.shelf.lock();
        if shelf.find(key).is_some() {
            return Ok(None);
        }
        let _expired = shelf.take(key);
        let stamp = Stamp { build: fastrand::u64(..), version: Version::NONE };
        let board = Board::new(stamp, Instant::now() + BUILD_LEASE);
        shelf.bytes += board.bytes;
        shelf.boards.put(key, board);
        drop(shelf);
        Ok(Some(stamp))
    }

    async fn update(&self, key: BoardKey, update: Update) -> Result<bool> {
        let mut shelf = self.shelf.lock();
        let Some(board) = shelf.find(key).filter(|board| board.stamp == update.from) else {
            return Ok(false);
        };
        let before = board.bytes;
        update.remove.iter().for_each(|id| board.remove(id));
        update.put.into_iter().for_each(|entry| board.put(entry));
        board.expire(update.as_of);
        if board.stamp.version == Version::NONE {
            let life = if update.to == Version::NONE { BUILD_LEASE } else { self.idle_life };
            board.alive_until = Instant::now() + life;
        }
        board.stamp.version = update.to;
        let after = board.bytes;
        shelf.bytes = shelf.bytes + after - before;
        let _dropped = self.make_room(&mut shelf, key);
        drop(shelf);
        Ok(true)
    }

    async fn discard(&self, key: BoardKey, build: u64) -> Result<()> {
        let mut shelf = self.shelf.lock();
        let is_same = shelf.find(key).is_some_and(|board| board.stamp.build == build);
        let _dropped = is_same.then(|| shelf.take(key));
        drop(shelf);
        Ok(())
    }
}
