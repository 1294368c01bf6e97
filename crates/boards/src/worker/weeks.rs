//! Works users' weeks out again, and with them their entries in every list that those weeks touch.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    Time, UserId,
    board::{BoardId, Channel, MemberKind, PeriodLabel},
    calendar::{Period, Schedule, Unit},
};
use upthread_policy::boards::{Board, Boards};

use super::Step;
use crate::{Action, BoardTask, BoardTaskKind, Line, ListKey, Scope, Total, Week, ledger::Ledger};

pub(super) const ABNORMAL_DAYS: &str = "upthread_abnormal_days_total";

const WEEKS_PER_STEP: u32 = 1000;

/// Weeks with no more actions than this are read together.
const FEW_ACTIONS: u32 = 50;

/// After this long, a step takes on no more of the weeks that have many.
const STEP_TIME: Duration = Duration::from_millis(300);

/// After a week with more actions than this is summed, it waits a multiple of the time taken.
const HEAVY: usize = 5000;
const REST_PER_EFFORT: u32 = 4;

/// Until when each heavy week is left alone, so that a viral comment can't keep the rest waiting.
#[derive(Default)]
pub(super) struct Resting(HashMap<BoardTask, Instant>);

/// The weeks and totals that a step has worked out for one user.
#[derive(Default)]
struct Account<'a> {
    weeks: Vec<Week>,
    /// The boards and periods to bring up to date.
    open: BTreeMap<(&'a BoardId, &'a PeriodLabel), &'a Board>,
    totals: BTreeMap<ListKey, Total>,
}

impl Step<'_> {
    pub async fn settle_weeks(&mut self, resting: &mut Resting) -> Result<()> {
        let (boards, start) = (self.boards, Instant::now());
        resting.0.retain(|_, until| *until > start);
        let mut due = self.claim(BoardTaskKind::Week, WEEKS_PER_STEP).await?;
        due.retain(|due| !resting.0.contains_key(&due.task));
        let weeks = Vec::from_iter(due.iter().filter_map(|due| match &due.task {
            BoardTask::Week(key) => Some((due, &key.user, Unit::Week.parse(&key.week)?)),
            _ => None,
        }));
        let ranges: Vec<_> =
            weeks.iter().map(|(_, user, week)| (*user, boards.calendar.times(week))).collect();
        let few = self.store.few_actions_of(&ranges, FEW_ACTIONS).await?;
        let mut scopes_by_week = HashMap::new();
        weeks.iter().for_each(|(.., week)| {
            _ = scopes_by_week.entry(&week.label).or_insert_with(|| scopes(boards, week))
        });

        let (mut accounts, mut has_done_many) = (BTreeMap::<_, Account>::new(), false);
        for ((due, user, week), actions) in weeks.iter().zip(few) {
            if actions.is_none()
                && std::mem::replace(&mut has_done_many, true)
                && start.elapsed() > STEP_TIME
            {
                self.has_more = true;
                continue;
            }
            let (scopes, account, began) =
                (&scopes_by_week[&week.label], accounts.entry(*user).or_default(), Instant::now());
            if self.sum_week(Ledger { boards, user, week }, actions, scopes, account).await? > HEAVY
            {
                let until = Instant::now() + began.elapsed() * REST_PER_EFFORT;
                resting.0.insert(due.task.clone(), until);
            }
            for Scope { board, period, .. } in scopes {
                if self.is_open(board, period, due.at) {
                    account.open.insert((&board.name, &period.label), board);
                }
            }
            self.finish(due);
        }
        self.save_accounts(accounts).await
    }

    /// Adds a user's week to their account, and returns its number of actions.
    async fn sum_week(
        &self,
        ledger: Ledger<'_>,
        actions: Option<Vec<Action>>,
        scopes: &[Scope<'_>],
        account: &mut Account<'_>,
    ) -> Result<usize> {
        let (mut sums, mut days, mut first) =
            (BTreeMap::<_, Total>::new(), HashMap::<_, f64>::new(), Time::END);
        let add = |action: &Action, line: Line<'_>| {
            first = first.min(action.at);
            // A banned user's spam shows on no board, and calls for no alert.
            if !action.actor_banned {
                let day = self.boards.calendar.local(action.at).date();
                *days.entry(day).or_default() += line.before_caps;
            }
            let total = Total { score: line.points, at: action.at };
            let counts = |scope: &Scope| line.points != 0.0 && scope.counts(line.rule, action.at);
            for (at, scope) in scopes.iter().enumerate().filter(|(_, scope)| counts(scope)) {
                let own = (!action.channel.is_empty()).then(|| action.channel.clone());
                for channel in [Channel::default()].into_iter().chain(own) {
                    sums.entry((at, channel)).or_default().add(total, scope.board.half_life);
                }
            }
        };
        let count = ledger.settle(self.store, actions, add).await?;

        let most = self.boards.fair_play.abnormal_daily_points.unwrap_or(f64::INFINITY);
        let abnormal_days = days.values().filter(|points| **points > most).count() as u32;
        let (user, label) = (ledger.user.clone(), ledger.week.label.clone());
        let mut week = Week { user, label, first, abnormal_days, totals: Vec::new() };
        for ((at, channel), total) in sums {
            let scope = &scopes[at];
            let list = ListKey::new(scope.board, &scope.period, channel);
            if scope.is_within_a_week() {
                account.totals.extend([(list, total)])
            } else {
                week.totals.push((list, total))
            }
        }
        account.weeks.push(week);
        Ok(count)
    }

    async fn save_accounts(&mut self, accounts: BTreeMap<&UserId, Account<'_>>) -> Result<()> {
        let mut known_weeks = HashMap::<_, BTreeMap<_, _>>::new();
        for week in self.store.weeks(&Vec::from_iter(accounts.keys().copied())).await? {
            known_weeks.entry(week.user.clone()).or_default().insert(week.label.clone(), week);
        }
        // Whoever has no week has no entry either.
        let known = accounts.iter().filter(|(user, _)| known_weeks.contains_key(user));
        let wanted: BTreeSet<_> = known
            .flat_map(|(user, account)| {
                account.open.keys().map(|(_, period)| (user.as_str(), Some(*period)))
            })
            .collect();
        let mut known_entries = HashMap::<_, Vec<_>>::new();
        for entry in self.store.entries(MemberKind::Users, &Vec::from_iter(wanted)).await? {
            known_entries.entry(entry.member.clone()).or_default().push(entry);
        }

        for (user, Account { weeks, open, mut totals }) in accounts {
            let mut all = known_weeks.remove(user).unwrap_or_default();
            self.save_weeks(weeks, &mut all);
            let board_of = |list: &ListKey| open.get(&(&list.board, &list.period)).copied();
            for (list, total) in all.values().flat_map(|week| &week.totals) {
                if let Some(board) = board_of(list) {
                    totals.entry(list.clone()).or_default().add(*total, board.half_life);
                }
            }
            let mut old = known_entries.remove(user.as_str()).unwrap_or_default();
            old.retain(|entry| board_of(&entry.list).is_some());
            totals.retain(|list, total| board_of(list).is_some() && total.score != 0.0);
            let new = totals.into_iter().map(|(list, total)| (list, Some(total)));
            self.replace_entries(MemberKind::Users, user.as_str(), old, new.collect());
        }
        Ok(())
    }

    fn save_weeks(&mut self, weeks: Vec<Week>, all: &mut BTreeMap<PeriodLabel, Week>) {
        let first_of = |all: &BTreeMap<_, Week>| all.values().map(|week| week.first).min();
        for week in weeks {
            let (old, first) = (all.get(&week.label), first_of(all));
            if old.map_or(week.first == Time::END, |old| *old == week) {
                continue;
            }
            if let Some(more @ 1..) =
                week.abnormal_days.checked_sub(old.map_or(0, |old| old.abnormal_days))
            {
                metrics::counter!(ABNORMAL_DAYS).increment(more.into());
                let (user, week) = (week.user.as_str(), &*week.label);
                tracing::warn!(user, week, "abnormal growth in points");
            }
            all.insert(week.label.clone(), week.clone());
            // They may no longer be a newcomer.
            if first.is_some() && first != first_of(all) {
                self.work.touched.insert((MemberKind::Users, week.user.to_string()));
            }
            self.work.weeks.push(week);
        }
    }
}

/// The periods that one week may add to.
fn scopes<'a>(boards: &'a Boards, week: &Period) -> Vec<Scope<'a>> {
    let leaderboards = boards.all.iter().filter(|board| board.of() == MemberKind::Users);
    let of_board = |board: &'a Board| {
        let periods = match &board.schedule {
            // Every season, since an edit of the policy may have moved one off this week.
            Schedule::Seasons(seasons) => seasons.clone(),
            other => other.overlapping(week, &boards.calendar, now()),
        };
        periods.into_iter().map(move |period| Scope::new(board, period, &boards.calendar))
    };
    leaderboards.flat_map(of_board).collect()
}
