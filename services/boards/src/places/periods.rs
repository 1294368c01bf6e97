//! Which periods a badge for a place is given in.

use std::{iter::successors, time::Duration};

use upthread_domain::{
    Time,
    board::PeriodLabel,
    calendar::{Period, Schedule},
};
use upthread_policy::boards::{Board, Boards, Place};

/// How far back a new badge reaches.
const MOST_PERIODS: usize = 1000;

/// For events from a period's last moments to arrive.
const GRACE: Duration = Duration::from_secs(60);

pub(super) struct Contest<'a> {
    boards: &'a Boards,
    board: &'a Board,
    pub place: &'a Place,
}

impl<'a> Contest<'a> {
    /// `None` unless the policy has a badge of this name for a place.
    pub fn named(boards: &'a Boards, badge: &str) -> Option<Self> {
        let (_, place) = boards.badges.places().find(|(name, _)| *name == badge)?;
        Some(Self { boards, board: boards.named(&place.board)?, place })
    }

    /// Whether the board has this period, and the badge is given in it. A longer `close_after` takes back
    /// no place.
    pub fn covers(&self, label: &str, now: Time) -> bool {
        let period = self.board.schedule.parse(label, &self.boards.calendar, now);
        period.is_ok_and(|period| self.is_since(&period) && self.end(&period) <= now - GRACE)
    }

    /// The finished periods that it is given in, latest first, with their ends. Without `since`, those
    /// go back to the one that ended at `first` or, if there is none, are only the latest.
    pub fn periods(
        &self,
        first: Option<Time>,
        now: Time,
    ) -> impl Iterator<Item = (PeriodLabel, Time)> {
        let finished_by = self.finished_by(now);
        let (all, is_bounded): (Box<dyn Iterator<Item = Period> + Send>, _) =
            match &self.board.schedule {
                Schedule::Every(unit) => {
                    let (unit, running) = (*unit, self.boards.calendar.period(*unit, finished_by));
                    let earlier = successors(Some(unit.before(&running)), move |later| {
                        Some(unit.before(later))
                    });
                    (Box::new(earlier), self.place.since.is_some())
                }
                Schedule::Seasons(seasons) => (Box::new(seasons.clone().into_iter().rev()), true),
                Schedule::All | Schedule::Window(_) => (Box::new(std::iter::empty()), true),
            };
        let count = if is_bounded || first.is_some() { MOST_PERIODS } else { 1 };
        let first = first.filter(|_| !is_bounded).unwrap_or(Time(1));
        all.take(count)
            .filter(|period| self.is_since(period))
            .map(|period| (period.label.clone(), self.end(&period)))
            .filter(move |(_, end)| (first..=finished_by).contains(end))
    }

    /// Changes whenever another period finishes.
    pub fn progress(&self, now: Time) -> Vec<PeriodLabel> {
        match &self.board.schedule {
            // Seasons may overlap, so the last to begin may not be the last to end.
            Schedule::Seasons(_) => self.periods(None, now).map(|(label, _)| label).collect(),
            other => vec![other.current(&self.boards.calendar, self.finished_by(now)).label],
        }
    }

    /// A period has finished if it ended by this time. One that closes must have closed.
    fn finished_by(&self, now: Time) -> Time {
        now - self.board.close_after.unwrap_or_default().max(GRACE)
    }

    fn end(&self, period: &Period) -> Time {
        self.boards.calendar.times(period).end
    }

    fn is_since(&self, period: &Period) -> bool {
        self.place.since.is_none_or(|day| period.end > day.into())
    }
}

#[cfg(test)]
mod tests {
    use upthread_policy::{Policy, PolicyFiles};

    use super::*;

    /// A time in January 1970, whose first day has the number 1.
    fn at(day: u64, minute: u64) -> Time {
        Time(0) + Duration::from_secs((day - 1) * 86_400 + minute * 60)
    }

    fn periods(board: &str, badge: &str, first: Option<Time>, now: Time) -> Vec<String> {
        let seasons = "[seasons]\nlong = { from = 1970-01-01, to = 1970-01-20 }\nshort = { from = 1970-01-02, to = 1970-01-03 }";
        let boards = format!(
            "[boards.b]\nof = 'users'\n{board}\n[badges.won]\nboard = 'b'\n{badge}\n{seasons}"
        );
        let files = [
            ("traffic.toml", "default = 's'"),
            ("strategies/s.toml", "score = 1"),
            ("boards.toml", &boards),
        ];
        let files: PolicyFiles =
            files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        let policy = Policy::compile(&files, &[]).unwrap();
        let contest = Contest::named(policy.boards().unwrap(), "won").unwrap();
        let labels =
            Vec::from_iter(contest.periods(first, now).map(|(label, _)| label.to_string()));
        assert!(labels.iter().all(|label| contest.covers(label, now)));
        labels
    }

    #[test]
    fn a_period_finishes_a_minute_after_its_end_or_when_it_closes() {
        let (open, closing) = ("period = 'day'", "period = 'day'\nclose_after = '2h'");
        assert_eq!(periods(open, "", None, at(10, 0)), ["1970-01-08"]);
        assert_eq!(periods(open, "", None, at(10, 1)), ["1970-01-09"]);
        assert_eq!(periods(closing, "", None, at(10, 119)), ["1970-01-08"]);
        assert_eq!(periods(closing, "", None, at(10, 120)), ["1970-01-09"]);
        assert_eq!(periods("period = 'season'", "", None, at(10, 1)), ["short"]);
        assert_eq!(periods("period = 'season'", "", None, at(21, 1)), ["short", "long"]);
    }

    #[test]
    fn a_badge_reaches_back_to_its_since_or_its_first_period_but_not_without_end() {
        let expected = ["1970-01-09", "1970-01-08", "1970-01-07"];
        assert_eq!(periods("period = 'day'", "since = 1970-01-07", None, at(10, 1)), expected);
        assert_eq!(periods("period = 'day'", "", Some(at(8, 0)), at(10, 1)), expected);
        assert_eq!(periods("period = 'day'", "since = 1971-01-01", None, at(10, 1)), [""; 0]);
        assert_eq!(periods("period = 'hour'", "since = 1900-01-01", None, at(900, 1)).len(), 1000);
    }
}
