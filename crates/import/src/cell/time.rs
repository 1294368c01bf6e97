use jiff::{
    Timestamp,
    civil::{Date, Time},
    fmt::strtime,
    tz::{Offset, TimeZone},
};

use super::{pattern, plain};
use crate::{DateOrder, Options, sink::Problem};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What is known about how a column writes its times.
#[derive(Clone, Copy, Default)]
pub(crate) struct TimeRules<'a> {
    pub zone: Option<&'a TimeZone>,
    pub order: Option<DateOrder>,
    format: Option<&'a str>,
}

impl<'a> TimeRules<'a> {
    pub fn of(options: &'a Options) -> Self {
        Self {
            zone: options.time_zone.as_ref().map(|zone| &zone.0),
            order: options.date_order,
            format: options.time_format.as_ref().map(|format| format.0.as_str()),
        }
    }

    fn zone(self) -> TimeZone {
        self.zone.cloned().unwrap_or(TimeZone::UTC)
    }
}

/// Reads Unix time and the usual spellings of a date. An empty cell is `None`.
pub(crate) fn time(
    text: &str,
    rules: TimeRules<'_>,
) -> Result<Option<prost_types::Timestamp>, Problem> {
    let time = match rules.format {
        _ if text.is_empty() => return Ok(None),
        Some(format) => formatted(text, format, rules)
            .map_err(|error| format!("does not fit --time-format: {error}"))?,
        None => text.parse().or_else(|_| spelled(&plain(text), rules))?,
    };
    if time < Timestamp::UNIX_EPOCH {
        return Err("is before 1970".into());
    }
    Ok(Some(prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }))
}

fn unreadable() -> Problem {
    "is not a time such as 2024-03-15T10:20:30Z, 15 Mar 2024 10:20 or 1710498030; --time-format reads others".into()
}

fn formatted(text: &str, format: &str, rules: TimeRules<'_>) -> Result<Timestamp, jiff::Error> {
    let parts = strtime::parse(format, text)?;
    if parts.iana_time_zone().is_some() {
        return Ok(parts.to_zoned_datetime()?.timestamp());
    }
    if parts.offset().is_some() || parts.timestamp().is_some() {
        return parts.to_timestamp();
    }
    rules.zone().to_timestamp(parts.to_datetime()?)
}

fn spelled(text: &str, rules: TimeRules<'_>) -> Result<Timestamp, Problem> {
    let compact = pattern!(r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:(\d\d)(\d\d)(\d\d)?)?$");
    if let Some(parts) = compact.captures(text) {
        let [y, m, d, h, min, s] =
            [1, 2, 3, 4, 5, 6].map(|at| parts.get(at).map_or("00", |part| part.as_str()));
        return spelled(&format!("{y}-{m}-{d} {h}:{min}:{s}"), rules);
    }
    if text.starts_with(|c: char| c.is_ascii_digit())
        && let Ok(number) = text.parse()
    {
        return unix(text, number);
    }
    let (date, clock, offset) = split_clock(text)?;
    let zone = offset.map_or_else(|| rules.zone(), TimeZone::fixed);
    let time = calendar_date(&date, rules.order)?.to_datetime(clock);
    zone.to_timestamp(time).map_err(|_| unreadable())
}

/// In seconds, milliseconds, microseconds or nanoseconds: whichever is before the year 5000.
fn unix(text: &str, number: f64) -> Result<Timestamp, Problem> {
    if (30_000.0..60_000.0).contains(&number) {
        return Err("looks like a spreadsheet's day number; format the column as a date".into());
    }
    if pattern!(r"^[0-3]\d[0-3]\d(19|20)\d\d$").is_match(text) {
        return Err("looks like a date with no separators; write it as 2024-03-15".into());
    }
    // A spreadsheet shows at most six digits of such a number.
    if text.split_once('e').is_some_and(|(digits, _)| digits.len() <= "1.23456".len()) {
        return Err("was rounded by a spreadsheet; export the column as text".into());
    }
    let units = [(1e11, 1_000_000_000), (1e14, 1_000_000), (1e17, 1000), (1e20, 1)];
    let (_, nanos) = units.into_iter().find(|(limit, _)| number < *limit).ok_or_else(unreadable)?;
    let micros = || (number * nanos as f64 / 1e3).round() as i128;
    let nanos = text.parse::<i128>().map_or_else(|_| micros() * 1000, |whole| whole * nanos);
    Timestamp::from_nanosecond(nanos).map_err(|_| unreadable())
}

/// The text of the date, the time of day, and any offset from UTC.
fn split_clock(text: &str) -> Result<(String, Time, Option<Offset>), Problem> {
    let clock = pattern!(
        r"(?x)^(?<date>.*?)(?:t|\x20at\x20|\x20?(?<zh>[上下])午\x20?|\b)
          (?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,9})\d*)?)?
          \x20?(?:(?<half>[ap])\.?m\.?)?\x20?(?<utc>z|utc|gmt)?
          (?:(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?)?(?<year>\x20\d{4})?(?:\x20\(.*\))?$"
    );
    let Some(parts) = clock.captures(text) else {
        return Ok((text.into(), Time::midnight(), None));
    };
    let part = |name| parts.name(name).map_or("", |part| part.as_str());
    let number = |name| part(name).parse::<i8>().unwrap_or(0);

    let hour = match (number("hour"), [part("half"), part("zh")].concat().as_str()) {
        (hour @ ..=12, "a" | "上") => hour % 12,
        (hour @ ..=12, "p" | "下") => hour % 12 + 12,
        (hour, _) => hour,
    };
    let nanos = format!("{:0<9}", part("fraction")).parse().unwrap_or(0);
    let time =
        Time::new(hour, number("minute"), number("second"), nanos).map_err(|_| unreadable())?;

    let east = 3600 * i32::from(number("hours")) + 60 * i32::from(number("minutes"));
    let offset = Offset::from_seconds(if part("sign") == "-" { -east } else { east })
        .map_err(|_| unreadable())?;
    let is_zoned = !part("sign").is_empty() || !part("utc").is_empty();
    Ok(([part("date"), part("year")].concat(), time, is_zoned.then_some(offset)))
}

fn calendar_date(text: &str, order: Option<DateOrder>) -> Result<Date, Problem> {
    let (mut numbers, mut month) = (Vec::new(), None);
    for word in pattern!(r"\d+|[^\d ,./年月日-]+").find_iter(text).map(|word| word.as_str()) {
        let abbreviates = |name: &&str| word.len() >= 3 && name.starts_with(word);
        if let Ok(number) = word.parse::<i16>() {
            numbers.push(number);
        } else if let Some(place) = MONTHS.iter().position(abbreviates) {
            month = Some(place as i16 + 1);
        } else if !WEEKDAYS.iter().any(abbreviates) && !["st", "nd", "rd", "th"].contains(&word) {
            return Err(unreadable());
        }
    }
    let date = match (&numbers[..], month, order) {
        (&[year @ 1000..=9999, day] | &[day, year], Some(month), _)
        | (&[year @ 1000..=9999, month, day], None, _)
        | (&[day, month, year], None, Some(DateOrder::DayFirst))
        | (&[month, day, year], None, Some(DateOrder::MonthFirst)) => date(year, month, day),
        // In `24/03/15`, the year could also be the first number.
        (&[_, _, ..100], None, None) => return Err(Problem::Stop(DateOrder::ADVICE.into())),
        (&[first, second, year], None, None) => {
            let fits = match (date(year, second, first), date(year, first, second)) {
                (one, other) if one == other => return one.ok_or_else(no_such_day),
                (Some(_), Some(_)) => None,
                (Some(_), None) => Some(DateOrder::DayFirst),
                (None, _) => Some(DateOrder::MonthFirst),
            };
            return Err(Problem::DateOrder { fits });
        }
        _ => return Err(unreadable()),
    };
    date.ok_or_else(no_such_day)
}

fn no_such_day() -> Problem {
    "is not a day of the calendar".into()
}

fn date(year: i16, month: i16, day: i16) -> Option<Date> {
    let year = match year {
        ..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, options: &Options) -> Result<String, Problem> {
        let time = time(text, TimeRules::of(options))?.unwrap();
        Ok(Timestamp::new(time.seconds, time.nanos).unwrap().to_string())
    }

    #[test]
    fn the_usual_spellings_name_the_same_instant() {
        for text in [
            "1710512400",
            "1710512400000",
            "1710512400000000",
            "1710512400.0",
            "1.7105124e+09",
            "20240315142000",
            "202403151420",
            "2024-03-15T14:20:00Z",
            "2024-03-15 14:20",
            "2024-03-15T14:20:00.000",
            "2024-03-15 19:50:00+05:30",
            "2024-03-15 10:20:00 -0400",
            "2024-03-15 14:20:00+00",
            "2024-03-15 14:20:00 UTC",
            "2024/3/15 14:20",
            "15-Mar-24 14:20",
            "March 15th, 2024 at 2:20 p.m.",
            "Fri, 15 Mar 2024 14:20:00 GMT",
            "Fri Mar 15 14:20:00 +0000 2024",
            "Fri Mar 15 2024 22:20:00 GMT+0800 (China Standard Time)",
            "2024年3月15日 14:20",
            "2024/3/15 下午2:20:00",
            "2024年3月15日14:20",
        ] {
            assert_eq!(
                read(text, &Options::default()).as_deref(),
                Ok("2024-03-15T14:20:00Z"),
                "{text}"
            );
        }
    }

    #[test]
    fn the_time_zone_applies_only_to_times_that_name_none() {
        let options = Options { time_zone: "Asia/Shanghai".parse().ok(), ..Options::default() };
        assert_eq!(read("2024-03-15", &options).unwrap(), "2024-03-14T16:00:00Z");
        assert_eq!(read("2024-03-15 08:00 UTC", &options).unwrap(), "2024-03-15T08:00:00Z");
        assert_eq!(read("1710512400", &options).unwrap(), "2024-03-15T14:20:00Z");
    }

    #[test]
    fn a_time_format_reads_what_the_usual_spellings_do_not() {
        let options = |format: &str| Options {
            time_format: format.parse().ok(),
            time_zone: "+01:00".parse().ok(),
            ..Options::default()
        };
        for (format, text, time) in [
            ("%y/%m/%d %Hh%M", "24/03/15 15h20", "2024-03-15T14:20:00Z"),
            ("%d%m%Y", "15032024", "2024-03-14T23:00:00Z"),
            ("%d%m%Y %H%M %z", "15032024 1420 +0000", "2024-03-15T14:20:00Z"),
        ] {
            assert_eq!(read(text, &options(format)).unwrap(), time);
        }
        assert!(matches!(read("2024-03-15", &options("%d%m%Y")), Err(Problem::Skip(_))));
    }

    #[test]
    fn no_single_date_decides_the_order_of_day_and_month() {
        let fits = |text| read(text, &Options::default()).unwrap_err();
        assert_eq!(fits("1-2-2024 10:00"), Problem::DateOrder { fits: None });
        assert_eq!(fits("15.03.2024"), Problem::DateOrder { fits: Some(DateOrder::DayFirst) });
        assert!(matches!(fits("15/03/24"), Problem::Stop(cause) if cause.contains("--date-order")));
        let ordered =
            |order: &str| Options { date_order: order.parse().ok(), ..Options::default() };
        assert_eq!(read("01/02/2024", &ordered("dmy")).unwrap(), "2024-02-01T00:00:00Z");
        assert_eq!(read("01/02/2024", &ordered("mdy")).unwrap(), "2024-01-02T00:00:00Z");
    }

    #[test]
    fn what_would_be_misread_is_refused() {
        for text in [
            "45366.5",
            "15032024",
            "1.71E+09",
            "2024-02-30",
            "yesterday",
            "14:20",
            "2024-03-15 14:20 CST",
            "1969-12-31",
            "-5",
            "1e400",
        ] {
            assert!(matches!(read(text, &Options::default()), Err(Problem::Skip(_))), "{text}");
        }
    }
}
