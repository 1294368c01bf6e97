//! Splits JSON Lines, an array, or values written one after another, without holding them all.

mod wrapper;

use std::{collections::BTreeMap, fmt, io::BufRead};

use serde::de::{self, Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;
pub(crate) use wrapper::{Outer, Wrapper};

use crate::{
    input::Input,
    sink::{Halt, Problem},
};

pub(crate) type Object<'a> = BTreeMap<String, &'a RawValue>;

/// Takes the line on which a value starts, and the value or what is wrong with that line.
type Each<'e> = dyn FnMut(u64, Result<&RawValue, Problem>) -> Result<(), Halt> + 'e;

pub(crate) fn each_value(input: &mut Input, each: &mut Each<'_>) -> Result<(), Halt> {
    let is_array = input.start().trim_start().starts_with('[');
    if !is_array && !spans_lines(input.start()) {
        return each_line(input, each);
    }

    let line = input.line.clone();
    let mut halt = None;
    let mut take = |value: Box<RawValue>| {
        halt = each(first_line(&value, line.get()), Ok(&value)).err();
        halt.is_none()
    };
    let mut json = serde_json::Deserializer::from_reader(&mut *input);
    let read = if is_array {
        json.deserialize_seq(Elements(&mut take)).and_then(|()| json.end())
    } else {
        json.into_iter().try_for_each(|value| proceed(take(value?)))
    };
    read.map_err(|error| halt.unwrap_or_else(|| input.stop(error.line() as u64, cause(&error))))
}

/// Whether the first value goes on in the second line. In JSON Lines, that line is an object of its own.
fn spans_lines(start: &str) -> bool {
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_unfinished = |line| serde_json::from_str::<IgnoredAny>(line).is_err_and(|e| e.is_eof());
    match (lines.next(), lines.next()) {
        (Some(first), Some(second)) => {
            is_unfinished(first) && (first.ends_with('[') || !second.starts_with('{'))
        }
        _ => false,
    }
}

/// Reads one value a line, so that a broken value loses only its own line.
fn each_line(input: &mut Input, each: &mut Each<'_>) -> Result<(), Halt> {
    let mut text = String::new();
    loop {
        let line = input.line.get();
        text.clear();
        if input.read_line(&mut text).map_err(|error| input.stop(line, error))? == 0 {
            return Ok(());
        }
        if !text.trim().is_empty() {
            each(line, serde_json::from_str(&text).map_err(|error| cause(&error).into()))?;
        }
    }
}

fn first_line(value: &RawValue, last_line: u64) -> u64 {
    last_line.saturating_sub(value.get().matches('\n').count() as u64).max(1)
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
