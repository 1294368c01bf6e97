//! Periods are ranges of local time, so a day may have 23 hours, and an hour may last two.

use std::{iter::successors, ops::Range, time::Duration};

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime, ISOWeekDate, Weekday},
    tz::TimeZone,
};

use crate::{Time, board::PeriodLabel};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Period {
    pub label: PeriodLabel,
    pub start: DateTime,
    /// The first moment after the period.
    pub end: DateTime,
}

impl Period {
    pub fn all() -> Self {
        Self { label: "all".into(), start: DateTime::MIN, end: DateTime::MAX }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Hour,
    Day,
    Week,
    Month,
}

impl Unit {
    pub const ALL: [Self; 4] = [Self::Hour, Self::Day, Self::Week, Self::Month];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    pub fn at(self, local: DateTime) -> Period {
        let (day, midnight) = (local.date(), local.start_of_day());
        let (label, start, length) = match self {
            Self::Hour => {
                (format!("{day}T{:02}", local.hour()), day.at(local.hour(), 0, 0, 0), 1.hour())
            }
            Self::Day => (day.to_string(), midnight, 1.day()),
            Self::Week => {
                let (week, monday) = (
                    day.iso_week_date(),
                    midnight.saturating_sub(day.weekday().to_monday_zero_offset().days()),
                );
                (format!("{:04}-W{:02}", week.year(), week.week()), monday, 1.week())
            }
            Self::Month => (
                format!("{:04}-{:02}", day.year(), day.month()),
                midnight.first_of_month(),
                1.month(),
            ),
        };
        Period { label: label.into(), start, end: start.saturating_add(length) }
    }

    /// Parses a label. It accepts only the spelling that [`Self::at`] gives.
    pub fn parse(self, label: &str) -> Option<Period> {
        let start = match self {
            Self::Hour | Self::Day => label.parse().ok()?,
            Self::Month => format!("{label}-01").parse::<Date>().ok()?.into(),
            Self::Week => {
                let (year, week) = label.split_once("-W")?;
                ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, Weekday::Monday)
                    .ok()?
                    .date()
                    .into()
            }
        };
        Some(self.at(start)).filter(|period| *period.label == *label)
    }

    pub fn overlapping(self, other: &Period) -> impl Iterator<Item = Period> {
        successors(Some(self.at(other.start)), move |last| {
            (last.end < other.end).then(|| self.at(last.end))
        })
    }

    pub fn before(self, period: &Period) -> Period {
        self.at(period.start.saturating_sub(1.second()))
    }
}

#[derive(Clone, Debug)]
pub struct Calendar(pub TimeZone);

impl Calendar {
    pub fn local(&self, time: Time) -> DateTime {
        self.0.to_datetime(Timestamp::from_nanosecond(time.0.into()).unwrap_or_default())
    }

    pub fn period(&self, unit: Unit, time: Time) -> Period {
        unit.at(self.local(time))
    }

    pub fn times(&self, period: &Period) -> Range<Time> {
        self.time(period.start)..self.time(period.end)
    }

    fn time(&self, local: DateTime) -> Time {
        match self.0.to_timestamp(local) {
            Ok(time) => Time(time.as_nanosecond().clamp(0, i64::MAX.into()) as i64),
            Err(_) if local.year() < 0 => Time(0),
            Err(_) => Time::END,
        }
    }
}

/// Which periods a board has.
#[derive(Clone, Debug, PartialEq)]
pub enum Schedule {
    All,
    Every(Unit),
    /// In the order of their starts. There is at least one, and they may overlap.
    Seasons(Vec<Period>),
    /// One period that moves on an hour at a time. It covers this long, back to a whole hour.
    Window(Duration),
}

impl Schedule {
    pub fn current(&self, calendar: &Calendar, now: Time) -> Period {
        match self {
            Self::All => Period::all(),
            Self::Every(unit) => calendar.period(*unit, now),
            Self::Seasons(seasons) => {
                let now = calendar.local(now);
                let begun = || seasons.iter().rev().filter(|season| season.start <= now);
                let current =
                    begun().find(|season| now < season.end).or(begun().next()).or(seasons.first());
                current.cloned().unwrap_or_else(Period::all)
            }
            Self::Window(length) => Period {
                label: format!("{}h", length.as_secs() / 3600).into(),
                start: calendar.period(Unit::Hour, now - *length).start,
                end: DateTime::MAX,
            },
        }
    }

    /// This schedule's periods that overlap `other`.
    pub fn overlapping(&self, other: &Period, calendar: &Calendar, now: Time) -> Vec<Period> {
        let mut periods = match self {
            Self::Every(unit) => unit.overlapping(other).collect(),
            Self::Seasons(seasons) => seasons.clone(),
            Self::All | Self::Window(_) => vec![self.current(calendar, now)],
        };
        periods.retain(|period| period.start < other.end && other.start < period.end);
        periods
    }

    /// Finds the period with this label, or the current one if it is empty. The error says which
    /// labels are valid.
    pub fn parse(&self, label: &str, calendar: &Calendar, now: Time) -> Result<Period, String> {
        let current = self.current(calendar, now);
        match self {
            _ if label.is_empty() || *label == *current.label => Ok(current),
            Self::Every(unit) => unit.parse(label).ok_or_else(|| {
                format!("must name one {}, such as {:?}", unit.name(), &*current.label)
            }),
            Self::Seasons(seasons) => {
                seasons.iter().find(|season| *season.label == *label).cloned().ok_or_else(|| {
                    let names: Vec<_> = seasons.iter().map(|season| &*season.label).collect();
                    format!("must be one of the seasons: {:.1000}", names.join(", "))
                })
            }
            Self::All | Self::Window(_) => {
                Err(format!("must be empty or {:?}, the board's only one", &*current.label))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        Time(text.parse::<Timestamp>().unwrap().as_nanosecond() as i64)
    }

    fn calendar(zone: &str) -> Calendar {
        Calendar(TimeZone::get(zone).unwrap())
    }

    #[test]
    fn a_week_belongs_to_the_year_of_its_thursday() {
        let week = |day| calendar("UTC").period(Unit::Week, time(day)).label.to_string();
        assert_eq!(["2024-12-30T00:00Z", "2027-01-01T00:00Z"].map(week), ["2025-W01", "2026-W53"]);
    }

    #[test]
    fn periods_follow_daylight_saving() {
        let hours = |zone, unit: Unit, label| {
            let times = calendar(zone).times(&unit.parse(label).unwrap());
            (times.end - times.start).as_secs_f64() / 3600.0
        };
        assert_eq!(hours("America/New_York", Unit::Day, "2026-03-08"), 23.0);
        assert_eq!(hours("America/New_York", Unit::Week, "2026-W44"), 169.0);
        assert_eq!(hours("America/New_York", Unit::Hour, "2026-11-01T01"), 2.0);
        assert_eq!(hours("America/New_York", Unit::Hour, "2026-03-08T02"), 0.0);
        assert_eq!(hours("America/Santiago", Unit::Day, "2026-09-06"), 23.0);
    }

    #[test]
    fn every_moment_is_within_the_period_that_its_label_names() {
        let mut random = fastrand::Rng::with_seed(7);
        for zone in ["UTC", "America/Havana", "Asia/Kathmandu", "Australia/Lord_Howe"] {
            for unit in Unit::ALL.into_iter().cycle().take(20_000) {
                let (calendar, at) = (
                    calendar(zone),
                    Time(random.i64(time("2024-01-01T00:00Z").0..time("2028-01-01T00:00Z").0)),
                );
                let period = unit.parse(&calendar.period(unit, at).label).unwrap();
                assert!(calendar.times(&period).contains(&at), "{zone} {period:?} {at:?}");
            }
        }
    }

    #[test]
    fn a_label_has_one_spelling() {
        for label in [
            "2025-W53",
            "2026-W1",
            "2026-w01",
            "2026-13",
            "2026-02-30",
            "20260308",
            "2026-03-08T24",
            "2026-03-08T14:00",
            "9999-W99",
            "",
        ] {
            assert_eq!(
                Unit::ALL.map(|unit| unit.parse(label)),
                [None, None, None, None],
                "{label}"
            );
        }
        for (unit, label) in [(Unit::Day, "9999-12-31"), (Unit::Day, "0000-01-01")] {
            let times = calendar("Asia/Tokyo").times(&unit.parse(label).unwrap());
            assert!(times.is_empty());
        }
    }
}
