//! This process's copies of the lists that are being read. Each catches up from SQL when it is
//! asked for, and in the background when it is not.

mod load;
mod ranked;
mod sweep;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use load::Loader;
use lru::LruCache;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;
use upthread_api::{Error, Result};
use upthread_boards::{BoardStore, ListKey};
use upthread_db::Health;
use upthread_domain::{Version, calendar::Period};
use upthread_policy::boards::Boards;

pub(crate) use ranked::{Ranked, RankedMember};

pub(crate) const TRUSTED: Duration = Duration::from_millis(250);
const FIRST_LOADS_AT_ONCE: usize = 4;
/// The memory that an empty list takes: its tree's first node, and the structs around it.
const EMPTY_BYTES: usize = 24 << 10;

pub(crate) struct Lists {
    store: BoardStore,
    budget: usize,
    held: Mutex<Held>,
    first_loads: Arc<Semaphore>,
}

struct Held {
    /// Each list's copy, with its last measured size in bytes.
    replicas: LruCache<ListKey, (Arc<Replica>, usize)>,
    bytes: usize,
}

pub(crate) struct Replica {
    pub ranked: RwLock<Ranked>,
    listing_version: u64,
    period: Period,
    /// The version and member of the last change applied. It is locked during a catch-up.
    reached: Arc<tokio::sync::Mutex<(Version, String)>>,
    /// When the copy last caught up. `None` until its first load has finished.
    checked: Mutex<Option<Instant>>,
}

impl Replica {
    fn is_trusted(&self) -> bool {
        self.checked.lock().is_some_and(|checked| checked.elapsed() < TRUSTED)
    }
}

impl Lists {
    pub fn new(store: BoardStore, budget: usize) -> Self {
        let held = Mutex::new(Held { replicas: LruCache::unbounded(), bytes: 0 });
        Self { store, budget, held, first_loads: Arc::new(Semaphore::new(FIRST_LOADS_AT_ONCE)) }
    }

    /// Returns the list's copy, and whether it may be stale because the database is out of reach.
    pub async fn get(
        self: &Arc<Self>,
        boards: &Arc<Boards>,
        key: ListKey,
        period: &Period,
    ) -> Result<(Arc<Replica>, bool)> {
        let replica = self.replica(&key, period, boards.listing_version);
        if replica.is_trusted() {
            return Ok((replica, false));
        }
        let is_whole = replica.checked.lock().is_some();
        if is_whole && self.store.database().health() != Health::Up {
            return Ok((replica, true));
        }
        match Box::pin(self.catch_up(&replica, boards, key, is_whole)).await {
            Err(error) if !is_whole => Err(error),
            outcome => Ok((replica, outcome.is_err())),
        }
    }

    async fn catch_up(
        self: &Arc<Self>,
        replica: &Arc<Replica>,
        boards: &Arc<Boards>,
        key: ListKey,
        is_whole: bool,
    ) -> Result<()> {
        let mut reached = replica.reached.clone().lock_owned().await;
        if replica.is_trusted() {
            return Ok(());
        }
        let turn =
            if is_whole { None } else { self.first_loads.clone().acquire_owned().await.ok() };
        let loader = Loader {
            store: self.store.clone(),
            boards: boards.clone(),
            key,
            period: replica.period.clone(),
        };
        let (lists, replica) = (self.clone(), replica.clone());
        // A long list is finished even if its reader gives up.
        let work = tokio::spawn(async move {
            let outcome = loader.catch_up(&replica.ranked, &mut reached).await;
            if outcome.is_ok() {
                *replica.checked.lock() = Some(Instant::now());
            }
            let bytes = replica.ranked.read().bytes;
            lists.weigh(&mut lists.held.lock(), &loader.key, bytes);
            drop(turn);
            outcome
        });
        work.await.map_err(Error::from)?
    }

    fn replica(&self, key: &ListKey, period: &Period, listing_version: u64) -> Arc<Replica> {
        let mut held = self.held.lock();
        let bytes = match held.replicas.get(key) {
            Some((replica, _)) if replica.listing_version == listing_version => {
                return replica.clone();
            }
            outdated => outdated.map_or(0, |(_, bytes)| *bytes),
        };
        let replica = Arc::new(Replica {
            ranked: RwLock::new(Ranked::new()),
            listing_version,
            period: period.clone(),
            reached: Arc::default(),
            checked: Mutex::default(),
        });
        held.replicas.put(key.clone(), (replica.clone(), bytes));
        self.weigh(&mut held, key, 0);
        replica
    }

    /// Records a list's size, and evicts the least recently read. The last stays, however large.
    fn weigh(&self, held: &mut Held, key: &ListKey, bytes: usize) {
        if let Some((_, known)) = held.replicas.peek_mut(key) {
            held.bytes =
                held.bytes + EMPTY_BYTES + bytes - std::mem::replace(known, EMPTY_BYTES + bytes);
        }
        while held.bytes > self.budget && held.replicas.len() > 1 {
            held.bytes -= held.replicas.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }
}
