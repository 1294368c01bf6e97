//! Merges concurrent calls into shared transactions, and passes each commit on to be rescored.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_domain::{
    Event, TopicId,
    event::{About, Kind},
};
use upthread_proto::{MAX_PUBLISH_EVENTS, MAX_REQUEST_BYTES};
use upthread_scoring::{Commit, Error, Indexer, Result};
use upthread_store::Lane;

use crate::transaction::{self, Outcome, Written};

const WAITING_CALLS: usize = 4096;
const WAITING_BYTES: usize = 8 * MAX_REQUEST_BYTES;

/// About what an event takes in memory beyond its encoded size.
const EVENT_BYTES: usize = 256;

/// Past this many transactions, rescoring skips some and later catches up from SQL.
const WAITING_COMMITS: usize = 64;

/// Between rounds of rescoring, so that a stream of votes costs few. No reader waits for it.
const RESCORE_PAUSE: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(crate) struct Ingest {
    calls: flume::Sender<Call>,
    room: Arc<Semaphore>,
    pub requested: Requested,
}

/// Notified when a transaction has queued a job.
#[derive(Clone, Default)]
pub(crate) struct Requested {
    pub fan_out: Arc<Notify>,
    pub models: Arc<Notify>,
}

struct Call {
    events: Vec<Event>,
    reply: oneshot::Sender<Result<Vec<Outcome>>>,
    room: OwnedSemaphorePermit,
}

impl Ingest {
    pub fn start(
        indexer: &Indexer,
        event_id_memory: Duration,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let (calls, waiting) = flume::bounded(WAITING_CALLS);
        let (commits, committed) = flume::bounded(WAITING_COMMITS);
        let requested = Requested::default();
        let writer = Writer {
            indexer: indexer.clone(),
            event_id_memory,
            commits,
            requested: requested.clone(),
        };
        tasks.spawn(writer.run(waiting, stop.clone()));
        tasks.spawn(rescore(indexer.clone(), committed));

        Self { calls, room: Arc::new(Semaphore::new(WAITING_BYTES)), requested }
    }

    /// Writes events that Upthread itself makes.
    pub async fn apply(&self, events: impl IntoIterator<Item = (TopicId, Kind)>) -> Result<()> {
        let time = SystemTime::now().into();
        let event = |(topic, kind)| Event { id: None, time, about: About::Topic(topic, kind) };
        let events = events.into_iter().map(event).collect();
        self.write(events, 0).await.map(drop)
    }

    /// Returns once the events are on disk, with an outcome for each.
    pub async fn write(&self, events: Vec<Event>, encoded_bytes: usize) -> Result<Vec<Outcome>> {
        if events.is_empty() {
            return Ok(Vec::new());
        }
        let overloaded = || Error::Overloaded("events");
        let bytes = (encoded_bytes + events.len() * EVENT_BYTES) as u32;
        let room = self.room.clone().try_acquire_many_owned(bytes).map_err(|_| overloaded())?;
        let (reply, outcomes) = oneshot::channel();
        self.calls.try_send(Call { events, reply, room }).map_err(|_| overloaded())?;
        outcomes.await.map_err(|_| overloaded())?
    }
}

struct Writer {
    indexer: Indexer,
    requested: Requested,
    event_id_memory: Duration,
    commits: flume::Sender<Vec<Commit>>,
}

impl Writer {
    async fn run(self, waiting: flume::Receiver<Call>, stop: CancellationToken) {
        loop {
            let first = tokio::select! {
                biased;
                Ok(call) = waiting.recv_async() => call,
                () = stop.cancelled() => return,
            };
            // No timer: whatever came during the last transaction goes in this one.
            let (mut events, mut bytes) = (first.events.len(), first.room.num_permits());
            let mut calls = vec![first];
            while events < MAX_PUBLISH_EVENTS
                && bytes < MAX_REQUEST_BYTES
                && let Ok(call) = waiting.try_recv()
            {
                events += call.events.len();
                bytes += call.room.num_permits();
                calls.push(call);
            }
            self.write(calls).await;
        }
    }

    async fn write(&self, mut calls: Vec<Call>) {
        let counts: Vec<_> = calls.iter().map(|call| call.events.len()).collect();
        let events: Vec<_> = calls.iter_mut().flat_map(|call| call.events.drain(..)).collect();
        let (store, revision) = (self.indexer.store.clone(), self.indexer.policy.current());
        let memory = self.event_id_memory;
        // A task of its own, so that a panic costs these calls and not the writer.
        let written = tokio::spawn(async move {
            transaction::write(&store, &revision.policy, &events, memory).await
        });

        let mut outcomes = match written.await.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(Written { outcomes, commits, lanes }) => {
                _ = self.commits.try_send(commits);
                let Requested { fan_out, models } = &self.requested;
                lanes.into_iter().for_each(|lane| {
                    if lane == Lane::Models { models } else { fan_out }.notify_one()
                });
                Ok(outcomes.into_iter())
            }
            Err(error) => {
                tracing::error!(%error, calls = calls.len(), "events were not acknowledged");
                Err(error)
            }
        };
        for (call, count) in calls.into_iter().zip(counts) {
            let own = outcomes.as_mut().map(|all| all.take(count).collect());
            _ = call.reply.send(own.map_err(|error| error.clone()));
        }
    }
}

/// Apart from the writer, so that a slow index never holds up an acknowledgement.
async fn rescore(indexer: Indexer, committed: flume::Receiver<Vec<Commit>>) {
    while let Ok(mut commits) = committed.recv_async().await {
        commits.extend(committed.drain().flatten());
        indexer.rescore(commits).await;
        tokio::time::sleep(RESCORE_PAUSE).await;
    }
}
