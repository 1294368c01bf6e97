//! Members' standings in a board's lists, and the sums that they come from.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use upthread_domain::{
    Time, UserId,
    board::{BoardId, Channel, PeriodLabel},
    calendar::Period,
};
use upthread_policy::boards::Board;

use crate::Running;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListKey {
    #[serde(rename = "board")]
    pub board: BoardId,
    #[serde(rename = "period")]
    pub period: PeriodLabel,
    /// Empty for the whole site.
    #[serde(rename = "channel")]
    pub channel: Channel,
}

impl ListKey {
    pub fn new(board: &Board, period: &Period, channel: Channel) -> Self {
        Self { board: board.name.clone(), period: period.label.clone(), channel }
    }
}

/// A score as of a time: when a user reached it, or a topic was published. Ties go to the earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    #[serde(rename = "score")]
    pub score: f64,
    #[serde(rename = "at")]
    pub at: Time,
}

impl Total {
    /// The most points for one action. Sums of larger values would lose their millionths.
    pub const MOST: f64 = 1e9;

    pub fn add(&mut self, other: Self, half_life: Option<Duration>) {
        let at = self.at.max(other.at);
        let score = self.as_of(at, half_life) + other.as_of(at, half_life);
        *self = Self { score: if half_life.is_some() { score } else { Self::round(score) }, at };
    }

    pub fn as_of(self, time: Time, half_life: Option<Duration>) -> f64 {
        self.score * half_life.map_or(1.0, |life| (-(time - self.at).div_duration_f64(life)).exp2())
    }

    /// Rounds to a millionth, so that ten tenths tie with one.
    pub fn round(points: f64) -> f64 {
        (points * 1e6).round() / 1e6 + 0.0
    }
}

/// A user's sums for one week.
#[derive(Clone, Debug, PartialEq)]
pub struct Week {
    pub user: UserId,
    pub label: PeriodLabel,
    /// The time of the user's first action in the week, or [`Time::END`] if there is none.
    pub first: Time,
    pub abnormal_days: u32,
    /// What it adds to the lists that are longer than a week.
    pub totals: Vec<(ListKey, Total)>,
    /// `None` for a week from an import or an earlier release, until it is worked out again.
    pub running: Option<Running>,
}

impl Week {
    /// Its totals are kept in the order of their lists.
    pub(crate) fn total_mut(&mut self, list: &ListKey) -> &mut Total {
        let at = self.totals.binary_search_by_key(&list, |(list, _)| list).unwrap_or_else(|at| {
            self.totals.insert(at, (list.clone(), Total::default()));
            at
        });
        &mut self.totals[at].1
    }
}

/// A topic's views in one period.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub views: u64,
    pub visitors: u64,
    /// The total length of the views that were long enough to count. `dwells` is their number.
    pub dwell_millis: u64,
    pub dwells: u64,
    pub first: Time,
    /// The set of visitors, exact or as a HyperLogLog, so that periods can be merged.
    pub sketch: Vec<u8>,
    /// If `sketch` is as it is stored but for a list of hashes at its end, that list's length.
    pub appended: Option<usize>,
}

impl Activity {
    pub fn is_empty(&self) -> bool {
        [self.views, self.visitors, self.dwells] == [0; 3]
    }

    /// Adds every total but the visitors, since one visitor may be in both.
    pub fn add(&mut self, other: &Self) {
        self.views += other.views;
        self.dwell_millis += other.dwell_millis;
        self.dwells += other.dwells;
        self.first = self.first.or_earlier(other.first);
    }
}
