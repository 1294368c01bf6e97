use jiff::{
    Timestamp,
    civil::{Date, Time},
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

/// Reads Unix time and the usual spellings of a date. An empty cell is `None`.
pub(crate) fn time(
    text: &str,
    options: &Options,
) -> Result<Option<prost_types::Timestamp>, Problem> {
    let time = match text.parse() {
        Ok(time) => time,
        Err(_) if text.is_empty() => return Ok(None),
        Err(_) => spelled(&plain(text), options)?,
    };
    if time < Timestamp::UNIX_EPOCH {
        return Err("is before 1970".into());
    }
    Ok(Some(prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }))
}

fn unreadable() -> Problem {
    "is not a time such as 2024-03-15T10:20:30Z, 15 Mar 2024 10:20 or 1710498030".into()
}

fn spelled(text: &str, options: &Options) -> Result<Timestamp, Problem> {
    let compact = pattern!(r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:(\d\d)(\d\d)(\d\d)?)?$");
    if let Some(parts) = compact.captures(text) {
        let [y, m, d, h, min, s] =
            [1, 2, 3, 4, 5, 6].map(|at| parts.get(at).map_or("00", |part| part.as_str()));
        return spelled(&format!("{y}-{m}-{d} {h}:{min}:{s}"), options);
    }
    if text.starts_with(|c: char| c.is_ascii_digit())
        && let Ok(number) = text.parse()
    {
        return unix(text, number);
    }
    let (date, clock, offset) = split_clock(text)?;
    let zone = offset.map(TimeZone::fixed).or(options.time_zone.clone().map(|zone| zone.0));
    let time = calendar_date(&date, options.date_order)?.to_datetime(clock);
    zone.unwrap_or(TimeZone::UTC).to_timestamp(time).map_err(|_| unreadable())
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
    let (year, month, day) = match (&numbers[..], month) {
        (&[year @ 1000..=9999, day] | &[day, year], Some(month))
        | (&[year @ 1000..=9999, month, day], None) => (year, month, day),
        (&[first, second, year], None) => {
            match order.map_or_else(|| evident_order(first, second, year), Ok)? {
                DateOrder::DayFirst => (year, second, first),
                DateOrder::MonthFirst => (year, first, second),
            }
        }
        _ => return Err(unreadable()),
    };
    let year = match year {
        ..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    };
    let narrow = |number: i16| i8::try_from(number).unwrap_or(0);
    Date::new(year, narrow(month), narrow(day)).map_err(|_| "is not a day of the calendar".into())
}

fn evident_order(first: i16, second: i16, year: i16) -> Result<DateOrder, Problem> {
    // A two-digit year is ambiguous: in `24/03/15` it could also be the first number.
    match (first, second) {
        (13.., _) if year >= 100 => Ok(DateOrder::DayFirst),
        (_, 13..) if year >= 100 => Ok(DateOrder::MonthFirst),
        _ if first == second && year >= 100 => Ok(DateOrder::DayFirst),
        _ => Err(Problem::Stop(
            "is ambiguous: the day or the month may come first; add --date-order dmy or --date-order mdy".into(),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, options: &Options) -> Result<String, Problem> {
        let time = time(text, options)?.unwrap();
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
            "15/03/2024 14:20",
            "3/15/2024 2:20 PM",
            "15.03.2024 14:20",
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
    fn an_ambiguous_date_stops_the_import_until_the_order_is_given() {
        for text in ["01/02/2024", "03.04.2024", "1-2-2024 10:00", "15/03/24"] {
            let problem = read(text, &Options::default());
            assert!(
                matches!(problem, Err(Problem::Stop(cause)) if cause.contains("--date-order")),
                "{text}"
            );
        }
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
