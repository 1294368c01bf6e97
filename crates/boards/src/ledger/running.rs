//! A week's running totals, which take in one more action without reading the others.
//!
//! Under a cap it matters which actions came first, since those are the ones that are paid. So a
//! change is taken only if it can't alter what any other action is paid. Otherwise the week is
//! worked out again, and the result is the same in any order of arrival.

use std::collections::BTreeMap;

use serde::Deserialize;
use upthread_domain::{
    Time, UserId,
    board::{ActionKind, Channel},
};
use upthread_policy::boards::Boards;

use super::{
    Effect, Exchanges, Line, Share,
    caps::{Meter, hour_of_week},
};
use crate::{Action, Earnings, Total};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Running {
    /// Of the settings that the totals follow.
    pub(crate) version: i64,
    pub(crate) exchanges: Exchanges,
    /// Up to two of those that its points are from.
    pub(crate) channels: Vec<Channel>,
    /// By the day of the week, the points before caps. A banned user's spam is left out.
    pub(crate) days: BTreeMap<u8, f64>,
    pub(crate) rules: BTreeMap<ActionKind, RuleTotals>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(crate) struct RuleTotals {
    pub(crate) count: u64,
    pub(crate) paid: f64,
    pub(crate) has_negative: bool,
    /// By their first hour of the week. A slot is an hour if that has a cap, and otherwise a day.
    pub(crate) slots: BTreeMap<u8, Slot>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub(crate) struct Slot {
    /// Before caps.
    pub(crate) sum: f64,
    /// No line is later.
    pub(crate) last: Time,
    pub(crate) last_paid: Time,
}

/// A line whose points before caps are known.
pub(crate) struct Earning<'a> {
    pub rule: &'a ActionKind,
    pub at: Time,
    pub before_caps: f64,
    pub channel: &'a Channel,
    pub actor_banned: bool,
}

impl<'a> Earning<'a> {
    pub fn of(action: &'a Action, line: &Line<'a>) -> Self {
        let Action { at, channel, actor_banned, .. } = action;
        let (rule, before_caps) = (line.rule, line.before_caps);
        Self { rule, at: *at, before_caps, channel, actor_banned: *actor_banned }
    }
}

impl Running {
    pub(crate) fn new(boards: &Boards) -> Self {
        Self { version: boards.versions.weeks, ..Self::default() }
    }

    pub(crate) fn earnings(&self) -> Earnings {
        let counts = self.rules.iter().map(|(rule, one)| (rule.as_str().to_owned(), one.count));
        let points = Total::round(self.rules.values().map(|rule| rule.paid).sum());
        Earnings { points, counts: counts.collect() }
    }

    pub(crate) fn abnormal_days(&self, boards: &Boards) -> u32 {
        let most = boards.fair_play.abnormal_daily_points.unwrap_or(f64::INFINITY);
        self.days.values().filter(|points| **points > most).count() as u32
    }

    /// Whether it counts the likes between its user and this other.
    pub(crate) fn follows(&self, other: &UserId) -> bool {
        self.exchanges.follows(other)
    }

    /// Takes in effects, which are in order of time, and returns the lines that were paid something.
    /// `None` if the week has to be worked out again, and these totals are then of no use.
    pub(crate) fn post<'a>(
        &mut self,
        effects: &'a [(Time, Effect)],
        boards: &Boards,
    ) -> Option<Vec<(Earning<'a>, f64)>> {
        let shares = effects.iter().map(|(at, effect)| match effect {
            Effect::Add(share) => Some((*at, share, 1)),
            Effect::Remove(share) => Some((*at, share, -1)),
            Effect::Redo | Effect::Erase => None,
        });
        let shares: Vec<(Time, &Share, i32)> = shares.collect::<Option<_>>()?;
        let partners = self.exchanges.partners(boards.fair_play.ring);
        for (_, share, by) in &shares {
            share.like.iter().for_each(|like| self.exchanges.adjust(like, *by));
        }
        if self.version != boards.versions.weeks
            || partners != self.exchanges.partners(boards.fair_play.ring)
        {
            return None;
        }

        let mut paid = Vec::new();
        for (at, Share { line, channel, actor_banned, like }, by) in shares {
            let Some((rule, points)) = line else { continue };
            let before_caps = partners.discount(like.as_ref(), *points).unwrap_or(*points);
            let earning = Earning { rule, at, before_caps, channel, actor_banned: *actor_banned };
            if before_caps == 0.0 {
                continue;
            } else if by < 0 {
                self.remove(&earning, boards)?;
                continue;
            }
            let points = self.payment(&earning, boards)?;
            self.record(&earning, points, boards);
            paid.extend((points != 0.0).then_some((earning, points)));
        }
        Some(paid)
    }

    /// Counts a line that was paid these points.
    pub(crate) fn record(&mut self, earning: &Earning<'_>, paid: f64, boards: &Boards) {
        let &Earning { rule, at, before_caps, channel, .. } = earning;
        if before_caps == 0.0 {
            return;
        }
        if self.channels.len() < 2 && !self.channels.contains(channel) {
            self.channels.push(channel.clone());
        }
        let place = self.add_to_day(earning, before_caps, boards);
        let rule = self.rules.entry(rule.clone()).or_default();
        (rule.count, rule.paid) = (rule.count + 1, Total::round(rule.paid + paid));
        rule.has_negative |= before_caps < 0.0;
        let slot = rule.slots.entry(place).or_default();
        (slot.sum, slot.last) = (Total::round(slot.sum + before_caps), slot.last.max(at));
        if paid != 0.0 {
            slot.last_paid = slot.last_paid.max(at);
        }
    }

    /// What a new line is paid, if that alters no other line's points.
    fn payment(&self, earning: &Earning<'_>, boards: &Boards) -> Option<f64> {
        let &Earning { rule, at, before_caps, channel, .. } = earning;
        let (caps, place) = (caps(rule, boards), slot_of(earning, boards));
        if caps == NO_CAPS {
            return Some(before_caps);
        }
        let rule = self.rules.get(rule).cloned().unwrap_or_default();
        let slot = rule.slots.get(&place).copied().unwrap_or_default();
        let [before, after] = [0.0, before_caps].map(|more| rule.pay(caps, place, more));

        let is_last = at > slot.last && rule.slots.keys().all(|other| *other <= place);
        // Of two lines at one time in one channel, no list can tell which was paid.
        let is_after_paid = at > slot.last_paid
            || (at == slot.last_paid && self.channels.iter().all(|known| known == channel));
        let all_fit = after.own == Total::round(slot.sum + before_caps);
        let only_rises = before_caps > 0.0 && !rule.has_negative;
        (is_last || (only_rises && before.others == after.others && (is_after_paid || all_fit)))
            .then(|| Total::round(after.own - before.own))
    }

    /// Takes a line out, if a cap had left it unpaid.
    fn remove(&mut self, earning: &Earning<'_>, boards: &Boards) -> Option<()> {
        let place = self.add_to_day(earning, -earning.before_caps, boards);
        let rule = self.rules.get_mut(earning.rule).filter(|rule| !rule.has_negative)?;
        let slot = rule.slots.get_mut(&place).filter(|slot| earning.at > slot.last_paid)?;
        slot.sum = Total::round(slot.sum - earning.before_caps);
        rule.count = rule.count.checked_sub(1)?;
        Some(())
    }

    /// Returns the line's slot.
    fn add_to_day(&mut self, earning: &Earning<'_>, points: f64, boards: &Boards) -> u8 {
        let slot = slot_of(earning, boards);
        if !earning.actor_banned {
            let day = self.days.entry(slot / 24).or_default();
            *day = Total::round(*day + points);
        }
        slot
    }
}

/// What the caps pay one slot, and all the others together.
struct Paid {
    own: f64,
    others: f64,
}

impl RuleTotals {
    /// As if the slot at `place` had `more` points.
    fn pay(&self, caps: [f64; 3], place: u8, more: f64) -> Paid {
        let mut sums = BTreeMap::from_iter(self.slots.iter().map(|(at, slot)| (*at, slot.sum)));
        *sums.entry(place).or_default() += more;
        let (mut meter, mut paid) = (Meter::default(), Paid { own: 0.0, others: 0.0 });
        for (hour, sum) in sums {
            let total = if hour == place { &mut paid.own } else { &mut paid.others };
            *total = Total::round(*total + meter.pay(sum, hour, caps, &mut Vec::new()));
        }
        paid
    }
}

const NO_CAPS: [f64; 3] = [f64::INFINITY; 3];

/// An adjustment has no rule, and so no caps.
pub(super) fn caps(rule: &ActionKind, boards: &Boards) -> [f64; 3] {
    boards.rules.get(rule).map_or(NO_CAPS, |rule| rule.caps)
}

fn slot_of(earning: &Earning<'_>, boards: &Boards) -> u8 {
    let hour = hour_of_week(boards.calendar.local(earning.at));
    if caps(earning.rule, boards)[0].is_finite() { hour } else { hour / 24 * 24 }
}
