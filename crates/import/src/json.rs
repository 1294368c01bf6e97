//! Splits JSON Lines, an array, or values written one after another, without holding them all.

use std::{collections::BTreeMap, fmt, io::BufRead};

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::{
    Format,
    input::Input,
    sink::{Halt, Sink},
};

pub(crate) type Object<'a> = BTreeMap<String, &'a RawValue>;

/// Takes a value and the line on which it starts.
type Each<'e> = dyn FnMut(&mut Sink<'_>, u64, &RawValue) -> Result<(), Halt> + 'e;

pub(crate) fn each_value(
    input: &mut Input,
    sink: &mut Sink<'_>,
    each: &mut Each<'_>,
) -> Result<(), Halt> {
    let first_line = input.start().trim_start().lines().next().unwrap_or_default().trim();
    let (is_array, is_indented) = (first_line.starts_with('['), first_line == "{");
    if !is_array && !is_indented {
        return each_line(input, sink, each);
    }

    let line = input.line.clone();
    let mut halt = None;
    let mut take = |value: Box<RawValue>| {
        let start = line.get().saturating_sub(value.get().matches('\n').count() as u64);
        halt = each(sink, start, &value).err();
        halt.is_none()
    };
    let mut json = serde_json::Deserializer::from_reader(input);
    let read = if is_array {
        json.deserialize_seq(Elements(&mut take)).and_then(|()| json.end())
    } else {
        json.into_iter().try_for_each(|value| proceed(take(value?)))
    };
    read.map_err(|error| halt.unwrap_or_else(|| sink.stop(error.line() as u64, cause(&error))))
}

/// Reads one value a line, so that a broken value loses only its own line.
fn each_line(input: &mut Input, sink: &mut Sink<'_>, each: &mut Each<'_>) -> Result<(), Halt> {
    for (line, text) in (1..).zip(input.lines()) {
        let text = text.map_err(|error| sink.stop(line, error))?;
        match serde_json::from_str(&text) {
            Ok(value) => each(sink, line, value)?,
            Err(_) if text.trim().is_empty() => {}
            Err(error) => sink.row(line, Err(cause(&error).into()))?,
        }
    }
    Ok(())
}

pub(crate) fn format_of(value: &RawValue) -> Format {
    let object: Object<'_> = serde_json::from_str(value.get()).unwrap_or_default();
    let has = |key| object.contains_key(key);
    let holds_event = |(key, value): (&String, &&RawValue)| {
        value.get().starts_with('{') && upthread_proto::json::is_event_kind(key)
    };
    if (has("kind") && has("data")) || has("link_id") || (has("subreddit") && has("created_utc")) {
        Format::Reddit
    } else if object.iter().any(holds_event) {
        Format::Events
    } else {
        Format::Table
    }
}

/// Without serde's position, which counts from the start of the value and not of the file.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    if error.is_data() { format!("{message:.300}") } else { format!("not valid JSON: {message}") }
}

struct Elements<'t>(&'t mut dyn FnMut(Box<RawValue>) -> bool);

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            proceed((self.0)(element))?;
        }
        Ok(())
    }
}

fn proceed<E: de::Error>(wanted: bool) -> Result<(), E> {
    if wanted { Ok(()) } else { Err(E::custom("stopped")) }
}
