//! A dispatcher claims one lane's jobs from the queue in SQL, and fans them out to a pool of workers.

use std::{fmt::Display, sync::Arc, time::Duration};

use crate::{Job, Lane, Queue, Task};
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    time::{Instant, interval_at, sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How long a dead worker's job stays with it.
const LEASE: Duration = Duration::from_secs(6);
const RENEWAL: Duration = Duration::from_secs(2);

/// The delay doubles with each failure in a row.
const RETRY_DELAY: Duration = Duration::from_secs(2);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(60);

/// How soon a request from another process is noticed.
const POLL: Duration = Duration::from_millis(200);

/// The permit stands for an idle worker, so no job's lease runs down while it waits in the channel.
type Assignment = (Job, OwnedSemaphorePermit);

pub struct Pool {
    pub queue: Queue,
    pub lane: Lane,
    pub workers: usize,
    /// Spares a request from this process the wait for the next poll.
    pub requested: Arc<Notify>,
}

impl Pool {
    /// Once `stop` is cancelled, the workers finish the jobs that they hold, and end.
    pub fn start<F, E>(
        self,
        run: impl Fn(Task) -> F + Clone + Send + Sync + 'static,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Display + Send + 'static,
    {
        let (assign, assigned) = flume::bounded::<Assignment>(self.workers);
        for _ in 0..self.workers {
            let (queue, assigned, run) = (self.queue.clone(), assigned.clone(), run.clone());
            tasks.spawn(async move {
                while let Ok((job, _worker)) = assigned.recv_async().await {
                    let outcome = match job.task() {
                        Some(task) => under_lease(&queue, &job, run(task)).await,
                        None => Err("this version of Upthread knows no such task".to_owned()),
                    };
                    settle(&queue, &job, outcome).await;
                }
            });
        }
        tasks.spawn(stop.clone().run_until_cancelled_owned(self.dispatch(assign)));
    }

    async fn dispatch(self, assign: flume::Sender<Assignment>) {
        let idle = Arc::new(Semaphore::new(self.workers));
        while let Ok(worker) = idle.clone().acquire_owned().await {
            match self.queue.claim(self.lane, LEASE).await {
                Ok(Some(job)) => _ = assign.send_async((job, worker)).await,
                Ok(None) => _ = timeout(POLL, self.requested.notified()).await,
                Err(error) => {
                    tracing::warn!(%error, lane = self.lane.name(), "could not read the job queue");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }
}

async fn under_lease<E: Display + Send + 'static>(
    queue: &Queue,
    job: &Job,
    work: impl Future<Output = Result<(), E>> + Send + 'static,
) -> Result<(), String> {
    // A task of its own, so that a panic costs this job and not the worker.
    let mut work = tokio::spawn(work);
    let mut renewals = interval_at(Instant::now() + RENEWAL, RENEWAL);
    loop {
        tokio::select! {
            result = &mut work => return result.map_err(|e| e.to_string())?.map_err(|e| e.to_string()),
            // If this fails, a second worker may do the same job, which is wasteful but safe.
            _ = renewals.tick() => drop(queue.renew(job, LEASE).await),
        }
    }
}

async fn settle(queue: &Queue, job: &Job, outcome: Result<(), String>) {
    let settled = match outcome {
        Ok(()) => queue.finish(job).await,
        Err(error) => {
            let doubled = RETRY_DELAY.saturating_mul(2_u32.saturating_pow(job.failures));
            let delay = doubled.min(LONGEST_RETRY_DELAY);
            tracing::warn!(error, task = ?job.name, ?delay, "a job failed, and will be tried again");
            metrics::counter!("upthread_job_failures_total", "lane" => job.lane.name())
                .increment(1);
            queue.postpone(job, delay).await
        }
    };
    if let Err(error) = settled {
        tracing::warn!(%error, "a job returns to the queue when its lease ends");
    }
}
