//! A cache whose callers say how new a value must be, and share one load at a time for each key.

use std::{hash::Hash, sync::Arc, time::Duration};

use metrics::Counter;
use moka::{future::Cache, policy::EvictionPolicy};
use tokio::sync::Mutex;

/// A value is of no use a second later, unless the database goes out of reach.
pub(crate) const IDLE_LIFE: Duration = Duration::from_secs(10 * 60);

/// Longer than a load takes, as a rule.
const TURN_LIFE: Duration = Duration::from_secs(2);

/// A signal's name, value and share of a tree's node.
pub(crate) const SIGNAL_BYTES: usize = 128;

pub(crate) trait Weigh {
    /// Roughly, its key included.
    fn bytes(&self) -> usize;

    fn is_worth_keeping(&self) -> bool {
        true
    }
}

pub(crate) struct Recent<K, V> {
    values: Cache<K, Arc<V>>,
    /// Held during a key's load. One that is evicted early costs only a second load.
    turns: Cache<K, Arc<Mutex<()>>>,
    hits: Counter,
    misses: Counter,
}

impl<K, V> Recent<K, V>
where
    K: Clone + Eq + Hash + Send + Sync + 'static,
    V: Weigh + Send + Sync + 'static,
{
    /// `name` is for the metrics.
    pub fn new(name: &'static str, budget_bytes: u64) -> Self {
        let values = Cache::builder()
            .max_capacity(budget_bytes)
            .weigher(|_, value: &Arc<V>| value.bytes().try_into().unwrap_or(u32::MAX))
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(IDLE_LIFE);
        let turns = Cache::builder().max_capacity(10_000).eviction_policy(EvictionPolicy::lru());
        let [hits, misses] = ["hit", "miss"].map(|outcome| metrics::counter!("upthread_cache_requests_total", "cache" => name, "outcome" => outcome));
        Self { values: values.build(), turns: turns.time_to_idle(TURN_LIFE).build(), hits, misses }
    }

    /// Whatever is kept, however old.
    pub async fn kept(&self, key: &K) -> Option<Arc<V>> {
        self.values.get(key).await
    }

    /// `load` is a closure so that a hit never has to carry its large future around.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: &K,
        will_do: impl Fn(&V) -> bool,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.values.get(key).await.filter(|value| will_do(value)) {
            self.hits.increment(1);
            return Ok(value);
        }
        self.misses.increment(1);
        Box::pin(async move {
            let turn = self.turns.get_with_by_ref(key, async { Arc::default() }).await;
            let _turn = turn.lock().await;
            if let Some(value) = self.values.get(key).await.filter(|value| will_do(value)) {
                return Ok(value);
            }
            let value = Arc::new(Box::pin(load()).await?);
            if value.is_worth_keeping() {
                self.values.insert(key.clone(), value.clone()).await;
            }
            Ok(value)
        })
        .await
    }
}
