//! Adds the queued counts to their topics' rows, in sweeps over the queue.

mod likes;

use std::time::Duration;

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{Event, Time};
use upthread_store::{CountsPage, QueuedCounts};

use crate::{
    Dependencies,
    ingest::FollowUp,
    transaction::{self, MAX_TRANSACTION_ROWS},
};

/// Votes and posts in these topics wait for the transaction.
const TOPICS_PER_WRITE: usize = 25;

/// The more a sweep has found, the longer the next one waits, and the more counts share each row.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const PAUSE_PER_ROW: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A pause ends early once this process has queued nothing for so long.
const QUIET: Duration = Duration::from_secs(1);

const RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Merger {
    pub deps: Dependencies,
    pub follow_up: FollowUp,
}

struct Swept {
    rows: usize,
    /// All that came before this time is merged. `Time::END` if no topic had more than one write takes.
    reached: Time,
}

impl Merger {
    pub async fn run(self) {
        loop {
            // A task of its own, so that a panic costs one sweep.
            let merger = self.clone();
            let swept = AbortOnDropHandle::new(tokio::spawn(async move {
                merger.deps.store.database().unless_hung(merger.sweep()).await
            }));
            match swept.await.unwrap_or_else(|panic| Err(panic.into())) {
                Ok(Swept { reached: Time::END, rows }) => self.pause(rows).await,
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!(%error, "counts could not be merged, and stay queued");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    async fn pause(&self, rows: usize) {
        let mut left = LONGEST_PAUSE.min(SHORTEST_PAUSE + PAUSE_PER_ROW * rows.min(1000) as u32);
        while !left.is_zero() {
            sleep(left.min(QUIET)).await;
            left = if self.follow_up.take_has_counts() {
                left.saturating_sub(QUIET)
            } else {
                Duration::ZERO
            };
        }
    }

    /// Returns once all that was queued before the call has been merged.
    pub async fn catch_up(&self) -> Result<()> {
        let asked = now();
        while self.sweep().await?.reached < asked {}
        Ok(())
    }

    /// Each topic gets one write, so that the busiest can't keep the others waiting.
    async fn sweep(&self) -> Result<Swept> {
        let (store, mut after) = (&self.deps.store, None);
        let mut swept = Swept { rows: 0, reached: Time::END };
        loop {
            let CountsPage { rows, is_partial } =
                store.queued_counts(&after, TOPICS_PER_WRITE, MAX_TRANSACTION_ROWS).await?;
            let Some(last) = rows.last() else { return Ok(swept) };
            match self.merge(&rows).await {
                // Another process has merged some, so the page is read again.
                Ok(false) => continue,
                Ok(true) if is_partial => swept.reached = swept.reached.min(last.received),
                Ok(true) => {}
                Err(error) if error.is_poison() => self.merge_singly(&rows).await?,
                Err(error) => return Err(error),
            }
            (after, swept.rows) = (Some(last.topic.clone()), swept.rows + rows.len());
        }
    }

    /// One topic that can't be written must not hold up the others.
    async fn merge_singly(&self, rows: &[QueuedCounts]) -> Result<()> {
        for rows in rows.chunk_by(|a, b| a.topic == b.topic) {
            match self.merge(rows).await {
                Err(error) if error.is_poison() => {
                    tracing::error!(%error, topic = %rows[0].topic, "a topic's counts stay queued");
                }
                other => _ = other?,
            }
        }
        Ok(())
    }

    /// False, with nothing written, if another process got in first.
    async fn merge(&self, rows: &[QueuedCounts]) -> Result<bool> {
        let (deps, revision) = (&self.deps, self.deps.policy.current());
        let events = likes::events(deps, rows).await?;
        let events =
            Vec::from_iter(events.into_iter().map(|(id, kind)| Event::own(id, kind, now())));
        let mut transaction = deps.store.begin().await?;
        if !transaction.take_counts(rows).await? {
            return Ok(false);
        }
        // The events have no ids to remember.
        let written =
            transaction::write(deps, transaction, &revision.policy, &events, Duration::ZERO);
        self.follow_up.after(written.await?);
        Ok(true)
    }
}
