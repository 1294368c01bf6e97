//! What a user can say about the files. Each option parses from its flag's text.

use std::str::FromStr;

use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};

use crate::{Format, table::Field};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub columns: Vec<Mapping>,
    /// Overrides the files' own topics.
    pub topic: Option<String>,
    pub encoding: Option<Encoding>,
    pub time_zone: Option<Zone>,
    pub date_order: Option<DateOrder>,
    pub time_format: Option<TimeFormat>,
    /// The path of the rows inside a JSON wrapper, or the name of a workbook's sheet.
    pub rows: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub escapes: Option<Escapes>,
    /// Columns that are left unread on purpose.
    pub ignore: Vec<String>,
    /// Parents that mean the top level. `topic_id` stands for the row's own topic.
    pub top_level: Vec<String>,
    /// Authors that mean nobody, in place of the usual ones.
    pub guests: Vec<String>,
    /// Each comment's id is a hash of its author, time and text.
    pub make_ids: bool,
    /// A parent that no row is, is a comment all the same.
    pub missing_parents: bool,
    /// A table's rows are [`crate::Example`]s, and not comments.
    pub examples: bool,
}

impl Options {
    /// The fields that a table is searched for.
    pub(crate) fn fields(&self) -> &'static [Field] {
        if self.examples { &Field::OF_EXAMPLES } else { &Field::OF_COMMENTS }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct OptionError(pub(crate) String);

fn expected(what: &str) -> OptionError {
    OptionError(what.to_owned())
}

/// How a delimited file writes a cell that holds the delimiter or a line break.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Escapes {
    Quotes,
    Backslash,
    None,
}

impl Escapes {
    pub(crate) const ADVICE: &str =
        "add --escapes backslash for the output of psql or mysql, or else --escapes none";
}

impl FromStr for Escapes {
    type Err = OptionError;

    fn from_str(name: &str) -> Result<Self, OptionError> {
        match name.to_lowercase().as_str() {
            "quotes" => Ok(Self::Quotes),
            "backslash" => Ok(Self::Backslash),
            "none" => Ok(Self::None),
            _ => Err(expected("quotes, backslash or none")),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Delimiter(pub(crate) u8);

impl FromStr for Delimiter {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Self(b'\t')),
            [byte] if !b"\"\\\r\n".contains(byte) => Ok(Self(*byte)),
            _ => Err(expected("`tab`, or one ASCII character that is no quote or backslash")),
        }
    }
}

/// A pattern as `strptime` takes it.
#[derive(Clone, Debug)]
pub struct TimeFormat(pub(crate) String);

impl FromStr for TimeFormat {
    type Err = OptionError;

    fn from_str(pattern: &str) -> Result<Self, OptionError> {
        let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
        let is_valid =
            pattern.contains('%') && jiff::fmt::strtime::format(pattern, &sample).is_ok();
        let format = is_valid.then(|| Self(pattern.to_owned()));
        format.ok_or_else(|| expected("a strptime pattern such as '%d/%m/%y %H:%M'"))
    }
}

/// Which column a field is read from, written as `field=column`.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(crate) field: Field,
    pub(crate) column: String,
}

impl FromStr for Mapping {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let parts = text.split_once('=').filter(|(_, column)| !column.trim().is_empty());
        let mapping = parts.and_then(|(field, column)| {
            Some(Self { field: Field::named(field)?, column: column.to_owned() })
        });
        mapping.ok_or_else(|| {
            let fields = Field::list(&Field::OF_COMMENTS);
            expected(&format!("FIELD=COLUMN, where the field is one of {fields}, or label"))
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = OptionError;

    fn from_str(label: &str) -> Result<Self, OptionError> {
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or_else(|| {
            expected("an encoding such as utf-8, utf-16le, windows-1252, gbk, big5 or shift_jis")
        })
    }
}

#[derive(Clone, Debug)]
pub struct Zone(pub(crate) TimeZone);

impl FromStr for Zone {
    type Err = OptionError;

    fn from_str(name: &str) -> Result<Self, OptionError> {
        let zone = DateTimeParser::new().parse_time_zone(name);
        zone.map(Self).map_err(|_| expected("a zone such as Asia/Shanghai, UTC or +08:00"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    pub(crate) const ADVICE: &str = "is ambiguous: the day or the month may come first; add --date-order dmy, --date-order mdy or --time-format";
}

impl FromStr for DateOrder {
    type Err = OptionError;

    fn from_str(name: &str) -> Result<Self, OptionError> {
        match name.to_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(expected("dmy or mdy")),
        }
    }
}
