//! Merges concurrent calls into shared transactions, and passes each commit on to be rescored.

mod rescorer;
mod spacing;
mod writer;

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::available_parallelism,
    time::{Duration, Instant},
};

use flume::TrySendError;
use rescorer::Rescorer;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_api::{Error, Result};
use upthread_db::now;
use upthread_domain::{
    Event, TopicId,
    event::{About, Kind, Outcome},
    experiment::bucket_id,
};
use upthread_jobs::Lane;
use upthread_proto::MAX_REQUEST_BYTES;
use writer::{Call, Writer};

use crate::{
    Dependencies,
    transaction::{MAX_TRANSACTION_ROWS, Written},
};

const WAITING_CALLS: usize = 4096;
const WAITING_BYTES: usize = 8 * MAX_REQUEST_BYTES;

/// About what an event takes in memory beyond its encoded size, and each id or signal in it.
const EVENT_BYTES: usize = 256;
const ENTRY_BYTES: usize = 48;

/// A transaction keeps one of PostgreSQL's cores busy at most.
const MOST_WRITERS: usize = 4;

/// A smaller call is not worth dividing among the writers.
const DIVIDED_FROM: usize = 100;

/// Small calls all go to the first writer, and so share its transactions, until this many wait there.
const CROWDED_FROM: usize = 256;

#[derive(Clone)]
pub(crate) struct Ingest {
    /// Each topic has its usual writer, so that they seldom wait for each other's locks.
    writers: Arc<[flume::Sender<Call>]>,
    hasher: RandomState,
    room: Arc<Semaphore>,
    pub follow_up: FollowUp,
}

/// Starts the work that a commit calls for.
#[derive(Clone)]
pub(crate) struct FollowUp {
    rescorer: Rescorer,
    requested: [Arc<Notify>; Lane::ALL.len()],
    has_counts: Arc<AtomicBool>,
}

impl FollowUp {
    pub fn after(&self, Written { outcomes, commits, lanes, has_counts }: Written) -> Vec<Outcome> {
        self.has_counts.fetch_or(has_counts, Relaxed);
        self.rescorer.offer(commits);
        lanes.into_iter().for_each(|lane| self.requested(lane).notify_one());
        outcomes
    }

    /// Whether any counts have been queued since the last call.
    pub fn take_has_counts(&self) -> bool {
        self.has_counts.swap(false, Relaxed)
    }

    /// Wakes the lane's dispatcher when a transaction has queued a job there.
    pub fn requested(&self, lane: Lane) -> &Arc<Notify> {
        &self.requested[lane as usize - 1]
    }
}

/// One call's share of the memory for events that are waiting.
pub(crate) type Room = Arc<OwnedSemaphorePermit>;

impl Ingest {
    pub fn start(
        deps: &Dependencies,
        event_id_memory: Duration,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let rescorer = Rescorer::start(deps.indexer.clone(), tasks);
        let follow_up =
            FollowUp { rescorer, requested: Default::default(), has_counts: Arc::default() };
        let cores = available_parallelism().map_or(1, usize::from);
        let count =
            if deps.store.database().writes_in_parallel() { cores.min(MOST_WRITERS) } else { 1 };
        let writer = Writer { deps: deps.clone(), event_id_memory, follow_up: follow_up.clone() };
        let start = |_| {
            let (calls, waiting) = flume::bounded(WAITING_CALLS);
            tasks.spawn(writer.clone().run(waiting, stop.clone()));
            calls
        };
        let room = Arc::new(Semaphore::new(WAITING_BYTES));
        Self {
            writers: (0..count).map(start).collect(),
            hasher: RandomState::new(),
            room,
            follow_up,
        }
    }

    /// Writes events that Upthread itself makes.
    pub async fn apply(&self, events: impl IntoIterator<Item = (TopicId, Kind)>) -> Result<()> {
        let now = now();
        let event = |(topic, kind)| Event::own(topic, kind, now);
        let events: Vec<_> = events.into_iter().map(event).collect();
        let room = self.reserve(events.len(), 0, 0)?;
        self.write(events, room).await.map(drop)
    }

    /// Refuses at once if too much is waiting. `entries` counts the events' ids and signals.
    pub fn reserve(&self, events: usize, entries: usize, encoded_bytes: usize) -> Result<Room> {
        let bytes = encoded_bytes + events * EVENT_BYTES + entries * ENTRY_BYTES;
        let room = self.room.clone().try_acquire_many_owned(bytes.min(WAITING_BYTES) as u32);
        room.map(Arc::new).map_err(|_| overloaded())
    }

    /// Returns once the events are on disk, with an outcome for each.
    pub async fn write(&self, events: Vec<Event>, room: Room) -> Result<Vec<Outcome>> {
        let (received, mut outcomes) = (Instant::now(), Vec::with_capacity(events.len()));
        let (mut part, mut rows) = (Vec::new(), 0);
        for event in events {
            // One part after another, so that a failure never leaves a later event without an earlier.
            if rows + event.rows() > MAX_TRANSACTION_ROWS {
                outcomes.extend(self.write_part(std::mem::take(&mut part), &room).await?);
                rows = 0;
            }
            rows += event.rows();
            part.push(event);
        }
        outcomes.extend(self.write_part(part, &room).await?);
        metrics::histogram!("upthread_ingest_lag_seconds").record(received.elapsed());
        Ok(outcomes)
    }

    async fn write_part(&self, events: Vec<Event>, room: &Room) -> Result<Vec<Outcome>> {
        let mut outcomes = vec![Outcome::Applied; events.len()];
        let mut replies = Vec::new();
        for (writer, (places, events)) in self.writers.iter().zip(self.divide(events)) {
            if !events.is_empty() {
                let (reply, answer) = oneshot::channel();
                writer.try_send(Call { events, reply, room: room.clone() }).map_err(|error| {
                    match error {
                        TrySendError::Full(_) => overloaded(),
                        TrySendError::Disconnected(_) => Error::Stopping,
                    }
                })?;
                replies.push((places, answer));
            }
        }
        for (places, answer) in replies {
            let answers = answer.await.map_err(|_| Error::Stopping)??;
            places.into_iter().zip(answers).for_each(|(place, outcome)| outcomes[place] = outcome);
        }
        Ok(outcomes)
    }

    /// Each writer's events, and their places in the call.
    fn divide(&self, events: Vec<Event>) -> Vec<(Vec<usize>, Vec<Event>)> {
        let usual_writer = |event: &Event| {
            let subject = match &event.about {
                About::Topic(topic, _) => topic.as_str(),
                About::User(user, _) => user.as_str(),
                About::Exposure(exposure) => exposure.topic.as_str(),
                About::View(view) => view.topic.as_str(),
                About::HotList { user, .. } => bucket_id(event.visitor.as_ref(), user.as_ref()),
            };
            self.hasher.hash_one(subject) as usize % self.writers.len()
        };
        // Events bear on another topic's only through a user or a repeated id.
        let mut ids = HashSet::new();
        let mut stands_alone = |event: &Event| {
            !matches!(event.about, About::User(..))
                && event.id.clone().is_none_or(|id| ids.insert(id))
        };
        let is_divided = events.len() >= DIVIDED_FROM && events.iter().all(&mut stands_alone);
        let has_room = self.writers.first().is_some_and(|first| first.len() < CROWDED_FROM);
        let whole = match events.first() {
            _ if events.len() < DIVIDED_FROM && has_room => Some(0),
            first => first.filter(|_| !is_divided).map(usual_writer),
        };

        let mut shares = vec![(Vec::new(), Vec::new()); self.writers.len()];
        for (place, event) in events.into_iter().enumerate() {
            let (places, events) = &mut shares[whole.unwrap_or_else(|| usual_writer(&event))];
            places.push(place);
            events.push(event);
        }
        shares
    }
}

fn overloaded() -> Error {
    Error::Overloaded("events")
}
