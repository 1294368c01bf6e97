//! Takes the calls that are waiting into one transaction, and answers each.

use std::{ops::Range, sync::Arc, time::Duration};

use tokio::{sync::oneshot, time::Instant};
use tokio_util::sync::CancellationToken;
use upthread_api::Result;
use upthread_domain::{
    Event,
    event::{About, Outcome},
};
use upthread_proto::MAX_REQUEST_BYTES;

use super::{FollowUp, Room, spacing::Spacing};
use crate::{
    Dependencies,
    transaction::{self, MAX_TRANSACTION_ROWS},
};

/// With so many events, a transaction is worth its cost.
const SMALL_TRANSACTION: usize = 100;

pub(super) struct Call {
    pub events: Vec<Event>,
    pub reply: oneshot::Sender<Result<Vec<Outcome>>>,
    /// The whole call's, of which this may be a part.
    pub room: Room,
}

impl Call {
    fn rows(&self) -> usize {
        self.events.iter().map(Event::rows).sum()
    }
}

#[derive(Clone)]
pub(super) struct Writer {
    pub deps: Dependencies,
    pub event_id_memory: Duration,
    pub follow_up: FollowUp,
}

impl Writer {
    pub async fn run(self, waiting: flume::Receiver<Call>, stop: CancellationToken) {
        let mut spacing = Spacing::new();
        loop {
            let first = tokio::select! {
                biased;
                Ok(call) = waiting.recv_async() => call,
                () = stop.cancelled() => return,
            };
            if first.events.len() + waiting.len() < SMALL_TRANSACTION {
                spacing.wait(|| waiting.len()).await;
            }
            let (mut events, mut rows, mut bytes) =
                (first.events.len(), first.rows(), first.room.num_permits());
            let mut calls = vec![first];
            while rows < MAX_TRANSACTION_ROWS
                && bytes < MAX_REQUEST_BYTES
                && let Ok(call) = waiting.try_recv()
            {
                events += call.events.len();
                rows += call.rows();
                bytes += call.room.num_permits();
                calls.push(call);
            }
            let (began, had_company) = (Instant::now(), calls.len() > 1);
            self.write(calls).await;
            // A lone caller who waits for each answer would only be slowed.
            let is_stream = events < SMALL_TRANSACTION && (had_company || !waiting.is_empty());
            spacing.after(is_stream.then_some(began));
        }
    }

    async fn write(&self, mut calls: Vec<Call>) {
        // Their callers' deadlines have passed, and they will try again if they still care.
        calls.retain(|call| !call.reply.is_closed());
        let shares: Vec<_> = calls
            .iter()
            .scan(0, |end, call| Some(std::mem::replace(end, *end + call.events.len())..*end))
            .collect();
        let events: Arc<Vec<_>> =
            Arc::new(calls.iter_mut().flat_map(|call| std::mem::take(&mut call.events)).collect());
        if events.is_empty() {
            return;
        }

        let together = self.transact(&events, 0..events.len()).await;
        let has_company = calls.len() > 1;
        for (call, share) in calls.into_iter().zip(shares) {
            let outcomes = match &together {
                Ok(outcomes) => Ok(outcomes.get(share).unwrap_or_default().to_vec()),
                // One topic that can't be written must not fail those that came with it.
                Err(error) if error.is_poison() && has_company => {
                    self.transact(&events, share).await
                }
                Err(error) => Err(error.clone()),
            };
            _ = call.reply.send(outcomes);
        }
    }

    async fn transact(
        &self,
        events: &Arc<Vec<Event>>,
        share: Range<usize>,
    ) -> Result<Vec<Outcome>> {
        let (deps, revision) = (self.deps.clone(), self.deps.policy.current());
        let (events, memory) = (events.clone(), self.event_id_memory);
        // A task of its own, so that a panic costs these calls and not the writer.
        let written = tokio::spawn(async move {
            let events = events.get(share).unwrap_or_default();
            let write = async {
                let transaction = deps.store.begin().await?;
                transaction::write(&deps, transaction, &revision.policy, events, memory).await
            };
            deps.store
                .database()
                .unless_hung(write)
                .await
                .inspect(|written| count(events, &written.outcomes))
        });
        let written = written.await.unwrap_or_else(|panic| Err(panic.into()));
        let written =
            written.inspect_err(|error| tracing::error!(%error, "events were not acknowledged"))?;
        Ok(self.follow_up.after(written))
    }
}

/// Here and not in the call, whose caller may give up on a write that is committed all the same.
fn count(events: &[Event], outcomes: &[Outcome]) {
    for (event, outcome) in events.iter().zip(outcomes) {
        if *outcome == Outcome::Superseded {
            metrics::counter!("upthread_superseded_events_total").increment(1);
        } else if let (About::Exposure(exposure), Outcome::Applied) = (&event.about, outcome) {
            metrics::counter!("upthread_exposures_total", "strategy" => exposure.strategy.to_string())
                .increment(1);
        }
    }
}
