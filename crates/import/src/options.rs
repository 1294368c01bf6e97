//! What a user can say about the files. Each option parses from its flag's text.

use std::str::FromStr;

use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};

use crate::table::Field;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub columns: Vec<Mapping>,
    /// Overrides the files' own topics.
    pub topic: Option<String>,
    pub encoding: Option<Encoding>,
    pub time_zone: Option<Zone>,
    pub date_order: Option<DateOrder>,
    /// A table's rows are [`crate::Example`]s, and not comments.
    pub examples: bool,
}

impl Options {
    /// The fields that a table is searched for.
    pub(crate) fn fields(&self) -> &'static [Field] {
        if self.examples { &[Field::Text, Field::Label] } else { &Field::OF_COMMENTS }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct OptionError(String);

fn expected(what: &str) -> OptionError {
    OptionError(what.to_owned())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Events,
    Table,
    Reddit,
    StackExchange,
}

impl FromStr for Format {
    type Err = OptionError;

    fn from_str(name: &str) -> Result<Self, OptionError> {
        match name.to_lowercase().as_str() {
            "events" => Ok(Self::Events),
            "table" => Ok(Self::Table),
            "reddit" => Ok(Self::Reddit),
            "stackexchange" => Ok(Self::StackExchange),
            _ => Err(expected("events, table, reddit or stackexchange")),
        }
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
            let fields = Field::list(&Field::ALL);
            expected(&format!("FIELD=COLUMN, where the field is one of {fields}"))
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
