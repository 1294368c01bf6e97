//! A user's points for one week, from their actions in order of time. Every cap and ring lies
//! within a week, so no other week matters, and nor does the order in which events arrived.

mod caps;
mod posting;
mod ring;
mod running;
#[cfg(test)]
mod tests;

use caps::{Meter, hour_of_week};
use foldhash::HashMap;
use ring::Partners;
use upthread_db::Result;
use upthread_domain::{UserId, board::ActionKind, calendar::Period};
use upthread_policy::boards::{Boards, FairPlay};
use upthread_proto::v1::ledger_line::Reason;

use crate::{Action, BoardStore, Decision, Eligibility, Grounds, Partition, Partitions, Side};

pub use posting::{Effect, Posting, Share};
pub use ring::Like;
pub(crate) use ring::{Exchanges, is_mutual};
pub use running::Running;
pub(crate) use running::{Earning, RuleTotals, Slot};

const ACTIONS_PER_READ: u32 = 5000;

pub struct Line<'a> {
    pub rule: &'a ActionKind,
    pub side: Side,
    pub worth: f64,
    pub before_caps: f64,
    pub points: f64,
    pub reasons: Vec<Reason>,
}

impl<'a> Line<'a> {
    /// What the action earns by itself, before rings and caps. `None` if that side has no line for
    /// it.
    pub fn assess(action: &'a Action, side: Side, fair_play: &FairPlay) -> Option<Self> {
        let rule = action.key.rule(side).filter(|_| !action.is_hidden_from(side))?;
        let eligibility = action.eligibility_for(side);
        let (review, is_held) =
            (&action.review, eligibility == Eligibility::Eligible && is_held(action, fair_play));
        let mut reasons = Vec::from_iter(match eligibility {
            Eligibility::Eligible => None,
            Eligibility::Undone => Some(Reason::Undone),
            Eligibility::Own => Some(Reason::Own),
            Eligibility::ExcludedChannel => Some(Reason::ExcludedChannel),
            Eligibility::LowQuality => Some(Reason::LowQuality),
        });
        reasons.extend((is_held && action.shared_device).then_some(Reason::SharedDevice));
        reasons.extend((is_held && action.network_burst).then_some(Reason::NetworkBurst));
        let is_excused = |reason| review.decision == Decision::Accepted && may_be_appealed(reason);
        let worth = action.worth[side as usize];
        // Otherwise a cheat could undo a denial, by closing one of their accounts.
        let is_void = review.was_held && review.decision != Decision::Accepted;
        let points = if !is_void && reasons.iter().all(is_excused) { worth } else { 0.0 };
        let needs_a_reason = is_void && review.decision == Decision::None && reasons.is_empty();
        reasons.extend(needs_a_reason.then_some(Reason::StillHeld));
        reasons.extend(match review.decision {
            Decision::None => review.appealed.then_some(Reason::Appealed),
            Decision::Accepted => Some(Reason::Accepted),
            Decision::Denied => Some(Reason::Denied),
        });
        Some(Self { rule, side, worth, before_caps: points, points, reasons })
    }

    /// As [`Self::assess`], but `None` if the policy has no rule for it.
    fn under_rules(action: &'a Action, side: Side, boards: &Boards) -> Option<Self> {
        let rule = action.key.rule(side)?;
        let has_rule = *rule == ActionKind::Adjustment || boards.rules.contains_key(rule);
        has_rule.then(|| Self::assess(action, side, &boards.fair_play))?
    }

    pub fn can_appeal(&self, action: &Action) -> bool {
        !action.review.appealed
            && action.review.decision != Decision::Accepted
            && self.reasons.iter().any(may_be_appealed)
    }
}

fn is_held(action: &Action, fair_play: &FairPlay) -> bool {
    action.is_suspect() && !fair_play.allows(&action.actor)
}

/// Whether it is held, and so in the queue until it is decided. What a ban has voided is not.
pub fn awaits_review(action: &Action, fair_play: &FairPlay) -> bool {
    is_held(action, fair_play) && !action.actor_banned && !action.target_banned
}

fn may_be_appealed(reason: &Reason) -> bool {
    Grounds::ALL.contains(reason)
}

pub struct Ledger<'a> {
    pub boards: &'a Boards,
    pub user: &'a UserId,
    pub week: &'a Period,
}

/// Some of a week's actions, in order.
pub(crate) struct Part {
    pub actions: Vec<Action>,
    /// The last that was read, if more may follow.
    pub last: Option<Action>,
    /// A posting that is on its way may change one of them.
    pub is_unsure: bool,
}

pub(crate) struct Settled {
    pub count: usize,
    pub exchanges: Exchanges,
    pub is_unsure: bool,
}

impl Ledger<'_> {
    /// Calls `take` with each line.
    pub async fn lines(
        &self,
        store: &BoardStore,
        take: impl FnMut(&Action, Line<'_>) + Send,
    ) -> Result<()> {
        let first = self.read(store, None, false).await?;
        self.settle(store, first, false, take).await.map(drop)
    }

    /// As [`Self::lines`], without the actions that postings are yet to add. `known` is the whole
    /// week, if the caller has it.
    pub(crate) async fn posted_lines(
        &self,
        store: &BoardStore,
        known: Option<Part>,
        take: impl FnMut(&Action, Line<'_>) + Send,
    ) -> Result<Settled> {
        let first = match known {
            Some(part) => part,
            None => self.read(store, None, true).await?,
        };
        self.settle(store, first, true, take).await
    }

    async fn settle(
        &self,
        store: &BoardStore,
        first: Part,
        is_posted: bool,
        mut take: impl FnMut(&Action, Line<'_>) + Send,
    ) -> Result<Settled> {
        let (mut exchanges, mut is_unsure) = (Exchanges::default(), false);
        if let Some(ring) = self.boards.fair_play.ring {
            let add = |action: &Action| self.like(action).iter().for_each(|one| exchanges.add(one));
            is_unsure = self.each(store, &first, is_posted, add).await?;
            exchanges.keep_mutual(ring);
        }
        let partners = exchanges.partners(self.boards.fair_play.ring);
        let (mut meters, mut count) = (HashMap::default(), 0);
        let pay = |action: &Action| {
            count += 1;
            if let Some(line) = self.line(action, &partners, &mut meters) {
                take(action, line);
            }
        };
        is_unsure |= self.each(store, &first, is_posted, pay).await?;
        Ok(Settled { count, exchanges, is_unsure })
    }

    fn like(&self, action: &Action) -> Option<Like> {
        Like::of(action, action.side_of(self.user), &self.boards.fair_play)
    }

    /// `None` if the policy has no rule for the action, or it is hidden from the user.
    fn line<'d>(
        &self,
        action: &'d Action,
        partners: &Partners,
        meters: &mut HashMap<ActionKind, Meter>,
    ) -> Option<Line<'d>> {
        let mut line = Line::under_rules(action, action.side_of(self.user), self.boards)?;
        // A moderator who releases a hold has not been told of any ring.
        let is_excused = action.review.decision == Decision::Accepted && !action.review.was_held;
        let like = self.like(action).filter(|_| !is_excused);
        if let Some(points) = partners.discount(like.as_ref(), line.points) {
            line.before_caps = points;
            line.reasons.insert(0, Reason::Ring);
        }
        let meter = meters.entry(line.rule.clone()).or_default();
        let hour = hour_of_week(self.boards.calendar.local(action.at));
        let caps = running::caps(line.rule, self.boards);
        line.points = meter.pay(line.before_caps, hour, caps, &mut line.reasons);
        Some(line)
    }

    /// Returns whether any part is unsure.
    async fn each(
        &self,
        store: &BoardStore,
        first: &Part,
        is_posted: bool,
        mut take: impl FnMut(&Action) + Send,
    ) -> Result<bool> {
        first.actions.iter().for_each(&mut take);
        let (mut last, mut is_unsure) = (first.last.clone(), first.is_unsure);
        while last.is_some() {
            let part = self.read(store, last.as_ref(), is_posted).await?;
            part.actions.iter().for_each(&mut take);
            (last, is_unsure) = (part.last, is_unsure || part.is_unsure);
        }
        Ok(is_unsure)
    }

    async fn read(
        &self,
        store: &BoardStore,
        after: Option<&Action>,
        is_posted: bool,
    ) -> Result<Part> {
        let times = self.boards.calendar.times(self.week);
        let actions = store.actions_of((self.user, times), after, ACTIONS_PER_READ).await?;
        let last = actions.get(ACTIONS_PER_READ as usize - 1).cloned();
        if !is_posted {
            return Ok(Part { actions, last, is_unsure: false });
        }
        let pending = store.pending_postings(Partitions::only(Partition::of(self.user.as_str())));
        Ok(Part { last, ..pending.await?.sift(self.user, actions) })
    }
}
