//! Finds the few accounts with which a user mostly trades likes.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use upthread_domain::{UserId, UserKey, board::action};
use upthread_policy::boards::{FairPlay, Ring};

use crate::{Deed, Footing};

/// A week's likes: given, and then received.
#[derive(Default)]
pub(super) struct Exchanges {
    in_all: [u32; 2],
    with: HashMap<UserKey, [u32; 2]>,
}

impl Exchanges {
    pub fn add(&mut self, deed: &Deed, user: &UserId, fair_play: &FairPlay) {
        let side = deed.side_of(user);
        if deed.key.action == action::LIKE && deed.footing_for(side) == Footing::Stands {
            self.in_all[side as usize] += 1;
            let is_allowed = fair_play.allows(&deed.actor) || fair_play.allows(&deed.receiver);
            if let Some(other) = deed.other_than(side).as_ref().filter(|_| !is_allowed) {
                self.with.entry(other.key()).or_default()[side as usize] += 1;
            }
        }
    }

    /// Either share will do, since a cheat can like strangers for nothing, and may have real fans.
    pub fn partners(self, ring: Ring) -> HashSet<UserKey> {
        let mut mutual: Vec<_> = self
            .with
            .into_iter()
            .filter(|(_, likes)| likes[0].min(likes[1]) >= ring.likes)
            .collect();
        mutual.sort_unstable_by_key(|(other, likes)| (Reverse(likes[0] + likes[1]), *other));
        mutual.truncate(ring.accounts as usize - 1);
        let is_mostly = |side: usize| {
            f64::from(mutual.iter().map(|(_, likes)| likes[side]).sum::<u32>())
                >= ring.share * f64::from(self.in_all[side])
        };
        mutual.iter().filter(|_| is_mostly(0) || is_mostly(1)).map(|(other, _)| *other).collect()
    }
}
