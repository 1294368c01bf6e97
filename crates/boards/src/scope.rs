//! One period of a leaderboard, and which points count in it.

use std::ops::Range;

use upthread_db::now;
use upthread_domain::{
    Time,
    board::{ActionKind, Channel, MemberKind},
    calendar::{Calendar, Period, Schedule, Unit},
};
use upthread_policy::boards::{Board, Boards, Ranks};

use crate::{ListKey, ledger::Earning};

pub struct Scope<'a> {
    pub board: &'a Board,
    pub period: Period,
    pub times: Range<Time>,
}

impl<'a> Scope<'a> {
    pub fn new(board: &'a Board, period: Period, calendar: &Calendar) -> Self {
        Self { board, times: calendar.times(&period), period }
    }

    /// The periods that one week may add to.
    pub(crate) fn all_of(week: &Period, boards: &'a Boards) -> Vec<Self> {
        let leaderboards = boards.all.iter().filter(|board| board.of() == MemberKind::Users);
        let of_board = |board: &'a Board| {
            let periods = match &board.schedule {
                // Every season, since an edit of the policy may have moved one off this week.
                Schedule::Seasons(seasons) => seasons.clone(),
                other => other.overlapping(week, &boards.calendar, now()),
            };
            periods.into_iter().map(move |period| Self::new(board, period, &boards.calendar))
        };
        leaderboards.flat_map(of_board).collect()
    }

    /// The lists in which a line's points count: the whole site's, and its channel's.
    pub(crate) fn lists(&self, earning: &Earning<'_>) -> impl Iterator<Item = ListKey> {
        let counts = self.counts(earning.rule, earning.at);
        let own = (counts && !earning.channel.is_empty()).then(|| earning.channel.clone());
        let channels = counts.then(Channel::default).into_iter().chain(own);
        channels.map(|channel| ListKey::new(self.board, &self.period, channel))
    }

    pub fn is_within_a_week(&self) -> bool {
        matches!(self.board.schedule, Schedule::Every(Unit::Hour | Unit::Day | Unit::Week))
    }

    pub fn counts(&self, rule: &ActionKind, at: Time) -> bool {
        self.times.contains(&at)
            && !matches!(&self.board.ranks, Ranks::Users { actions: Some(actions), .. } if !actions.contains(rule))
    }
}
