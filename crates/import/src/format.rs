//! Which reader takes a file.

use std::{
    fmt,
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use serde_json::value::RawValue;

use crate::{
    OptionError, disqus, events, export,
    input::Input,
    json::{self, Object},
    reddit,
    sink::{Halt, Sink},
    source::Source,
    stack_exchange::{self, Dump},
    table::{self, JsonRows, Preset, Schema, presets},
    wxr, xml,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Events,
    /// What `upthread export` writes.
    Upthread,
    Table,
    Reddit,
    StackExchange,
    Disqus,
    /// A table with the columns of a known system.
    Preset(&'static Preset),
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        let readers = [
            Self::Events,
            Self::Upthread,
            Self::Table,
            Self::Reddit,
            Self::StackExchange,
            Self::Disqus,
        ];
        readers.into_iter().chain(presets::TABLES.map(Self::Preset))
    }

    fn preset(self) -> Option<&'static Preset> {
        if let Self::Preset(preset) = self { Some(preset) } else { None }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Events => "events",
            Self::Upthread => "upthread",
            Self::Table => "table",
            Self::Reddit => "reddit",
            Self::StackExchange => "stackexchange",
            Self::Disqus => "disqus",
            Self::Preset(preset) => preset.name,
        })
    }
}

impl FromStr for Format {
    type Err = OptionError;

    fn from_str(name: &str) -> Result<Self, OptionError> {
        Self::all().find(|format| format.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|format| format.to_string()).collect();
            OptionError(format!("one of {}", names.join(", ")))
        })
    }
}

/// Reads one file, and returns the format that it had.
pub(crate) fn read(
    source: &Source,
    sink: &mut Sink<'_>,
    dump: &mut Dump,
    progress: &Arc<AtomicU64>,
) -> Result<Format, Halt> {
    let named = sink.options.format;
    let table = named.filter(|format| format.preset().is_some()).unwrap_or(Format::Table);
    let schema = Schema::new(sink.options, table.preset());
    if source.is_zip() {
        table::read_workbook(source, sink, schema)?;
        progress.fetch_add(source.bytes, Ordering::Relaxed);
        return Ok(table);
    }

    let mut input = Input::open(source, sink.options, progress.clone())?;
    sink.row_bytes = input.row_bytes.clone();
    let first = input.start().trim_start().chars().next();
    let first = first.ok_or_else(|| sink.stop(1, "the file is empty"))?;
    // A table's title may start with any character.
    let first = Some(first).filter(|_| !source.is_named_as_delimited());
    let read = match (named, first) {
        (Some(Format::StackExchange | Format::Disqus), _)
        | (None | Some(Format::Preset(_)), Some('<')) => read_xml(&mut input, sink, dump),
        (Some(Format::Events | Format::Upthread | Format::Reddit), _) | (_, Some('{' | '[')) => {
            read_json(&mut input, sink, schema)
        }
        _ => table::read_delimited(&mut input, sink, schema).map(|()| table),
    };
    read.map_err(|halt| input.failure().map_or(halt, Halt::Failed))
}

fn read_xml(input: &mut Input, sink: &mut Sink<'_>, dump: &mut Dump) -> Result<Format, Halt> {
    let format = match &*xml::root_name(input.start()).to_lowercase() {
        "disqus" => Format::Disqus,
        "rss" => Format::Preset(&presets::WORDPRESS),
        root if stack_exchange::TABLES.contains(&root) => Format::StackExchange,
        _ => {
            let cause = "this XML is not from Disqus, WordPress or a Stack Exchange dump";
            return Err(sink.stop(1, cause));
        }
    };
    match format {
        _ if sink.options.format.is_some_and(|named| named != format) => {
            Err(sink.stop(1, format!("this is a {format} export; leave out --format")))
        }
        Format::Disqus => disqus::read(input, sink),
        Format::StackExchange if sink.is_checking() => Ok(()),
        Format::StackExchange => dump.read(input, sink),
        _ => wxr::read(input, sink),
    }
    .map(|()| format)
}

fn read_json(input: &mut Input, sink: &mut Sink<'_>, schema: Schema<'_>) -> Result<Format, Halt> {
    let named = sink.options.format.or(sink.options.rows.as_ref().map(|_| Format::Table));
    let format = named.unwrap_or_else(|| format_of_json(input, sink, &schema));
    match format {
        // Each of their rows can be understood alone.
        Format::Events | Format::Upthread | Format::Reddit if sink.is_checking() => Ok(()),
        Format::Events => events::read(input, sink),
        Format::Upthread => export::read(input, sink),
        Format::Reddit => reddit::read(input, sink),
        _ => JsonRows::read(input, sink, schema),
    }
    .map(|()| format)
}

/// By the file's first value. Finding it consumes the input, so the file is opened once more.
fn format_of_json(input: &Input, sink: &Sink<'_>, schema: &Schema<'_>) -> Format {
    let mut format = Format::Table;
    if let Ok(mut again) = Input::open(input.source, sink.options, Arc::default()) {
        // A fault is met again, and reported, by the format's own reader.
        _ = json::each_value(&mut again, &mut |_, value| {
            let Ok(value) = value else { return Ok(()) };
            format = format_of_value(value, schema);
            Err(Halt::Cancelled)
        });
    }
    format
}

fn format_of_value(value: &RawValue, schema: &Schema<'_>) -> Format {
    let object: Object<'_> = serde_json::from_str(value.get()).unwrap_or_default();
    let has = |key| object.contains_key(key);
    if (has("kind") && has("data")) || has("link_id") || (has("subreddit") && has("created_utc")) {
        Format::Reddit
    } else if export::is_header(&object) {
        Format::Upthread
    } else if events::is_event(&object, schema) {
        Format::Events
    } else {
        Format::Table
    }
}
