//! A user's points for one week, from their actions in order of time. Every cap and ring lies
//! within a week, so no other week matters, and nor does the order in which events arrived.

mod caps;
mod ring;

use caps::Meter;
use foldhash::{HashMap, HashSet};
use ring::Exchanges;
use upthread_db::Result;
use upthread_domain::{UserId, UserKey, board::ActionKind, calendar::Period};
use upthread_policy::boards::{Boards, FairPlay};
use upthread_proto::v1::ledger_line::Reason;

use crate::{Action, BoardStore, Decision, Eligibility, Grounds, Side, Total};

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

impl Ledger<'_> {
    /// Calls `take` with each line, and returns the number of actions. `known` is all the week's
    /// actions, if the caller has them. Otherwise they are read a page at a time.
    pub async fn settle(
        &self,
        store: &BoardStore,
        known: Option<Vec<Action>>,
        mut take: impl FnMut(&Action, Line<'_>) + Send,
    ) -> Result<usize> {
        let (first, is_whole) = match known {
            Some(actions) => (actions, true),
            None => {
                let actions = self.read(store, None).await?;
                let is_whole = actions.len() < ACTIONS_PER_READ as usize;
                (actions, is_whole)
            }
        };
        let mut partners = HashSet::default();
        if let Some(ring) = self.boards.fair_play.ring {
            let mut exchanges = Exchanges::default();
            let add = |action: &Action| exchanges.add(action, self.user, &self.boards.fair_play);
            self.each(store, &first, is_whole, add).await?;
            partners = exchanges.partners(ring);
        }
        let (mut meters, mut count) = (HashMap::default(), 0);
        self.each(store, &first, is_whole, |action| {
            count += 1;
            if let Some(line) = self.line(action, &partners, &mut meters) {
                take(action, line);
            }
        })
        .await?;
        Ok(count)
    }

    /// `None` if the policy has no rule for the action, or it is hidden from the user.
    fn line<'d>(
        &self,
        action: &'d Action,
        partners: &HashSet<UserKey>,
        meters: &mut HashMap<ActionKind, Meter>,
    ) -> Option<Line<'d>> {
        let Boards { rules, fair_play, calendar, .. } = self.boards;
        let mut line = Line::assess(action, action.side_of(self.user), fair_play)?;
        if *line.rule == ActionKind::Adjustment {
            return Some(line);
        }
        let rule = rules.get(line.rule)?;
        let other = action.other_than(line.side).as_ref();
        let is_partner = other.is_some_and(|other| partners.contains(&other.key()));
        // A moderator who releases a hold has not been told of any ring.
        let is_excused = action.review.decision == Decision::Accepted && !action.review.was_held;
        let is_discounted = is_partner && action.key.kind == ActionKind::Like && !is_excused;
        if let Some(ring) = fair_play.ring.filter(|_| is_discounted && line.points > 0.0) {
            line.before_caps = Total::round(line.points * ring.keeps);
            line.reasons.insert(0, Reason::Ring);
        }
        let meter = meters.entry(line.rule.clone()).or_default();
        line.points =
            meter.pay(line.before_caps, calendar.local(action.at), rule.caps, &mut line.reasons);
        Some(line)
    }

    async fn each(
        &self,
        store: &BoardStore,
        first: &[Action],
        is_whole: bool,
        mut take: impl FnMut(&Action) + Send,
    ) -> Result<()> {
        first.iter().for_each(&mut take);
        let mut last = first.last().filter(|_| !is_whole).cloned();
        while last.is_some() {
            let mut actions = self.read(store, last.as_ref()).await?;
            actions.iter().for_each(&mut take);
            last = actions.pop();
        }
        Ok(())
    }

    async fn read(&self, store: &BoardStore, after: Option<&Action>) -> Result<Vec<Action>> {
        let times = self.boards.calendar.times(self.week);
        store.actions_of((self.user, times), after, ACTIONS_PER_READ).await
    }
}
