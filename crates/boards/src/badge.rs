//! A user's hold on a badge, and which badges some earnings deserve.

use upthread_domain::{Time, UserId, board::PeriodLabel};
use upthread_policy::boards::{Badges, Goal, LEVEL};

use crate::Earnings;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BadgeKey {
    pub user: UserId,
    pub badge: String,
    /// Empty except for a place.
    pub period: PeriodLabel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub key: BadgeKey,
    /// The place, the level, or else 1. It is 0 once the badge is lost.
    pub rank: u32,
    pub changed: Time,
}

/// All of a user's holds on one badge.
#[derive(Clone, Debug, PartialEq)]
pub struct BadgeCount {
    pub user: UserId,
    pub badge: String,
    pub count: u32,
    pub best_rank: u32,
    pub first_earned: Time,
}

/// The rank that these earnings deserve in each total and count, and in the level. The order is
/// the same for any earnings.
pub(crate) fn deserved<'a>(
    badges: &'a Badges,
    earnings: &'a Earnings,
) -> impl Iterator<Item = (&'a str, u32)> {
    let thresholds = badges.all.iter().filter_map(|badge| {
        let is_reached = match &badge.goal {
            Goal::Points(points) => earnings.points >= *points,
            Goal::Count { action, count } => {
                earnings.counts.get(action).is_some_and(|done| *done >= u64::from(*count))
            }
            Goal::Place(_) => return None,
        };
        Some((badge.name.as_str(), is_reached.into()))
    });
    thresholds.chain([(LEVEL, badges.level_at(earnings.points))])
}
