//! Finds the few accounts with which a user mostly trades likes.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Deserialize;
use upthread_domain::{UserId, board::ActionKind};
use upthread_policy::boards::{FairPlay, Ring};

use crate::{Action, Eligibility, Side};

/// A like that counts in the search for one user's ring.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Like {
    pub is_received: bool,
    /// `None` if they are unknown, or either of the two is spared the check.
    pub other: Option<UserId>,
}

impl Like {
    pub(super) fn of(action: &Action, side: Side, fair_play: &FairPlay) -> Option<Self> {
        let counts = action.key.kind == ActionKind::Like
            && action.eligibility_for(side) == Eligibility::Eligible;
        counts.then(|| {
            let is_allowed = fair_play.allows(&action.actor) || fair_play.allows(&action.receiver);
            let other = action.other_than(side).clone().filter(|_| !is_allowed);
            Self { is_received: side == Side::Receiver, other }
        })
    }
}

/// Counts a user's likes in one week. Each pair is the likes given and the likes received.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(crate) struct Exchanges {
    pub(crate) in_all: [u32; 2],
    /// By the hash of the other user's id.
    pub(crate) with: HashMap<u64, [u32; 2]>,
}

impl Exchanges {
    pub(super) fn add(&mut self, like: &Like) {
        self.in_all[usize::from(like.is_received)] += 1;
        if let Some(other) = &like.other {
            self.with.entry(other.key().0).or_default()[usize::from(like.is_received)] += 1;
        }
    }

    /// Forgets those who are not mutual, since there may be any number. With none left, no count
    /// matters until someone becomes mutual, and the week is then worked out again.
    pub(super) fn keep_mutual(&mut self, ring: Ring) {
        self.with.retain(|_, likes| is_mutual(*likes, ring));
        if self.with.is_empty() {
            *self = Self::default();
        }
    }

    pub(super) fn follows(&self, other: &UserId) -> bool {
        self.with.contains_key(&other.key().0)
    }

    /// Counts one like more or fewer, after [`Self::keep_mutual`].
    pub(super) fn adjust(&mut self, like: &Like, by: i32) {
        if !self.with.is_empty() {
            let pair = like.other.as_ref().and_then(|other| self.with.get_mut(&other.key().0));
            for counts in pair.into_iter().chain([&mut self.in_all]) {
                let count = &mut counts[usize::from(like.is_received)];
                *count = count.saturating_add_signed(by);
            }
        }
    }

    /// The user's partners in a ring, if they account for most of the likes given or most of those
    /// received. Either is enough, since a cheat can like strangers for free, and may have real
    /// fans.
    pub(super) fn partners(&self, ring: Option<Ring>) -> Partners {
        let Some(ring) = ring else { return Partners::default() };
        let mut mutual = Vec::from_iter(&self.with);
        mutual.retain(|(_, likes)| is_mutual(**likes, ring));
        mutual.sort_unstable_by_key(|(other, likes)| (Reverse(likes[0] + likes[1]), **other));
        mutual.truncate(ring.accounts as usize - 1);
        let is_mostly = |side: usize| {
            f64::from(mutual.iter().map(|(_, likes)| likes[side]).sum::<u32>())
                >= ring.share * f64::from(self.in_all[side])
        };
        let is_ring = is_mostly(0) || is_mostly(1);
        let mut users = Vec::from_iter(mutual.iter().filter(|_| is_ring).map(|(other, _)| **other));
        users.sort_unstable();
        Partners { users, keeps: ring.keeps }
    }
}

#[derive(Default, PartialEq)]
pub(super) struct Partners {
    /// In order.
    users: Vec<u64>,
    keeps: f64,
}

impl Partners {
    /// What is left of a like's points, if it is within the ring.
    pub fn discount(&self, like: Option<&Like>, points: f64) -> Option<f64> {
        let is_partner = self.users.binary_search(&like?.other.as_ref()?.key().0).is_ok();
        (is_partner && points > 0.0).then(|| crate::Total::round(points * self.keeps))
    }
}

pub(crate) fn is_mutual(likes: [u32; 2], ring: Ring) -> bool {
    likes[0].min(likes[1]) >= ring.likes
}
