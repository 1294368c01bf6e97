//! Adds postings to users' running totals and entries. It reads none of their other actions, so it
//! costs the same however busy they have been.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use upthread_api::Result;
use upthread_domain::{
    Time, UserId,
    board::MemberKind,
    calendar::{Period, Unit},
};
use upthread_policy::boards::Board;

use super::{Step, weeks::report_abnormal_days};
use crate::{
    BoardTask, Change, Earnings, Effect, Entry, ListKey, Partition, Posting, Running, Scope, Share,
    Total, Week, WeekKey, ledger::is_mutual,
};

/// The postings for one user's week, in order of time.
struct Batch {
    key: WeekKey,
    period: Period,
    effects: Vec<(Time, Effect)>,
    stored: Option<Week>,
}

/// What a step adds to one user.
#[derive(Default)]
struct Gains<'a> {
    /// Each week's earnings, before and after.
    weeks: Vec<[Earnings; 2]>,
    lists: BTreeMap<ListKey, (Total, &'a Board)>,
    has_new_first: bool,
}

impl<'a> Step<'a> {
    /// Applies the postings that the step has `received`, and applies or sends those that it has made.
    pub async fn settle_postings(&mut self, mut received: Vec<Posting>) -> Result<()> {
        let is_held = |one: &Posting| self.held.contains(Partition::of(one.user.as_str()));
        let mut made = std::mem::take(&mut self.postings);
        // They may skip the inbox only if they pass none that wait there.
        if made.iter().any(is_held)
            && !self.store.has_postings_beyond(self.held, &self.work.received).await?
        {
            received.extend(made.extract_if(.., |one| is_held(one)));
        }
        self.work.sent.extend(made.into_iter().map(Change::Posting));

        let erased = received.iter().filter(|one| one.effect == Effect::Erase);
        self.work.erased.extend(erased.map(|one| one.user.clone()));
        received.retain(|one| !self.work.erased.contains(&one.user));
        let batches = self.load_batches(received).await?;
        let new_rings = self.with_new_partners(&batches).await?;

        let (mut scopes, mut gains) = (HashMap::new(), BTreeMap::<_, Gains>::new());
        for (at, batch) in batches.iter().enumerate() {
            let scopes = scopes
                .entry(&batch.key.week)
                .or_insert_with(|| Scope::all_of(&batch.period, self.boards));
            let gains = gains.entry(&batch.key.user).or_default();
            if new_rings.contains(&at) || self.add_to_week(batch, scopes, gains).is_none() {
                self.ask(BoardTask::Week(batch.key.clone()));
            }
        }
        gains.retain(|_, gains| !gains.weeks.is_empty());
        self.add_to_earnings(&gains).await?;
        self.add_to_entries(gains).await
    }

    /// Leaves out the weeks that have no line and get none, such as those of most who only like.
    async fn load_batches(&self, postings: Vec<Posting>) -> Result<Vec<Batch>> {
        let mut batches = BTreeMap::new();
        for Posting { user, at, effect } in postings {
            let period = self.boards.calendar.period(Unit::Week, at);
            let key = WeekKey { user, week: period.label.clone() };
            let new = Batch { key: key.clone(), period, effects: Vec::new(), stored: None };
            batches.entry(key).or_insert(new).effects.push((at, effect));
        }
        for week in self.store.named_weeks(&Vec::from_iter(batches.keys())).await? {
            let key = WeekKey { user: week.user.clone(), week: week.label.clone() };
            batches.entry(key).and_modify(|batch| batch.stored = Some(week));
        }
        let mut batches = Vec::from_iter(batches.into_values());
        batches.retain_mut(|Batch { effects, stored, .. }| {
            effects.sort_by_key(|(at, _)| *at);
            let matters = |(_, effect): &(_, Effect)| {
                !matches!(effect, Effect::Add(share) | Effect::Remove(share) if share.line.is_none())
            };
            stored.is_some() || effects.iter().any(matters)
        });
        Ok(batches)
    }

    /// The places of the batches in which a like may have made two users mutual.
    async fn with_new_partners(&self, batches: &[Batch]) -> Result<BTreeSet<usize>> {
        let Some(ring) = self.boards.fair_play.ring else { return Ok(BTreeSet::new()) };
        // The step's own likes may not be saved yet. To count one twice only costs a week's work.
        let mut added = BTreeMap::<(usize, &UserId), [u32; 2]>::new();
        for (at, Batch { effects, stored, .. }) in batches.iter().enumerate() {
            let running = stored.as_ref().and_then(|week| week.running.as_ref());
            for (_, effect) in effects {
                if let Effect::Add(Share { like: Some(like), .. }) = effect
                    && let Some(other) = &like.other
                    && running.is_none_or(|running| !running.follows(other))
                {
                    added.entry((at, other)).or_default()[usize::from(like.is_received)] += 1;
                }
            }
        }
        let times =
            Vec::from_iter(batches.iter().map(|one| self.boards.calendar.times(&one.period)));
        let pairs =
            added.keys().map(|(at, other)| ((&batches[*at].key.user, times[*at].clone()), *other));
        let saved = self.store.likes_between(&Vec::from_iter(pairs), ring.likes).await?;
        let mutual = added.iter().zip(saved).filter(|((_, added), saved)| {
            is_mutual([added[0] + saved[0], added[1] + saved[1]], ring)
        });
        Ok(mutual.map(|(((at, _), _), _)| *at).collect())
    }

    /// `None`, with nothing changed, if the week has to be worked out again instead.
    fn add_to_week(
        &mut self,
        Batch { key, effects, stored, .. }: &Batch,
        scopes: &[Scope<'a>],
        gains: &mut Gains<'a>,
    ) -> Option<()> {
        let mut week = stored.clone().unwrap_or_else(|| Week {
            user: key.user.clone(),
            label: key.week.clone(),
            first: Time::END,
            abnormal_days: 0,
            totals: Vec::new(),
            running: Some(Running::new(self.boards)),
        });
        let running = week.running.as_mut()?;
        let before = running.earnings();
        let paid = running.post(effects, self.boards)?;
        let (after, abnormal_days) = (running.earnings(), running.abnormal_days(self.boards));
        let first = first_after(week.first, effects)?;

        for (earning, score) in paid {
            let total = Total { score, at: earning.at };
            for scope in scopes {
                for list in scope.lists(&earning) {
                    let half_life = scope.board.half_life;
                    if !scope.is_within_a_week() {
                        week.total_mut(&list).add(total, half_life);
                    }
                    if self.is_open(scope.board, &scope.period, self.as_of) {
                        let (sum, _) =
                            gains.lists.entry(list).or_insert((Total::default(), scope.board));
                        sum.add(total, half_life);
                    }
                }
            }
        }
        gains.has_new_first |= first != week.first;
        let known_days = std::mem::replace(&mut week.abnormal_days, abnormal_days);
        week.first = first;
        if stored.as_ref() != Some(&week) {
            report_abnormal_days(&week, known_days);
            gains.weeks.push([before, after]);
            self.work.weeks.push(week);
        }
        Some(())
    }

    async fn add_to_earnings(&mut self, gains: &BTreeMap<&UserId, Gains<'_>>) -> Result<()> {
        let mut known = self.store.earnings(&Vec::from_iter(gains.keys().copied())).await?;
        for (user, Gains { weeks, has_new_first, .. }) in gains {
            let old = known.remove(user);
            if old.is_some() && *has_new_first {
                self.touch_newcomer(user);
            }
            let mut new = old.clone().unwrap_or_default();
            weeks.iter().for_each(|[before, after]| new.replace(before, after));
            if old.as_ref() != Some(&new) {
                self.award_badges(user, &old.unwrap_or_default(), &new);
                self.work.earnings.push(((*user).clone(), new));
            }
        }
        Ok(())
    }

    async fn add_to_entries(&mut self, mut gains: BTreeMap<&UserId, Gains<'_>>) -> Result<()> {
        let wanted = gains.iter().flat_map(|(user, gains)| {
            gains.lists.keys().map(|list| (user.as_str(), Some(&list.period)))
        });
        let wanted = Vec::from_iter(BTreeSet::from_iter(wanted));
        for Entry { member, list, total, .. } in
            self.store.entries(MemberKind::Users, &wanted).await?
        {
            let gains = UserId::new(&member).ok().and_then(|user| gains.get_mut(&user));
            if let Some(((sum, board), total)) =
                gains.and_then(|one| one.lists.get_mut(&list)).zip(total)
            {
                sum.add(total, board.half_life);
            }
        }
        for (user, Gains { lists, .. }) in gains {
            self.work.entries.extend(lists.into_iter().map(|(list, (total, _))| Entry {
                of: MemberKind::Users,
                member: user.to_string(),
                list,
                total: Some(total),
            }));
        }
        Ok(())
    }
}

/// The time of a week's first line after these effects. `None` if that line may have gone.
fn first_after(first: Time, effects: &[(Time, Effect)]) -> Option<Time> {
    let (mut earliest, mut lines_at_first) = (first, 0);
    for (at, effect) in effects {
        match effect {
            Effect::Add(Share { line: Some(_), .. }) => {
                (earliest, lines_at_first) =
                    (earliest.min(*at), lines_at_first + i32::from(*at <= first));
            }
            Effect::Remove(Share { line: Some(_), .. }) if *at < first => return None,
            Effect::Remove(Share { line: Some(_), .. }) => {
                lines_at_first -= i32::from(*at == first)
            }
            _ => {}
        }
    }
    (lines_at_first >= 0).then_some(earliest)
}
