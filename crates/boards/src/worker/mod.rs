//! Keeps the boards' tables equal to the facts, in rounds of small steps.
//!
//! Each worker holds some of the partitions. A step reads what waits for them, works their rows out,
//! and commits those with the work that follows, unless a fence shows that another commit has come
//! first. So a step that is cut short, or done twice, leaves nothing wrong.
//!
//! A step that fails is followed by one of a single row, and then by ever larger ones. So a bad row
//! soon fails alone, and is set aside.

mod actions;
mod badges;
mod changes;
mod days;
mod facts;
mod origin_groups;
mod postings;
mod scans;
mod scores;
mod step;
mod views;
mod weeks;

use std::{
    collections::HashSet,
    mem::take,
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use step::Step;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use upthread_api::{Error, Result};
use upthread_db::{Holder, now};
use upthread_domain::{Time, calendar::Unit};
use upthread_policy::{LivePolicy, boards::Boards};
use upthread_scoring::Scorer;
use weeks::Resting;

use crate::{
    BoardStore, BoardTask, BoardTaskId, BoardTaskKind, Cursor, Partitions, Scan, State, WorkQueue,
};

const POLL: Duration = Duration::from_millis(150);

/// The more a round has found, the longer the next one waits, and the more work shares its statements.
/// The longest wait leaves a lease time to be renewed.
const PAUSE_PER_ACTION: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(750);

/// Views are counts, and may wait longer. A topic's then share the writes of its activity and scores.
const PAUSE_PER_VIEWED_TOPIC: Duration = Duration::from_millis(25);
const LONGEST_VIEW_PAUSE: Duration = Duration::from_secs(5);

const RETRY_DELAY: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_millis(1200);

/// By then every process has the policy that turned boards on, and records its changes.
const POLICY_SPREAD: Duration = Duration::from_secs(1);

/// While events are waiting, scans go on only once in so many rounds.
const ROUNDS_PER_SCAN: u64 = 5;

/// Waiting events, or the rest of a scan, would soon outdate any week that is worked out again. So
/// meanwhile, after each such step, the next waits this many times as long as it took.
const REST_PER_WEEK_STEP: u32 = 4;

/// How often to look for work that was set aside, or put off by a wrong clock.
const WAKE_INTERVAL: Duration = Duration::from_secs(1);

/// No step takes this many rows.
const NO_LIMIT: u32 = 1 << 13;

const WEEKS: WorkQueue = WorkQueue::Tasks(BoardTaskKind::Week);
const SCANS: WorkQueue = WorkQueue::Tasks(BoardTaskKind::Scan);

/// A round has a step for each, in this order.
const QUEUES: [WorkQueue; 8] = [
    WorkQueue::Inbox,
    WorkQueue::Log,
    WorkQueue::Views,
    SCANS,
    WorkQueue::Tasks(BoardTaskKind::OriginGroup),
    WEEKS,
    WorkQueue::Tasks(BoardTaskKind::Day),
    WorkQueue::Tasks(BoardTaskKind::Score),
];

struct Worker {
    store: BoardStore,
    policy: LivePolicy,
    scorer: Scorer,
    holder: Holder,
    /// When to renew the lease, if there is work by then.
    next_renewal: Instant,
    held: Partitions,
    resting: Resting,
    rounds: u64,
    is_behind: bool,
    /// The most rows for each queue's next step.
    limits: [u32; QUEUES.len()],
    next_wake: Instant,
    /// What the work since the last pause has added to the next, and likewise for views.
    pause: Duration,
    view_pause: Duration,
    next_views: Instant,
    next_weeks: Instant,
}

enum Outcome {
    Done {
        has_more: bool,
    },
    /// Another process committed first.
    Overtaken,
    /// The rows at hand are the cause, and not an outage.
    Poisoned(String),
    Failed(Error),
}

/// Keeps this process's share of the boards. It never returns.
pub async fn run_worker(store: BoardStore, policy: LivePolicy, scorer: Scorer) {
    // An alert can see the first one only as a rise from 0.
    for name in [weeks::ABNORMAL_DAYS, weeks::ACTIONS_REREAD, scans::ROWS_SCANNED] {
        metrics::counter!(name).increment(0);
    }
    loop {
        let worker = Worker {
            store: store.clone(),
            policy: policy.clone(),
            scorer: scorer.clone(),
            holder: Holder::random(),
            next_renewal: Instant::now(),
            held: Partitions::ALL,
            resting: Resting::default(),
            rounds: 0,
            is_behind: false,
            limits: [NO_LIMIT; QUEUES.len()],
            next_wake: Instant::now(),
            pause: Duration::ZERO,
            view_pause: Duration::ZERO,
            next_views: Instant::now(),
            next_weeks: Instant::now(),
        };
        let Err(error) = AbortOnDropHandle::new(tokio::spawn(worker.run())).await;
        tracing::error!(%error, "the boards' work was cut short");
        sleep(RETRY_DELAY).await;
    }
}

impl Worker {
    async fn run(mut self) -> std::convert::Infallible {
        loop {
            let store = self.store.clone();
            match store.database().unless_hung(self.round()).await {
                Ok(true) => {}
                Ok(false) => sleep(take(&mut self.pause).clamp(POLL, LONGEST_PAUSE)).await,
                Err(error) => {
                    tracing::warn!(%error, "could not bring the boards up to date");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    /// Returns whether more is waiting.
    async fn round(&mut self) -> Result<bool> {
        let (revision, store, holder) = (self.policy.current(), self.store.clone(), self.holder);
        let Some(boards) = revision.policy.boards() else { return Ok(false) };
        let known = store.board_state().await?;
        let mut must_wake = false;
        if self.next_wake <= Instant::now() {
            self.next_wake = Instant::now() + WAKE_INTERVAL;
            must_wake = store.has_board_work_to_wake(planned(boards)).await?;
        }
        let is_adopted = (known.revision, known.versions) == (revision.id.number, boards.versions);
        let may_work = match is_adopted {
            true => must_wake || store.has_board_work().await?,
            // This process's policy may be out of date, or one that a promotion has lost.
            false => store.facts.latest_revision().await? == revision.id,
        };
        if !may_work {
            return Ok(false);
        }
        if self.next_renewal <= Instant::now() {
            store.lease_boards(holder, LEASE).await?;
            self.next_renewal = Instant::now() + LEASE / 3;
        }
        self.held = store.share_of(holder).await?;
        metrics::gauge!("upthread_board_partitions").set(self.held.count());
        if self.held.count() == 0 {
            return Ok(false);
        }
        let mut state = known;
        let renewing = store.clone();
        let _renewal = AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                sleep(LEASE / 3).await;
                _ = renewing.lease_boards(holder, LEASE).await;
            }
        }));
        if must_wake {
            store.wake_board_work(planned(boards)).await?;
        }
        Ok((is_adopted || self.adopt(revision.id.number, boards, &mut state).await?)
            && self.take_steps(boards, &mut state).await?)
    }

    /// Scans what the policy's edits concern, or everything if events may have been missed. False if
    /// another process got in first.
    async fn adopt(&self, revision: u32, boards: &Boards, state: &mut State) -> Result<bool> {
        let (old, new) = (state.versions, boards.versions);
        let scans = match old.actions == new.actions {
            false => vec![(Scan::Everything, true)],
            true => vec![
                (Scan::RecentComments, old.words != new.words),
                (Scan::Weeks, old.weeks != new.weeks),
                (Scan::Topics, old.topics != new.topics),
            ],
        };
        let due = if old.actions == 0 { now() + POLICY_SPREAD } else { now() };
        let mut step = Step::new((&self.store, &self.scorer), boards, state, self.held, NO_LIMIT);
        // It stops every other step, and so may queue another partition's task.
        step.work.interrupts = true;
        for (scan, _) in scans.into_iter().filter(|(_, is_needed)| *is_needed) {
            let task = BoardTask::Scan(scan);
            step.work.done.push(BoardTaskId::of(&task));
            step.work.tasks.insert(task, (due, Cursor::default()));
        }
        (step.state.revision, step.state.versions) = (revision, new);
        step.commit().await
    }

    async fn take_steps(&mut self, boards: &Boards, state: &mut State) -> Result<bool> {
        self.rounds += 1;
        let may_scan = !take(&mut self.is_behind) || self.rounds.is_multiple_of(ROUNDS_PER_SCAN);
        let (mut has_more, mut failure) = (!may_scan, None);
        let mut more_is_coming = false;
        for (at, queue) in QUEUES.into_iter().enumerate() {
            let began = Instant::now();
            let is_due = match queue {
                SCANS => may_scan,
                WEEKS => !more_is_coming || self.next_weeks <= began,
                WorkQueue::Views => self.next_views <= began,
                _ => true,
            };
            if !is_due {
                continue;
            }
            let limit = std::mem::replace(&mut self.limits[at], 1);
            let mut outcome = self.step(queue, boards, state, limit, false).await;
            // One bad fact must not stop a scan or a cursor. The inbox can tell which is the cause.
            if [SCANS, WorkQueue::Log].contains(&queue)
                && limit == 1
                && matches!(outcome, Outcome::Poisoned(_))
            {
                outcome = self.step(queue, boards, state, limit, true).await;
            }
            match outcome {
                Outcome::Done { has_more: more } => {
                    self.limits[at] = (limit * 2).min(NO_LIMIT);
                    self.is_behind |= more && queue != SCANS;
                    has_more |= more;
                    let now = Instant::now();
                    match queue {
                        WorkQueue::Inbox | WorkQueue::Log | SCANS => more_is_coming |= more,
                        WEEKS => self.next_weeks = now + (now - began) * REST_PER_WEEK_STEP,
                        WorkQueue::Views if !more => {
                            self.next_views =
                                now + take(&mut self.view_pause).min(LONGEST_VIEW_PAUSE);
                        }
                        _ => {}
                    }
                }
                Outcome::Overtaken => {
                    self.limits[at] = limit;
                    return Ok(false);
                }
                Outcome::Poisoned(_) if limit > 1 => has_more = true,
                Outcome::Poisoned(error) => {
                    tracing::error!(error, ?queue, "setting aside board work that fails");
                    has_more |= self.store.set_aside(self.held, queue).await?;
                    // That has raised the fences.
                    *state = self.store.board_state().await?;
                    if state.versions != boards.versions {
                        return Ok(true);
                    }
                }
                // Only this queue's statements may be failing, so the others still get their turn.
                Outcome::Failed(error) => failure = Some(error),
            }
        }
        match failure {
            Some(error) if !has_more => Err(error),
            Some(error) => {
                tracing::warn!(%error, "a step of the boards' work failed");
                Ok(true)
            }
            None => Ok(has_more),
        }
    }

    async fn step(
        &mut self,
        queue: WorkQueue,
        boards: &Boards,
        state: &mut State,
        limit: u32,
        defers: bool,
    ) -> Outcome {
        // A step that fails must leave the state as it was.
        let mut draft = state.clone();
        let work = async {
            let mut step =
                Step::new((&self.store, &self.scorer), boards, &mut draft, self.held, limit);
            step.defers = defers;
            match queue {
                WorkQueue::Inbox => step.read_inbox().await?,
                WorkQueue::Log => step.follow_log().await?,
                WorkQueue::Tasks(BoardTaskKind::Day) => step.tend_days().await?,
                WorkQueue::Views => step.count_views().await?,
                WorkQueue::Tasks(BoardTaskKind::Scan) => step.scan().await?,
                WorkQueue::Tasks(BoardTaskKind::OriginGroup) => step.judge_origin_groups().await?,
                WorkQueue::Tasks(BoardTaskKind::Week) => {
                    step.settle_weeks(&mut self.resting).await?
                }
                WorkQueue::Tasks(BoardTaskKind::Score) => step.score_topics().await?,
            }
            let has_more = step.has_more || (limit < NO_LIMIT && !step.is_empty());
            let viewed =
                HashSet::<_>::from_iter(step.work.counted.iter().map(|one| &one.view.topic));
            self.view_pause += PAUSE_PER_VIEWED_TOPIC * viewed.len() as u32;
            self.pause += PAUSE_PER_ACTION * step.work.actions.len() as u32;
            let is_saved = step.is_empty() || step.commit().await?;
            Ok::<_, Error>(if is_saved { Outcome::Done { has_more } } else { Outcome::Overtaken })
        };
        match AssertUnwindSafe(work).catch_unwind().await {
            Ok(Ok(outcome)) => {
                *state = draft;
                outcome
            }
            Ok(Err(error)) if error.is_poison() => Outcome::Poisoned(error.to_string()),
            Ok(Err(error)) => Outcome::Failed(error),
            Err(_) => Outcome::Poisoned("it panicked".into()),
        }
    }
}

/// How far tasks are ever put off: a rescan for a moment, and a window's scores to the next hour.
fn planned(boards: &Boards) -> [Time; 2] {
    let (calendar, now) = (&boards.calendar, now());
    let soon = now + POLICY_SPREAD;
    [soon, calendar.times(&calendar.period(Unit::Hour, now)).end.max(soon)]
}
