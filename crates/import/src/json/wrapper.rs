//! Streams the rows that lie inside other objects, as in `{"data": {"comments": […]}}`.

use std::{collections::BTreeMap, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::{RawValue, to_raw_value};

use super::{cause, each_line, first_line, proceed, spans_lines};
use crate::{
    input::{Input, RowBytes},
    sink::{Halt, Problem},
    table::key,
};

/// Values of the object that holds the rows.
pub(crate) type Outer = BTreeMap<String, Box<RawValue>>;

type EachRow<'e> = dyn FnMut(u64, Result<&RawValue, Problem>, &Outer) -> Result<(), Halt> + 'e;

pub(crate) struct Wrapper<'a> {
    /// The keys that lead to the rows, joined by dots. An array on the way is searched throughout.
    pub path: &'a str,
    /// What the rows need of the object that holds them.
    pub outer_keys: Vec<String>,
    /// An object that is no wrapper is a row itself.
    pub is_optional: bool,
}

impl Wrapper<'_> {
    pub fn each_row(&self, input: &mut Input, each: &mut EachRow<'_>) -> Result<(), Halt> {
        let (line, start) = (input.line.clone(), input.start().trim());
        let is_lines = start.starts_with('{') && start.contains('\n') && !spans_lines(start);
        let mut walk = Walk {
            wrapper: self,
            keys: self.path.split('.').map(key).collect(),
            row_bytes: input.row_bytes.clone(),
            line: &|| line.get(),
            fixed_line: None,
            each,
            found: false,
            halt: None,
        };
        if is_lines {
            each_line(input, &mut |line, value| {
                walk.fixed_line = Some(line);
                let read = value.and_then(|value| {
                    let level = Level { walk: &mut walk, depth: 0, outer: &Outer::new() };
                    level.deserialize(value).map_err(|error| cause(&error).into())
                });
                match (walk.halt.take(), read) {
                    (Some(halt), _) => Err(halt),
                    (None, Err(problem)) => (walk.each)(line, Err(problem), &Outer::new()),
                    (None, Ok(())) => Ok(()),
                }
            })?;
        } else {
            let mut json = serde_json::Deserializer::from_reader(&mut *input);
            while json.end().is_err() {
                let level = Level { walk: &mut walk, depth: 0, outer: &Outer::new() };
                if let Err(error) = level.deserialize(&mut json) {
                    let stop = || input.stop(line.get(), cause(&error));
                    return Err(walk.halt.unwrap_or_else(stop));
                }
            }
        }
        if walk.found || self.is_optional {
            return Ok(());
        }
        Err(input.stop(1, format!("there is nothing at `{}`; check --rows", self.path)))
    }
}

struct Walk<'w, 'e> {
    wrapper: &'w Wrapper<'w>,
    keys: Vec<String>,
    row_bytes: RowBytes,
    line: &'w dyn Fn() -> u64,
    /// In JSON Lines, the input is already past the line that is being walked.
    fixed_line: Option<u64>,
    each: &'w mut EachRow<'e>,
    found: bool,
    halt: Option<Halt>,
}

impl Walk<'_, '_> {
    fn row<E: de::Error>(&mut self, row: &RawValue, outer: &Outer) -> Result<(), E> {
        let line = self.fixed_line.unwrap_or_else(|| first_line(row, (self.line)()));
        self.halt = (self.each)(line, Ok(row), outer).err();
        proceed(self.halt.is_none())
    }
}

/// A value that lies `depth` keys down the path.
struct Level<'l, 'w, 'e> {
    walk: &'l mut Walk<'w, 'e>,
    depth: usize,
    outer: &'l Outer,
}

impl<'de> DeserializeSeed<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        self.walk.found |= self.depth == self.walk.keys.len();
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an object or an array on the way to the rows at `{}`", self.walk.wrapper.path)
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let Self { walk, depth, outer } = self;
        if depth < walk.keys.len() {
            while elements.next_element_seed(Level { walk, depth, outer })?.is_some() {}
            return Ok(());
        }
        while let Some(row) = elements.next_element::<Box<RawValue>>()? {
            walk.row(&row, outer)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Self { walk, depth, outer } = self;
        let (wanted, needs) = (walk.keys.get(depth).cloned(), &walk.wrapper.outer_keys);
        let holds_rows = depth + 1 == walk.keys.len();
        let mut may_be_row = wanted.is_none() || (depth == 0 && walk.wrapper.is_optional);
        let (mut kept, mut waiting) = (Outer::new(), None);
        while let Some(name) = entries.next_key::<String>()? {
            let name_key = key(&name);
            if wanted.as_ref() == Some(&name_key) {
                may_be_row = false;
                kept.retain(|name, _| needs.contains(&key(name)));
                if holds_rows && kept.len() < needs.len() {
                    // What the rows need comes after them, so they have to wait in memory.
                    waiting = Some(entries.next_value::<Box<RawValue>>()?);
                } else {
                    entries.next_value_seed(Level { walk, depth: depth + 1, outer: &kept })?;
                }
            } else if may_be_row || (holds_rows && needs.contains(&name_key)) {
                kept.insert(name, entries.next_value()?);
            } else {
                walk.row_bytes.unlimited(|| entries.next_value::<IgnoredAny>())?;
            }
        }
        if let Some(rows) = waiting {
            let level = Level { walk, depth: depth + 1, outer: &kept };
            level.deserialize(&*rows).map_err(|error| de::Error::custom(cause(&error)))
        } else if may_be_row {
            walk.row(&to_raw_value(&kept).map_err(de::Error::custom)?, outer)
        } else {
            Ok(())
        }
    }
}
