//! An action's appeal and decision, and what accepting it would do.

use upthread_domain::{Time, UserId, board::ActionKind};
use upthread_policy::boards::FairPlay;
use upthread_proto::v1::ledger_line::Reason;

use crate::{Action, Line, Side, ledger::awaits_review};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decision {
    #[default]
    None = 0,
    Accepted = 1,
    Denied = 2,
}

impl Decision {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::None, Self::Accepted, Self::Denied].into_iter().find(|one| *one as i64 == number)
    }
}

/// A set of the reasons that may be appealed against. Each is the bit at its number in the API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grounds(pub(crate) i64);

impl Grounds {
    pub const ALL: [Reason; 4] =
        [Reason::LowQuality, Reason::SharedDevice, Reason::NetworkBurst, Reason::Ring];

    pub fn among(reasons: &[Reason]) -> Self {
        let found = Self::ALL.into_iter().filter(|ground| reasons.contains(ground));
        Self(found.map(|ground| 1 << ground as i64).sum())
    }

    pub fn reasons(self) -> impl Iterator<Item = Reason> {
        Self::ALL.into_iter().filter(move |ground| self.0 & (1 << *ground as i64) != 0)
    }
}

/// Unlike an action's other fields, these can't be derived from the facts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub appealed: bool,
    /// `None` once they are erased.
    pub appellant: Option<UserId>,
    pub appeal: String,
    /// What the appellant's line said when they appealed.
    pub appealed_against: Grounds,
    pub decision: Decision,
    /// The action was held for review when a moderator decided.
    pub was_held: bool,
    /// Only for [`Action::addressee`]. An appeal clears it, since it may change who that is.
    pub reason: String,
    /// When the action was last decided or reopened, and with which key.
    pub decided: Time,
    pub reviewer: String,
    /// A hash of the id of the request that did so, or 0.
    pub request: i64,
}

impl Action {
    /// The user whom a moderator's reason is written for.
    pub fn addressee(&self) -> Option<&UserId> {
        self.review.appellant.as_ref().or(self.actor.as_ref())
    }

    fn with_decision(&self, decision: Decision) -> Self {
        let mut action = self.clone();
        action.review.decision = decision;
        action
    }
}

/// What accepting an action does, as its facts now stand.
pub struct Acceptance {
    /// What no longer costs it points. `Ring` stands for any ring's discount that it may have.
    pub lifts: Vec<Reason>,
    /// What each user then earns, before rings and caps. Those who earn nothing are left out.
    pub pays: Vec<(UserId, f64)>,
    pub keeps_ring_discount: bool,
}

impl Acceptance {
    pub fn of(action: &Action, fair_play: &FairPlay) -> Self {
        let accepted = action.with_decision(Decision::Accepted);
        let undecided = action.with_decision(Decision::None);
        let (mut lifts, mut pays) = (Vec::new(), Vec::new());
        for (side, user) in [(Side::Actor, &action.actor), (Side::Receiver, &action.receiver)] {
            let points = Line::assess(&accepted, side, fair_play).map_or(0.0, |line| line.points);
            let Some(user) = user.as_ref().filter(|_| points != 0.0) else { continue };
            pays.push((user.clone(), points));
            // Both sides lose their points for the same reasons.
            lifts = Line::assess(&undecided, side, fair_play).map_or(lifts, |line| line.reasons);
        }
        lifts.retain(|reason| *reason != Reason::Appealed);

        let may_be_discounted =
            action.key.kind == ActionKind::Like && fair_play.ring.is_some() && !pays.is_empty();
        let is_release = action.review.was_held || awaits_review(action, fair_play);
        lifts.extend((may_be_discounted && !is_release).then_some(Reason::Ring));
        Self { lifts, pays, keeps_ring_discount: may_be_discounted && is_release }
    }
}
