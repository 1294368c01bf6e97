//! Rescores what was committed, apart from the writers, so that a slow index never holds up an
//! acknowledgement.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::task::TaskTracker;
use upthread_indexer::{Commit, Indexer};

/// Past this, commits are passed over, and their indexes later catch up from SQL.
const WAITING_ROWS: usize = 50_000;

/// Between rounds, so that a stream of votes costs few. No reader waits for it.
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(super) struct Rescorer {
    commits: flume::Sender<(Vec<Commit>, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl Rescorer {
    /// It ends once every clone is dropped.
    pub fn start(indexer: Indexer, tasks: &TaskTracker) -> Self {
        let (commits, waiting) = flume::bounded(WAITING_ROWS);
        tasks.spawn(async move {
            while let Ok(first) = waiting.recv_async().await {
                let (all, _room): (Vec<Vec<_>>, Vec<_>) =
                    [first].into_iter().chain(waiting.drain()).unzip();
                indexer.rescore(all.into_iter().flatten()).await;
                tokio::time::sleep(PAUSE).await;
            }
        });
        Self { commits, room: Arc::new(Semaphore::new(WAITING_ROWS)) }
    }

    pub fn offer(&self, commits: Vec<Commit>) {
        let rows = commits.iter().map(Commit::rows).sum::<usize>().min(WAITING_ROWS);
        if rows > 0
            && let Ok(room) = self.room.clone().try_acquire_many_owned(rows as u32)
        {
            _ = self.commits.try_send((commits, room));
        }
    }
}
