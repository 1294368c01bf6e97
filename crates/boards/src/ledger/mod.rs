//! A user's points for one week, from their deeds in order of time. Every cap and ring lies within a
//! week, so no other week matters, and nor does the order in which events arrived.

mod caps;
mod ring;

use caps::Meter;
use foldhash::{HashMap, HashSet};
use ring::Exchanges;
use upthread_db::Result;
use upthread_domain::{UserId, UserKey, board::action, calendar::Period};
use upthread_policy::boards::{Boards, FairPlay};
use upthread_proto::v1::ledger_line::Reason;

use crate::{BoardStore, Decision, Deed, Footing, Side, Total};

const DEEDS_PER_READ: u32 = 5000;

pub struct Line<'a> {
    pub rule: &'a str,
    pub side: Side,
    pub worth: f64,
    pub before_caps: f64,
    pub points: f64,
    pub reasons: Vec<Reason>,
}

impl<'a> Line<'a> {
    /// What the deed earns by itself, before rings and caps. `None` if that side has no line for it.
    pub fn assess(deed: &'a Deed, side: Side, fair_play: &FairPlay) -> Option<Self> {
        let rule = deed.key.rule(side).filter(|_| !deed.is_hidden_from(side))?;
        let footing = deed.footing_for(side);
        let (review, is_held) =
            (&deed.review, footing == Footing::Stands && is_held(deed, fair_play));
        let mut reasons = Vec::from_iter(match footing {
            Footing::Stands => None,
            Footing::Undone => Some(Reason::Undone),
            Footing::Own => Some(Reason::Own),
            Footing::ExcludedChannel => Some(Reason::ExcludedChannel),
            Footing::LowQuality => Some(Reason::LowQuality),
        });
        reasons.extend((is_held && deed.shared_device).then_some(Reason::SharedDevice));
        reasons.extend((is_held && deed.network_burst).then_some(Reason::NetworkBurst));
        let is_excused = |reason| review.decision == Decision::Accepted && may_be_appealed(reason);
        let worth = deed.worth[side as usize];
        // Otherwise a cheat could undo a denial, by closing one of their accounts.
        let is_void = review.was_held && review.decision != Decision::Accepted;
        let points = if !is_void && reasons.iter().all(is_excused) { worth } else { 0.0 };
        reasons.extend(match review.decision {
            Decision::None => review.appealed.then_some(Reason::Appealed),
            Decision::Accepted => Some(Reason::Accepted),
            Decision::Denied => Some(Reason::Denied),
        });
        Some(Self { rule, side, worth, before_caps: points, points, reasons })
    }

    pub fn can_appeal(&self, deed: &Deed) -> bool {
        !deed.review.appealed
            && deed.review.decision != Decision::Accepted
            && self.reasons.iter().any(may_be_appealed)
    }
}

pub fn is_held(deed: &Deed, fair_play: &FairPlay) -> bool {
    deed.is_suspect() && !fair_play.allows(&deed.actor)
}

fn may_be_appealed(reason: &Reason) -> bool {
    matches!(
        reason,
        Reason::LowQuality | Reason::SharedDevice | Reason::NetworkBurst | Reason::Ring
    )
}

pub struct Ledger<'a> {
    pub boards: &'a Boards,
    pub user: &'a UserId,
    pub week: &'a Period,
}

impl Ledger<'_> {
    /// Hands over each line, and returns how many deeds there are. `known` is all of them, if they
    /// are at hand. Otherwise they are read a part at a time.
    pub async fn settle(
        &self,
        store: &BoardStore,
        known: Option<Vec<Deed>>,
        mut take: impl FnMut(&Deed, Line<'_>) + Send,
    ) -> Result<usize> {
        let (first, is_whole) = match known {
            Some(deeds) => (deeds, true),
            None => {
                let deeds = self.read(store, None).await?;
                let is_whole = deeds.len() < DEEDS_PER_READ as usize;
                (deeds, is_whole)
            }
        };
        let mut partners = HashSet::default();
        if let Some(ring) = self.boards.fair_play.ring {
            let mut exchanges = Exchanges::default();
            self.each(store, &first, is_whole, |deed| {
                exchanges.add(deed, self.user, &self.boards.fair_play)
            })
            .await?;
            partners = exchanges.partners(ring);
        }
        let (mut meters, mut count) = (HashMap::default(), 0);
        self.each(store, &first, is_whole, |deed| {
            count += 1;
            if let Some(line) = self.line(deed, &partners, &mut meters) {
                take(deed, line);
            }
        })
        .await?;
        Ok(count)
    }

    /// `None` if no rule is about it, or it is hidden from the user.
    fn line<'d>(
        &self,
        deed: &'d Deed,
        partners: &HashSet<UserKey>,
        meters: &mut HashMap<String, Meter>,
    ) -> Option<Line<'d>> {
        let Boards { rules, fair_play, calendar, .. } = self.boards;
        let mut line = Line::assess(deed, deed.side_of(self.user), fair_play)?;
        if line.rule == action::ADJUSTMENT {
            return Some(line);
        }
        let rule = rules.get(line.rule)?;
        let is_partner = deed
            .other_than(line.side)
            .as_ref()
            .is_some_and(|other| partners.contains(&other.key()));
        // A moderator who releases a hold has not been told of any ring.
        let is_excused = deed.review.decision == Decision::Accepted && !deed.review.was_held;
        let is_discounted = is_partner && deed.key.action == action::LIKE && !is_excused;
        if let Some(ring) = fair_play.ring.filter(|_| is_discounted && line.points > 0.0) {
            line.before_caps = Total::round(line.points * ring.keeps);
            line.reasons.insert(0, Reason::Ring);
        }
        let meter = meters.entry(line.rule.to_owned()).or_default();
        line.points =
            meter.pay(line.before_caps, calendar.local(deed.at), rule.caps, &mut line.reasons);
        Some(line)
    }

    async fn each(
        &self,
        store: &BoardStore,
        first: &[Deed],
        is_whole: bool,
        mut take: impl FnMut(&Deed) + Send,
    ) -> Result<()> {
        first.iter().for_each(&mut take);
        let mut last = first.last().filter(|_| !is_whole).cloned();
        while last.is_some() {
            let mut deeds = self.read(store, last.as_ref()).await?;
            deeds.iter().for_each(&mut take);
            last = deeds.pop();
        }
        Ok(())
    }

    async fn read(&self, store: &BoardStore, after: Option<&Deed>) -> Result<Vec<Deed>> {
        store
            .deeds_of((self.user, self.boards.calendar.times(self.week)), after, DEEDS_PER_READ)
            .await
    }
}
