//! Values that events set, and which of two events wins.

use std::time::Duration;

use crate::Time;

/// A time that is further ahead of the present than this comes from a wrong clock.
const MAX_LEAD: Duration = Duration::from_secs(5 * 60);

/// An event that arrives later than this is history: nobody knows what its user was shown.
const MAX_LAG: Duration = Duration::from_secs(3600);

/// When an event happened, as far as that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventTime {
    stated: Option<Time>,
    received: Time,
    /// For an import, the time of its row. It also replaces a fact of exactly that time.
    row_time: Option<Time>,
}

impl EventTime {
    /// A stated time from a wrong clock is the same as none.
    pub fn new(stated: Option<Time>, received: Time) -> Self {
        let stated = stated.filter(|time| *time <= received + MAX_LEAD);
        Self { stated, received, row_time: None }
    }

    /// Dates an import before every other event. Live events then outrank it, and the next import
    /// replaces it, whatever times the files give.
    pub fn backfilled(self) -> Self {
        Self { stated: Some(Time(0)), row_time: self.stated, ..self }
    }

    /// The time that the site gave.
    pub fn stated(self) -> Option<Time> {
        self.stated
    }

    pub(crate) fn received(self) -> Time {
        self.received
    }

    pub fn at(self) -> Time {
        self.stated.unwrap_or(self.received)
    }

    pub fn is_recent(self) -> bool {
        self.received - self.at() <= MAX_LAG
    }

    /// For ranking, where a time in the future would be an advantage.
    pub fn capped(self) -> Time {
        self.at().min(self.received)
    }

    /// The time to store if this event wins over what was stored at `held`.
    ///
    /// An event with no time means "now", so it always wins, whatever any clock said before.
    pub(crate) fn supersedes(self, held: Time) -> Option<Time> {
        match self.stated {
            None => Some(self.received.max(held + Duration::from_nanos(1))),
            Some(at) if self.row_time == Some(held) => Some(at),
            Some(at) => (at >= held || held > self.received + MAX_LEAD).then_some(at),
        }
    }
}

/// A value that events set. The latest time wins, so the order of arrival does not matter. At equal
/// times the later arrival wins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fact<T> {
    pub value: T,
    pub at: Time,
}

impl<T: PartialEq> Fact<T> {
    /// Returns whether the fact now has this value. If not, the event lost to a later one.
    pub fn set(&mut self, value: T, time: EventTime) -> bool {
        let is_same = self.at.has_happened() && self.value == value;
        // With no time of its own, the same value again is a retry.
        let is_retry = is_same && time.stated.is_none();
        match time.supersedes(self.at).filter(|_| !is_retry) {
            Some(at) => *self = Self { value, at },
            None => return is_same,
        }
        true
    }

    /// As [`Self::set`], but the same value again also outranks whatever was dated before it. For bans
    /// and deletions, which a delayed event must not lift.
    pub(crate) fn insist(&mut self, value: T, time: EventTime) -> bool {
        let Some(at) = time.supersedes(self.at) else { return self.value == value };
        *self = Self { value, at };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: i64) -> Time {
        Time(count * 1_000_000_000)
    }

    fn time(stated: Option<i64>, received: i64) -> EventTime {
        EventTime::new(stated.map(seconds), seconds(received))
    }

    #[test]
    fn an_undated_event_beats_a_later_fact_and_that_facts_redelivery() {
        let mut fact = Fact::default();
        assert!(fact.set("ahead", time(Some(130), 100)));
        assert!(fact.set("now", time(None, 101)));
        assert!(!fact.set("ahead", time(Some(130), 102)));
        assert_eq!(fact.value, "now");
    }

    #[test]
    fn a_fact_that_a_wrong_clock_dated_does_not_outrank_a_dated_event() {
        let mut fact = Fact::default();
        fact.set("an hour ahead", time(None, 3700));
        assert!(fact.set("later", time(Some(101), 101)));
        assert_eq!(fact, Fact { value: "later", at: seconds(101) });
    }

    #[test]
    fn an_import_replaces_an_import_and_a_fact_of_its_own_time_but_no_other() {
        let import = |row_time| time(row_time, 900).backfilled();
        let mut fact = Fact { value: 1, at: seconds(50) };
        assert!(!fact.set(2, import(Some(60))) && !fact.set(2, import(None)));
        assert!(fact.set(2, import(Some(50))) && fact.set(3, import(Some(40))));
        assert!(fact.set(4, import(None)) && fact.set(5, time(Some(10), 900)));
    }

    #[test]
    fn only_a_dated_repeat_moves_the_time() {
        let mut fact = Fact::default();
        fact.set(false, time(None, 100));
        assert!(fact.set(false, time(None, 200)) && fact.set(false, time(Some(50), 200)));
        assert_eq!(fact.at, seconds(100));
        fact.set(false, time(Some(150), 200));
        assert_eq!(fact.at, seconds(150));
    }
}
