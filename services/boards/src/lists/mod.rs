//! Reads pages of boards' lists from their indexes. A process holds only the heads of those that it
//! is asked for, so its memory doesn't grow with their members.

mod catch_up;
mod head;
mod list;
mod sweep;

use std::{
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use head::{Followed, Head};
use list::List;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use upthread_api::{Error, Result};
use upthread_boards::{BoardStore, ListKey};
use upthread_domain::{Time, calendar::Period};
use upthread_index::{
    MemoryBoards,
    board::{BoardIndexes, BoardKey, Member, Page, Start},
};
use upthread_indexer::Indexer;
use upthread_policy::boards::Boards;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// How long a list is served without asking SQL for its changes.
pub(crate) const TRUSTED: Duration = Duration::from_millis(250);

const BUILDS_AT_ONCE: usize = 4;
const MOST_FOLLOWED: NonZeroUsize = NonZeroUsize::new(2000).unwrap();

/// Where a process keeps the indexes of boards' lists.
#[derive(Clone)]
pub struct ListIndexes {
    /// Redis, if there is one.
    pub shared: Option<Arc<dyn BoardIndexes>>,
    /// Used when there is none, or it is out of reach.
    pub memory: Arc<MemoryBoards>,
}

pub(crate) struct Lists {
    store: BoardStore,
    shared: Option<Arc<dyn BoardIndexes>>,
    memory: Arc<MemoryBoards>,
    /// Knows whether Redis hangs.
    indexer: Indexer,
    followed: Mutex<LruCache<BoardKey, Arc<Followed>>>,
    builds: Semaphore,
}

pub(crate) struct Served {
    page: Arc<Page>,
    count: usize,
    pub degraded: Vec<String>,
}

impl Served {
    fn new(page: Arc<Page>, count: usize, head: &Head) -> Self {
        let lacks = [(head.lacks_store, "store"), (head.standby_since.is_some(), "index")];
        let degraded = lacks.into_iter().filter(|(lacks, _)| *lacks).map(|(_, part)| part.into());
        Self { page, count, degraded: degraded.collect() }
    }

    pub fn members(&self) -> &[Member] {
        &self.page.members[..self.count.min(self.page.members.len())]
    }

    /// How many members are above the page, and how many the list has.
    pub fn place(&self) -> (usize, usize) {
        (self.page.first as usize, self.page.size as usize)
    }
}

impl Lists {
    pub fn new(store: BoardStore, indexes: ListIndexes, indexer: Indexer) -> Self {
        Self {
            store,
            shared: indexes.shared,
            memory: indexes.memory,
            indexer,
            followed: Mutex::new(LruCache::new(MOST_FOLLOWED)),
            builds: Semaphore::new(BUILDS_AT_ONCE),
        }
    }

    pub async fn page(
        self: &Arc<Self>,
        boards: &Arc<Boards>,
        (key, period): (ListKey, &Period),
        start: Start<'_>,
        count: usize,
    ) -> Result<Served> {
        let Some(followed) = self.follow(boards, key, || boards.calendar.times(period).end) else {
            return Ok(Served { page: Arc::default(), count, degraded: Vec::new() });
        };
        for _ in 0..3 {
            let head = match followed.trusted_head() {
                Some(head) => head,
                None => Box::pin(self.head(&followed)).await?,
            };
            let Page { size, members, .. } = &*head.page;
            let is_in_head =
                matches!(start, Start::Top) && count.min(*size as usize) <= members.len();
            if is_in_head || *size == 0 {
                return Ok(Served::new(head.page.clone(), count, &head));
            }
            let shared = self.shared.as_deref().filter(|_| head.standby_since.is_none());
            let page =
                shared.unwrap_or(&*self.memory).page(followed.list.index, start, count as u32);
            let page = page.await;
            if let Ok(Some(page)) = page {
                return Ok(Served::new(page.into(), count, &head));
            }
            // The next head comes from a new build or, if Redis has failed, from the standby.
            if let Some(head) = followed.head.lock().as_mut() {
                head.trusted_until = Instant::now();
                head.standby_since = page.is_err().then(Instant::now).or(head.standby_since);
            }
        }
        Err(Error::IndexLost)
    }

    /// `None` if there is no such board.
    fn follow(
        &self,
        boards: &Arc<Boards>,
        key: ListKey,
        period_end: impl FnOnce() -> Time,
    ) -> Option<Arc<Followed>> {
        let board = boards.all.iter().position(|board| board.name == key.board)?;
        let index = index_key(&key, boards.all[board].listing_version);
        let new = || {
            let (store, boards, period_end) = (self.store.clone(), boards.clone(), period_end());
            let list = List { store, boards, board, key, index, period_end };
            Arc::new(Followed { list, head: Mutex::default(), turn: Arc::default() })
        };
        Some(self.followed.lock().get_or_insert(index, new).clone())
    }
}

/// Only the channel may hold a space, and it is last.
fn index_key(ListKey { board, period, channel }: &ListKey, listing_version: u64) -> BoardKey {
    let name = [&**board, period, channel].join(" ");
    BoardKey(xxh3_128_with_seed(name.as_bytes(), listing_version))
}
