//! Works users' weeks out afresh from their actions, and with them their earnings and their entries
//! in every list that those weeks touch.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use upthread_api::Result;
use upthread_domain::{
    Time, UserId,
    board::{BoardId, MemberKind, PeriodLabel},
    calendar::Unit,
};
use upthread_policy::boards::{Board, Ranks};

use super::Step;
use crate::{
    Action, BoardTask, BoardTaskKind, Earnings, Line, ListKey, Running, Scope, Total, Week,
    ledger::{Earning, Ledger, Part, Settled},
};

pub(super) const ABNORMAL_DAYS: &str = "upthread_abnormal_days_total";

pub(super) const ACTIONS_REREAD: &str = "upthread_board_actions_reread_total";

const WEEKS_PER_STEP: u32 = 1000;

/// Weeks with no more actions than this are read together.
const FEW_ACTIONS: u32 = 50;

/// After this long on the weeks that have many, a step takes on no more of them.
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
        if weeks.is_empty() {
            return Ok(());
        }
        let pending = self.store.pending_postings(self.held).await?;
        let mut scopes_by_week = HashMap::new();
        weeks.iter().for_each(|(.., week)| {
            _ = scopes_by_week.entry(&week.label).or_insert_with(|| Scope::all_of(week, boards))
        });

        // The next step reads the weeks that are left again, so this one works at least as long as it read.
        let (mut accounts, mut time_left) =
            (BTreeMap::<_, Account>::new(), STEP_TIME.max(start.elapsed()));
        for ((due, user, week), actions) in weeks.iter().zip(few) {
            let has_many = actions.is_none();
            if has_many && time_left.is_zero() {
                self.has_more = true;
                continue;
            }
            let (scopes, account, began) =
                (&scopes_by_week[&week.label], accounts.entry(*user).or_default(), Instant::now());
            let known = actions.map(|actions| pending.sift(user, actions));
            let settled =
                self.sum_week(Ledger { boards, user, week }, known, scopes, account).await?;
            metrics::counter!(ACTIONS_REREAD).increment(settled.count as u64);
            if has_many {
                time_left = time_left.saturating_sub(began.elapsed());
            }
            if settled.count > HEAVY {
                let until = Instant::now() + began.elapsed() * REST_PER_EFFORT;
                resting.0.insert(due.task.clone(), until);
            }
            for Scope { board, period, .. } in scopes {
                if self.is_open(board, period, due.at) {
                    account.open.insert((&board.name, &period.label), board);
                }
            }
            self.finish(due);
            if settled.is_unsure {
                self.ask(due.task.clone());
            }
        }
        self.save_accounts(accounts).await
    }

    /// Adds a user's week to their account.
    async fn sum_week(
        &self,
        ledger: Ledger<'_>,
        known: Option<Part>,
        scopes: &[Scope<'_>],
        account: &mut Account<'_>,
    ) -> Result<Settled> {
        let (user, label) = (ledger.user.clone(), ledger.week.label.clone());
        let (first, totals, running) = (Time::END, Vec::new(), None);
        let mut week = Week { user, label, first, abnormal_days: 0, totals, running };
        let mut running = Running::new(self.boards);
        let add = |action: &Action, line: Line<'_>| {
            week.first = week.first.min(action.at);
            let earning = Earning::of(action, &line);
            running.record(&earning, line.points, self.boards);
            for scope in scopes.iter().filter(|_| line.points != 0.0) {
                for list in scope.lists(&earning) {
                    let sum = match scope.is_within_a_week() {
                        true => account.totals.entry(list).or_default(),
                        false => week.total_mut(&list),
                    };
                    sum.add(Total { score: line.points, at: action.at }, scope.board.half_life);
                }
            }
        };
        let settled = ledger.posted_lines(self.store, known, add).await?;
        running.exchanges.clone_from(&settled.exchanges);
        week.abnormal_days = running.abnormal_days(self.boards);
        account.weeks.push(Week { running: Some(running), ..week });
        Ok(settled)
    }

    async fn save_accounts(&mut self, accounts: BTreeMap<&UserId, Account<'_>>) -> Result<()> {
        let users = Vec::from_iter(accounts.keys().copied());
        let mut known_earnings = self.store.earnings(&users).await?;
        let mut known_weeks = HashMap::<_, BTreeMap<_, _>>::new();
        for week in self.store.weeks(&users).await? {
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

        let mut reviewed = Vec::new();
        for (user, Account { weeks, open, mut totals }) in accounts {
            let mut all = known_weeks.remove(user).unwrap_or_default();
            self.save_weeks(weeks, &mut all);
            let mut earnings = Earnings::default();
            let sums = all.values().filter_map(|week| week.running.as_ref());
            sums.for_each(|week| earnings.replace(&Earnings::default(), &week.earnings()));
            let known = known_earnings.remove(user);
            // Until all their weeks are worked out, the sum is too low to take a badge away by.
            if !all.is_empty() && all.values().all(|week| week.running.is_some()) {
                self.award_badges(user, &known.clone().unwrap_or_default(), &earnings);
                reviewed.push((user.clone(), earnings.clone()));
            }
            if !all.is_empty() && known.as_ref() != Some(&earnings) {
                self.work.earnings.push((user.clone(), earnings));
            }
            let board_of = |list: &ListKey| open.get(&(&list.board, &list.period)).copied();
            for (list, total) in all.values().flat_map(|week| &week.totals) {
                if let Some(board) = board_of(list) {
                    totals.entry(list.clone()).or_default().add(*total, board.half_life);
                }
            }
            let mut old = known_entries.remove(user.as_str()).unwrap_or_default();
            old.retain(|entry| board_of(&entry.list).is_some());
            totals.retain(|list, _| board_of(list).is_some());
            let new = totals.into_iter().map(|(list, total)| (list, Some(total)));
            self.replace_entries(MemberKind::Users, user.as_str(), old, new.collect());
        }
        self.review_badges(&reviewed).await
    }

    fn save_weeks(&mut self, weeks: Vec<Week>, all: &mut BTreeMap<PeriodLabel, Week>) {
        let first_of = |all: &BTreeMap<_, Week>| all.values().map(|week| week.first).min();
        for week in weeks {
            let (old, first) = (all.get(&week.label), first_of(all));
            if old.map_or(week.first == Time::END, |old| *old == week) {
                continue;
            }
            report_abnormal_days(&week, old.map_or(0, |old| old.abnormal_days));
            all.insert(week.label.clone(), week.clone());
            if first.is_some() && first != first_of(all) {
                self.touch_newcomer(&week.user);
            }
            self.work.weeks.push(week);
        }
    }

    /// The user's first action may have moved, and with it the day when they stop being new.
    pub fn touch_newcomer(&mut self, user: &UserId) {
        let is_for_newcomers =
            |board: &Board| matches!(board.ranks, Ranks::Users { newcomer_for: Some(_), .. });
        if self.boards.all.iter().any(is_for_newcomers) {
            self.touch(MemberKind::Users, user.as_str());
        }
    }
}

/// `known` is how many of the week's days have been reported already.
pub(super) fn report_abnormal_days(week: &Week, known: u32) {
    if let Some(more @ 1..) = week.abnormal_days.checked_sub(known) {
        metrics::counter!(ABNORMAL_DAYS).increment(more.into());
        tracing::warn!(user = week.user.as_str(), week = &*week.label, "abnormal growth in points");
    }
}
