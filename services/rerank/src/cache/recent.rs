//! An LRU cache whose callers say how new a value must be, and share one load at a time for each key.
//!
//! A value is freed when it is removed. Concurrent maps put that off for as long as they like,
//! which an erased text can't wait for.

use std::{
    hash::Hash,
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use lru::LruCache;
use metrics::{Counter, Gauge};
use parking_lot::Mutex;

/// How long an unread value is kept, to be served if the database goes out of reach.
const IDLE_LIFE: Duration = Duration::from_secs(10 * 60);

const MOST_LOADS: NonZeroUsize = NonZeroUsize::MIN.saturating_add(10_000);

/// A signal's name, value and share of a tree's node.
pub(crate) const SIGNAL_BYTES: usize = 128;

pub(crate) trait Weigh {
    /// Roughly, its key included.
    fn bytes(&self) -> usize;

    fn is_worth_keeping(&self) -> bool {
        true
    }
}

/// Its methods take `wanted`, the time at which a reader asked for the value. A refresh in the
/// background passes the time of the last real read, and so keeps nothing alive.
pub(crate) struct Recent<K, V> {
    budget: usize,
    entries: Mutex<Entries<K, V>>,
    /// A lock for each key that is being loaded. Losing one early costs only a second load.
    loads: Mutex<LruCache<K, Arc<tokio::sync::Mutex<()>>>>,
    hits: Counter,
    misses: Counter,
    /// Changed by differences, since a standby has caches of the same names.
    size: Gauge,
}

struct Entries<K, V> {
    lru: LruCache<K, Entry<V>>,
    bytes: usize,
}

struct Entry<V> {
    value: Arc<V>,
    bytes: usize,
    wanted: Instant,
}

impl<K: Clone + Eq + Hash, V: Weigh> Recent<K, V> {
    /// `name` is for the metrics, and `budget` is in bytes.
    pub fn new(name: &'static str, budget: usize) -> Self {
        let [hits, misses] = ["hit", "miss"].map(|outcome| metrics::counter!("upthread_cache_requests_total", "cache" => name, "outcome" => outcome));
        Self {
            budget,
            entries: Mutex::new(Entries { lru: LruCache::unbounded(), bytes: 0 }),
            loads: Mutex::new(LruCache::sparse(MOST_LOADS)),
            hits,
            misses,
            size: metrics::gauge!("upthread_cache_bytes", "cache" => name),
        }
    }

    /// The cached value, if it will do.
    pub fn find(&self, key: &K, wanted: Instant, will_do: impl Fn(&V) -> bool) -> Option<Arc<V>> {
        let found = self.touch(key, wanted).filter(|value| will_do(value));
        if found.is_some() { &self.hits } else { &self.misses }.increment(1);
        found
    }

    /// `load` is a closure so that a hit never has to carry its large future around.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: &K,
        wanted: Instant,
        will_do: impl Fn(&V) -> bool,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.find(key, wanted, &will_do) {
            return Ok(value);
        }
        Box::pin(async move {
            let lock = self.loads.lock().get_or_insert(key.clone(), Arc::default).clone();
            let _turn = lock.lock().await;
            let value = match self.touch(key, wanted).filter(|value| will_do(value)) {
                Some(value) => Ok(value),
                None => Box::pin(load()).await.map(|value| self.insert(key.clone(), wanted, value)),
            };
            // The map holds one reference and this call another, so nobody else is waiting.
            if Arc::strong_count(&lock) == 2 {
                self.loads.lock().pop(key);
            }
            value
        })
        .await
    }

    pub fn insert(&self, key: K, wanted: Instant, value: V) -> Arc<V> {
        let (bytes, value) = (value.bytes(), Arc::new(value));
        if !value.is_worth_keeping() {
            return value;
        }
        // Declared before the guard, so that they are freed after it is released.
        let mut evicted = Vec::new();
        let Entries { lru, bytes: total } = &mut *self.entries.lock();
        let wanted = lru.peek(&key).map_or(wanted, |old| old.wanted.max(wanted));
        let before = *total;
        *total += bytes;
        let mut old = lru.put(key, Entry { value: value.clone(), bytes, wanted });
        loop {
            *total -= old.as_ref().map_or(0, |old| old.bytes);
            evicted.extend(old);
            if *total <= self.budget {
                self.size.increment(*total as f64 - before as f64);
                return value;
            }
            old = lru.pop_lru().map(|(_, entry)| entry);
        }
    }

    /// Calls `visit` with every entry, under the cache's lock.
    pub fn for_each(&self, mut visit: impl FnMut(&K, &V)) {
        self.entries.lock().lru.iter().for_each(|(key, entry)| visit(key, &entry.value));
    }

    /// Returns the keys that were removed, each with the time at which it was last wanted.
    pub fn remove_if(&self, is_stale: impl Fn(&K, &V) -> bool) -> Vec<(K, Instant)> {
        self.remove(|key, entry| is_stale(key, &entry.value))
    }

    pub fn remove_idle(&self) {
        let now = Instant::now();
        self.remove(|_, entry| now - entry.wanted > IDLE_LIFE);
    }

    fn remove(&self, goes: impl Fn(&K, &Entry<V>) -> bool) -> Vec<(K, Instant)> {
        let removed: Vec<_> = {
            let Entries { lru, bytes } = &mut *self.entries.lock();
            let going = lru.iter().filter(|(key, entry)| goes(key, entry));
            let keys: Vec<_> = going.map(|(key, _)| key.clone()).collect();
            let removed: Vec<_> = keys.iter().filter_map(|key| lru.pop_entry(key)).collect();
            let freed = removed.iter().map(|(_, entry)| entry.bytes).sum::<usize>();
            *bytes -= freed;
            self.size.decrement(freed as f64);
            removed
        };
        removed.into_iter().map(|(key, entry)| (key, entry.wanted)).collect()
    }

    /// The cached value, however old.
    pub fn touch(&self, key: &K, wanted: Instant) -> Option<Arc<V>> {
        let mut entries = self.entries.lock();
        let entry = entries.lru.get_mut(key)?;
        entry.wanted = entry.wanted.max(wanted);
        Some(entry.value.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weigh for usize {
        fn bytes(&self) -> usize {
            *self
        }
    }

    #[test]
    fn a_value_is_freed_as_soon_as_it_is_replaced_evicted_or_removed() {
        let (cache, now) = (Recent::new("test", 10), Instant::now());
        let insert = |key, bytes: usize| Arc::downgrade(&cache.insert(key, now, bytes));
        let values = [insert("a", 4), insert("a", 5), insert("b", 5), insert("c", 1)];
        let alive = || values.each_ref().map(|value| value.strong_count() > 0);
        assert_eq!(alive(), [false, false, true, true]);
        assert_eq!(cache.remove_if(|key, _| *key == "b"), [("b", now)]);
        assert_eq!(alive(), [false, false, false, true]);
        assert_eq!(insert("larger than the budget", 11).strong_count(), 0);
    }

    #[test]
    fn only_a_reader_keeps_a_value_alive() {
        let (cache, now) = (Recent::new("test", 10), Instant::now());
        let long_ago = now - 2 * IDLE_LIFE;
        for key in ["read", "refreshed"] {
            cache.insert(key, long_ago, 1);
        }
        cache.find(&"read", now, |_| true);
        for key in ["read", "refreshed"] {
            cache.insert(key, long_ago, 2);
        }
        cache.remove_idle();
        assert_eq!(cache.remove_if(|_, _| true), [("read", now)]);
    }
}
