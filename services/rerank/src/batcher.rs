//! Merges the look-ups of concurrent requests into shared queries.

use std::{hash::Hash, sync::Arc, thread::available_parallelism};

use foldhash::HashMap;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use upthread_api::{Error, Result};
use upthread_store::Store;

const WAITING: usize = 8192;
const KEYS_PER_QUERY: usize = 2048;
const MOST_QUERIES_AT_ONCE: usize = 3;

type Query<K, V> =
    for<'a> fn(&'a Store, &'a [K]) -> BoxFuture<'a, upthread_db::Result<Vec<(K, V)>>>;

/// The rows of a whole query, which may hold other callers' too.
pub(crate) type Found<K, V> = Arc<HashMap<K, V>>;

type Ask<K, V> = (Vec<K>, oneshot::Sender<Result<Found<K, V>>>);

#[derive(Clone)]
pub(crate) struct Batcher<K, V>(flume::Sender<Ask<K, V>>);

impl<K, V> Batcher<K, V>
where
    K: Eq + Hash + Send + Sync + 'static,
    V: Send + Sync + 'static,
{
    /// Its tasks end when it is dropped.
    pub fn start(store: &Store, query: Query<K, V>) -> Self {
        let (asks, waiting) = flume::bounded(WAITING);
        // One for every two cores: fewer and larger queries cost less than many small ones.
        for _ in 0..available_parallelism()
            .map_or(1, |cores| (cores.get() / 2).clamp(1, MOST_QUERIES_AT_ONCE))
        {
            tokio::spawn(Self::answer(store.clone(), query, waiting.clone()));
        }
        Self(asks)
    }

    /// The answer comes from a query that begins after this call does, so it is fresh.
    pub async fn look_up(&self, keys: Vec<K>) -> Result<Found<K, V>> {
        let (reply, found) = oneshot::channel();
        self.0.try_send((keys, reply)).map_err(|error| match error {
            flume::TrySendError::Full(_) => Error::Overloaded("reads"),
            flume::TrySendError::Disconnected(_) => Error::Stopping,
        })?;
        found.await.map_err(|_| Error::Stopping)?
    }

    /// No timer: whatever came during the last query goes in this one.
    async fn answer(store: Store, query: Query<K, V>, waiting: flume::Receiver<Ask<K, V>>) {
        while let Ok((mut keys, reply)) = waiting.recv_async().await {
            let mut replies = vec![reply];
            while keys.len() < KEYS_PER_QUERY
                && let Ok((more, reply)) = waiting.try_recv()
            {
                keys.extend(more);
                replies.push(reply);
            }
            let found = query(&store, &keys).await.map_err(Error::from);
            let found = found.map(|rows| Arc::new(rows.into_iter().collect()));
            replies.into_iter().for_each(|reply| _ = reply.send(found.clone()));
        }
    }
}
