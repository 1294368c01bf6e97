//! Keeps the badges for places equal to the tops of finished periods. Every process runs this, and
//! each claims a few periods at a time.

mod periods;

use std::time::{Duration, Instant};

use periods::Contest;
use tokio::time::sleep;
use tonic::{Request, Status};
use upthread_api::Result;
use upthread_boards::{PeriodClaim, Places};
use upthread_db::now;
use upthread_domain::{RevisionId, UserId, board::PeriodLabel};
use upthread_policy::boards::Boards;
use upthread_proto::v1::{self, board_service_server::BoardService};

use crate::BoardKeeper;

const POLL: Duration = Duration::from_secs(1);
/// With no badge for a place, all that can turn up is the periods of one that was removed.
const IDLE_POLL: Duration = Duration::from_secs(60);
const RETRY_DELAY: Duration = Duration::from_secs(10);
const PERIODS_PER_ROUND: u32 = 10;
/// A list shows the boards' work within this long.
const LIST_DELAY: Duration = Duration::from_secs(1);
/// Periods are added again this often, since a promotion may have lost them.
const PLAN_LIFE: Duration = Duration::from_secs(10 * 60);

/// The policy's revision, and each badge's finished periods, when periods were last added.
type Planned = (RevisionId, Vec<Vec<PeriodLabel>>);

impl BoardKeeper {
    /// It never returns.
    pub(crate) async fn give_places(self) {
        let (mut planned, mut planned_at) = (Planned::default(), now());
        let mut idle_until = Instant::now();
        loop {
            sleep(POLL).await;
            let revision = self.policy.current();
            let Some(boards) = revision.policy.boards() else { continue };
            let contests =
                boards.badges.places().filter_map(|(name, _)| Contest::named(boards, name));
            let plan = (revision.id, Vec::from_iter(contests.map(|one| one.progress(now()))));
            let must_plan = plan != planned || now() - planned_at >= PLAN_LIFE;
            if !must_plan && Instant::now() < idle_until {
                continue;
            }
            let round = async {
                if must_plan {
                    self.plan_places(boards).await?;
                    planned_at = now();
                }
                self.compare_places(boards, revision.id).await
            };
            match self.store.database().unless_hung(round).await {
                Ok(was_busy) => {
                    let is_idle = !was_busy && plan.1.is_empty();
                    idle_until = Instant::now() + if is_idle { IDLE_POLL } else { Duration::ZERO };
                    planned = plan;
                }
                Err(error) => {
                    tracing::warn!(%error, "could not give the badges for places");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    async fn plan_places(&self, boards: &Boards) -> Result<()> {
        let (store, version) = (&self.store, boards.badges.place_version);
        store.adopt_place_version(version).await?;
        for badge in &boards.badges.all {
            let Some(contest) = Contest::named(boards, &badge.name) else { continue };
            let first = store.first_badge_period(&badge.name).await?;
            let periods = Vec::from_iter(contest.periods(first, now()));
            store.add_badge_periods(&badge.name, &periods, version).await?;
        }
        Ok(())
    }

    /// Returns whether any period was due.
    async fn compare_places(&self, boards: &Boards, revision: RevisionId) -> Result<bool> {
        let store = &self.store;
        let claims = store.claim_badge_periods(PERIODS_PER_ROUND).await?;
        if claims.is_empty() {
            return Ok(false);
        }
        self.await_boards().await?;
        let mut changed = Vec::new();
        for claim in claims {
            match self.top(boards, &claim).await {
                Ok(top) if top == Some(store.places_in(&claim).await?) => {
                    store.save_places(&claim, top.as_ref()).await?
                }
                Ok(top) => changed.push((claim, top)),
                Err(status) => {
                    let (badge, period, error) = (&claim.badge, &*claim.period, status.message());
                    tracing::warn!(badge, period, error, "could not read the list for a badge");
                    store.put_off_badge_period(&claim, RETRY_DELAY).await?;
                }
            }
        }

        // An import may be half way, so a change must still hold at a second look.
        if !changed.is_empty() {
            self.await_boards().await?;
        }
        for (claim, top) in changed {
            let holds = self.top(boards, &claim).await.is_ok_and(|again| again == top);
            match holds && self.policy.current().id == revision {
                true => store.save_places(&claim, top.as_ref()).await?,
                false => store.put_off_badge_period(&claim, POLL).await?,
            }
        }
        Ok(true)
    }

    /// Waits until lists show all that has arrived so far.
    async fn await_boards(&self) -> Result<()> {
        while self.store.is_rescanning().await? {
            sleep(POLL).await;
        }
        let start = Instant::now();
        while self.store.board_backlog().await?.lag > start.elapsed() {
            sleep(POLL).await;
        }
        sleep(LIST_DELAY).await;
        Ok(())
    }

    /// `None` if the policy does not give that badge in that period.
    async fn top(&self, boards: &Boards, claim: &PeriodClaim) -> Result<Option<Places>, Status> {
        let contest = Contest::named(boards, &claim.badge);
        let Some(contest) = contest.filter(|contest| contest.covers(&claim.period, now())) else {
            return Ok(None);
        };
        let request = v1::ListEntriesRequest {
            board: contest.place.board.to_string(),
            period: claim.period.to_string(),
            page_size: contest.place.top as i32,
            ..Default::default()
        };
        let page = self.list_entries(Request::new(request)).await?.into_inner();
        if page.degraded.iter().any(|part| part == "store") {
            return Err(Status::unavailable("the list may be out of date"));
        }
        // Losing the fewest points wins nothing.
        let winners = page.entries.iter().filter(|entry| entry.score > 0.0);
        let place =
            |entry: &v1::BoardEntry| Some((UserId::new(&entry.member_id).ok()?, entry.rank as u32));
        Ok(Some(winners.filter_map(place).collect()))
    }
}
