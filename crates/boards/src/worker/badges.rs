//! Keeps the badges for totals and counts, and the levels, equal to what users have earned.

use std::collections::{BTreeMap, HashMap};

use upthread_api::Result;
use upthread_domain::UserId;

use super::Step;
use crate::{Earnings, badge::deserved};

impl Step<'_> {
    /// It is on the path of every like, so it reads nothing.
    pub fn award_badges(&mut self, user: &UserId, old: &Earnings, new: &Earnings) {
        let (badges, work) = (&self.boards.badges, &mut self.work.badges);
        for ((badge, had), (_, rank)) in deserved(badges, old).zip(deserved(badges, new)) {
            if rank != had {
                work.ranks.entry(user.clone()).or_default().insert(badge.into(), rank);
            }
        }
        if new.points < old.points && badges.places().next().is_some() {
            work.fallen.insert(user.clone());
        }
    }

    /// Makes these users' badges right, whatever is stored. Their places are another task's.
    pub async fn review_badges(&mut self, users: &[(UserId, Earnings)]) -> Result<()> {
        let mut stored = HashMap::<_, BTreeMap<_, _>>::new();
        let ids = Vec::from_iter(users.iter().map(|(user, _)| user));
        for held in self.store.threshold_badges(&ids).await? {
            stored.entry(held.key.user).or_default().insert(held.key.badge, held.rank);
        }
        for (user, earnings) in users {
            let (mut had, mut ranks) =
                (stored.get(user).cloned().unwrap_or_default(), BTreeMap::new());
            for (badge, rank) in deserved(&self.boards.badges, earnings) {
                if had.remove(badge).unwrap_or(0) != rank {
                    ranks.insert(badge.to_owned(), rank);
                }
            }
            // The rest are no longer in the policy.
            ranks.extend(had.into_keys().map(|badge| (badge, 0)));
            self.work.badges.ranks.insert(user.clone(), ranks);
        }
        Ok(())
    }
}
