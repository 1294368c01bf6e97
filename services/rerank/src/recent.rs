//! A cache whose callers say how new a value must be, and share one load at a time for each key.

use std::{hash::Hash, sync::Arc, time::Duration};

use moka::{future::Cache, policy::EvictionPolicy};
use tokio::sync::Mutex;

/// Longer than a load takes, as a rule.
const TURN_LIFE: Duration = Duration::from_secs(2);

/// A signal's name, value and share of a tree's node.
pub(crate) const SIGNAL_BYTES: usize = 128;

pub(crate) trait Weigh {
    /// Roughly, its key included.
    fn bytes(&self) -> usize;
}

pub(crate) struct Recent<K, V> {
    values: Cache<K, Arc<V>>,
    /// Held during a key's load. One that is evicted early costs only a second load.
    turns: Cache<K, Arc<Mutex<()>>>,
}

impl<K, V> Recent<K, V>
where
    K: Clone + Eq + Hash + Send + Sync + 'static,
    V: Weigh + Send + Sync + 'static,
{
    pub fn new(budget_bytes: u64, life: Duration) -> Self {
        let values = Cache::builder()
            .max_capacity(budget_bytes)
            .weigher(|_, value: &Arc<V>| value.bytes().try_into().unwrap_or(u32::MAX))
            .eviction_policy(EvictionPolicy::lru())
            .time_to_live(life);
        let turns = Cache::builder().max_capacity(10_000).eviction_policy(EvictionPolicy::lru());
        Self { values: values.build(), turns: turns.time_to_idle(TURN_LIFE).build() }
    }

    /// `load` is a closure so that a hit never has to carry its large future around.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: &K,
        will_do: impl Fn(&V) -> bool,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.values.get(key).await.filter(|value| will_do(value)) {
            return Ok(value);
        }
        Box::pin(async move {
            let turn = self.turns.get_with_by_ref(key, async { Arc::default() }).await;
            let _turn = turn.lock().await;
            if let Some(value) = self.values.get(key).await.filter(|value| will_do(value)) {
                return Ok(value);
            }
            let value = Arc::new(Box::pin(load()).await?);
            self.values.insert(key.clone(), value.clone()).await;
            Ok(value)
        })
        .await
    }
}
