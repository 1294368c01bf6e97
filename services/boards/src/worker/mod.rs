//! Keeps the boards' tables equal to the facts, in rounds of small steps.
//!
//! Each step reads what waits for it, works its rows out afresh, and commits them with the chores
//! that follow from them. So a step that is cut short, or done twice, leaves nothing wrong.

mod crowds;
mod deeds;
mod facts;
mod feed;
mod scans;
mod scores;
mod step;
mod views;
mod weeks;

use std::time::Duration;

use step::Step;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use upthread_domain::board::{Chore, Cursor, Scan};
use upthread_policy::boards::Boards;
use upthread_scoring::{Indexer, Result};
use upthread_store::{Holder, boards::State};
use weeks::Resting;

use crate::now;

const POLL: Duration = Duration::from_millis(150);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_millis(1200);

/// By then every process has the policy that turned boards on, and notes its events.
const POLICY_SPREAD: Duration = Duration::from_secs(1);

/// While events are waiting, scans go on only once in so many rounds.
const ROUNDS_PER_SCAN: u64 = 5;

#[derive(Clone, Copy)]
enum Stage {
    Feed,
    Views,
    Scans,
    Crowds,
    Weeks,
    Scores,
}

struct Worker {
    indexer: Indexer,
    holder: Holder,
    resting: Resting,
    rounds: u64,
    is_behind: bool,
}

pub(crate) async fn run(indexer: Indexer) {
    // An alert can see the first one only as a rise from 0.
    metrics::counter!(weeks::ABNORMAL_DAYS).increment(0);
    loop {
        let worker = Worker {
            indexer: indexer.clone(),
            holder: Holder::random(),
            resting: Resting::default(),
            rounds: 0,
            is_behind: false,
        };
        let Err(error) = AbortOnDropHandle::new(tokio::spawn(worker.run())).await;
        tracing::error!(%error, "the boards' work was cut short");
        sleep(RETRY_DELAY).await;
    }
}

impl Worker {
    async fn run(mut self) -> std::convert::Infallible {
        loop {
            let store = self.indexer.store.clone();
            match store.unless_hung(self.round()).await {
                Ok(true) => {}
                Ok(false) => sleep(POLL).await,
                Err(error) => {
                    tracing::warn!(%error, "could not bring the boards up to date");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    /// Returns whether more is waiting.
    async fn round(&mut self) -> Result<bool> {
        let (revision, store, holder) =
            (self.indexer.policy.current(), self.indexer.store.clone(), self.holder);
        let Some(boards) = revision.policy.boards() else { return Ok(false) };
        let known = store.board_state().await?;
        let is_settled = known.revision == revision.number
            && known.scoring_version != 0
            && !store.has_board_work().await?;
        if is_settled || known.revision > revision.number {
            return Ok(false);
        }
        let Some(mut state) = store
            .lease_boards(holder, LEASE)
            .await?
            .filter(|state| state.revision <= revision.number)
        else {
            return Ok(false);
        };
        let renewing = store.clone();
        let _renewal = AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                sleep(LEASE / 3).await;
                _ = renewing.lease_boards(holder, LEASE).await;
            }
        }));
        Ok(self.adopt(revision.number, boards, &mut state).await?
            && self.take_steps(boards, &mut state).await?)
    }

    /// Starts over if the policy scores differently, or events may have been missed. False if
    /// another process got in first.
    async fn adopt(&self, revision: u32, boards: &Boards, state: &mut State) -> Result<bool> {
        if state.revision == revision && state.scoring_version != 0 {
            return Ok(true);
        }
        // Boards may have been off in a revision that no worker saw.
        let may_have_missed = state.scoring_version == 0 || state.revision + 1 < revision;
        let mut step = Step::new(&self.indexer, boards, state);
        if may_have_missed || step.state.scoring_version != boards.scoring_version {
            let due = if may_have_missed { now() + POLICY_SPREAD } else { now() };
            step.work.done.push(Chore::Scan(Scan::Everything));
            step.work.chores.insert(Chore::Scan(Scan::Everything), (due, Cursor::default()));
        }
        (step.state.revision, step.state.scoring_version) = (revision, boards.scoring_version);
        step.commit().await
    }

    async fn take_steps(&mut self, boards: &Boards, state: &mut State) -> Result<bool> {
        self.rounds += 1;
        let may_scan =
            !std::mem::take(&mut self.is_behind) || self.rounds.is_multiple_of(ROUNDS_PER_SCAN);
        let mut has_more = !may_scan;
        for stage in
            [Stage::Feed, Stage::Views, Stage::Scans, Stage::Crowds, Stage::Weeks, Stage::Scores]
        {
            let mut step = Step::new(&self.indexer, boards, state);
            match stage {
                Stage::Feed => step.read_feed().await?,
                Stage::Views => step.count_views().await?,
                Stage::Scans if may_scan => step.scan().await?,
                Stage::Scans => {}
                Stage::Crowds => step.judge_crowds().await?,
                Stage::Weeks => step.settle_weeks(&mut self.resting).await?,
                Stage::Scores => step.score_topics().await?,
            }
            has_more |= step.has_more;
            self.is_behind |= step.has_more && !matches!(stage, Stage::Scans);
            if !step.is_empty() && !step.commit().await? {
                return Ok(false);
            }
        }
        Ok(has_more)
    }
}
