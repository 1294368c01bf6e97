//! Finds the few accounts with which a user mostly trades likes.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use upthread_domain::{UserId, UserKey, board::ActionKind};
use upthread_policy::boards::{FairPlay, Ring};

use crate::{Action, Eligibility};

/// Counts a user's likes in one week. Each pair is the likes given and the likes received.
#[derive(Default)]
pub(super) struct Exchanges {
    in_all: [u32; 2],
    with: HashMap<UserKey, [u32; 2]>,
}

impl Exchanges {
    pub fn add(&mut self, action: &Action, user: &UserId, fair_play: &FairPlay) {
        let side = action.side_of(user);
        if action.key.kind == ActionKind::Like
            && action.eligibility_for(side) == Eligibility::Eligible
        {
            self.in_all[side as usize] += 1;
            let is_allowed = fair_play.allows(&action.actor) || fair_play.allows(&action.receiver);
            if let Some(other) = action.other_than(side).as_ref().filter(|_| !is_allowed) {
                self.with.entry(other.key()).or_default()[side as usize] += 1;
            }
        }
    }

    /// The user's partners in a ring, if they account for most of the likes given or most of those
    /// received. Either is enough, since a cheat can like strangers for free, and may have real
    /// fans.
    pub fn partners(self, ring: Ring) -> HashSet<UserKey> {
        let mut mutual = Vec::from_iter(self.with);
        mutual.retain(|(_, likes)| likes[0].min(likes[1]) >= ring.likes);
        mutual.sort_unstable_by_key(|(other, likes)| (Reverse(likes[0] + likes[1]), *other));
        mutual.truncate(ring.accounts as usize - 1);
        let is_mostly = |side: usize| {
            f64::from(mutual.iter().map(|(_, likes)| likes[side]).sum::<u32>())
                >= ring.share * f64::from(self.in_all[side])
        };
        mutual.iter().filter(|_| is_mostly(0) || is_mostly(1)).map(|(other, _)| *other).collect()
    }
}
