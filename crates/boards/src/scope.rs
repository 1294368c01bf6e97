//! One period of a leaderboard, and which points count in it.

use std::ops::Range;

use upthread_domain::{
    Time,
    board::ActionKind,
    calendar::{Calendar, Period, Schedule, Unit},
};
use upthread_policy::boards::{Board, Ranks};

pub struct Scope<'a> {
    pub board: &'a Board,
    pub period: Period,
    pub times: Range<Time>,
}

impl<'a> Scope<'a> {
    pub fn new(board: &'a Board, period: Period, calendar: &Calendar) -> Self {
        Self { board, times: calendar.times(&period), period }
    }

    pub fn is_within_a_week(&self) -> bool {
        matches!(self.board.schedule, Schedule::Every(Unit::Hour | Unit::Day | Unit::Week))
    }

    pub fn counts(&self, rule: &ActionKind, at: Time) -> bool {
        self.times.contains(&at)
            && !matches!(&self.board.ranks, Ranks::Users { actions: Some(actions), .. } if !actions.contains(rule))
    }
}
