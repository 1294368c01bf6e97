//! A dispatcher claims jobs from the queue in SQL, and fans them out to the workers.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    time::{Instant, interval_at, sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_scoring::{Indexer, Result};
use upthread_store::{Job, Store};

/// How long a dead worker's job stays with it.
const LEASE: Duration = Duration::from_secs(6);
const RENEWAL: Duration = Duration::from_secs(2);

const RETRY_DELAY: Duration = Duration::from_secs(2);

/// How soon a request from another role is noticed.
const POLL: Duration = Duration::from_millis(200);

/// The permit stands for an idle worker, so no job's lease runs down while it waits in the channel.
type Assignment = (Job, OwnedSemaphorePermit);

pub(crate) fn start(
    indexer: &Indexer,
    workers: usize,
    requested: Arc<Notify>,
    tasks: &TaskTracker,
    stop: &CancellationToken,
) {
    let (assign, assigned) = flume::bounded(workers);
    let dispatcher = dispatch(indexer.store.clone(), workers, assign, requested);
    tasks.spawn(stop.clone().run_until_cancelled_owned(dispatcher));
    for _ in 0..workers {
        tasks.spawn(work(indexer.clone(), assigned.clone()));
    }
}

async fn dispatch(
    store: Store,
    workers: usize,
    assign: flume::Sender<Assignment>,
    requested: Arc<Notify>,
) {
    let idle = Arc::new(Semaphore::new(workers));
    while let Ok(worker) = idle.clone().acquire_owned().await {
        match store.claim_resort(LEASE).await {
            Ok(Some(job)) => _ = assign.send_async((job, worker)).await,
            Ok(None) => _ = timeout(POLL, requested.notified()).await,
            Err(error) => {
                tracing::warn!(%error, "could not read the resort queue");
                sleep(RETRY_DELAY).await;
            }
        }
    }
}

async fn work(indexer: Indexer, assigned: flume::Receiver<Assignment>) {
    while let Ok((job, _worker)) = assigned.recv_async().await {
        let settled = match resort_under_lease(&indexer, &job).await {
            Ok(()) => indexer.store.finish_resort(&job).await,
            Err(error) => {
                tracing::warn!(%error, topic = ?job.topic.as_str(), "a resort failed, and will be tried again");
                indexer.store.postpone_resort(&job, RETRY_DELAY).await
            }
        };
        if let Err(error) = settled {
            tracing::warn!(%error, "a resort job returns to the queue when its lease ends");
        }
    }
}

async fn resort_under_lease(indexer: &Indexer, job: &Job) -> Result<()> {
    // A task of its own, so that a panic costs this job and not the worker.
    let (own, topic) = (indexer.clone(), job.topic.clone());
    let mut resort = tokio::spawn(async move { own.resort(&topic).await });
    let mut renewals = interval_at(Instant::now() + RENEWAL, RENEWAL);
    loop {
        tokio::select! {
            result = &mut resort => return result?,
            // If this fails, a second worker may do the same job, which is wasteful but safe.
            _ = renewals.tick() => drop(indexer.store.renew_resort(job, LEASE).await),
        }
    }
}
