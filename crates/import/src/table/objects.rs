//! A table as JSON objects, each of which names its own columns.

use serde_json::value::RawValue;
use upthread_proto::v1::Event;

use super::{Columns, Field, required, unused_note};
use crate::{
    Options,
    json::{self, Object},
    sink::{Halt, Problem, Sink},
};

const UNUSED_NAMES_KEPT: usize = 50;

#[derive(Default)]
pub(crate) struct JsonRows {
    /// The fields that any row has had.
    seen: Vec<Field>,
    unused: Vec<String>,
}

impl JsonRows {
    pub fn read(&mut self, sink: &mut Sink<'_>, line: u64, value: &RawValue) -> Result<(), Halt> {
        sink.row(line, self.events(value, sink.options))
    }

    pub fn finish(self, sink: &mut Sink<'_>) -> Result<(), Halt> {
        let mut mapped = sink.options.columns.iter().map(|mapping| mapping.field);
        match mapped.find(|field| !self.seen.is_empty() && !self.seen.contains(field)) {
            Some(field) => Err(sink.stop(1, field.missing(&self.unused, sink.options))),
            None => unused_note(&self.unused).map_or(Ok(()), |note| sink.note(note)),
        }
    }

    fn events(&mut self, value: &RawValue, options: &Options) -> Result<Vec<Event>, Problem> {
        let object: Object<'_> =
            serde_json::from_str(value.get()).map_err(|_| "the row is not a JSON object")?;
        let columns =
            Columns::find(&object.keys().map(String::as_str).collect::<Vec<_>>(), options)?;
        let problem = if self.seen.is_empty() { Problem::Stop } else { Problem::Skip };
        columns.require(required(options), options).map_err(problem)?;
        self.remember(&columns);

        let cell = |(place, (name, value)): (usize, (&String, &&RawValue))| match value.get() {
            _ if !columns.places.contains(&Some(place)) => Ok(String::new()),
            "null" => Ok(String::new()),
            text if text.starts_with('"') => {
                serde_json::from_str(text).map_err(|error| json::cause(&error).into())
            }
            text if text.starts_with(['{', '[']) => {
                Err(Problem::from("is not a single value").of(name, text))
            }
            // A number is kept as written, so that a long id keeps every digit.
            number => Ok(number.to_owned()),
        };
        let cells = object.iter().enumerate().map(cell).collect::<Result<Vec<_>, _>>()?;
        columns.events(&cells.iter().map(String::as_str).collect::<Vec<_>>(), options)
    }

    fn remember(&mut self, columns: &Columns) {
        for field in Field::ALL {
            if columns.has(field) && !self.seen.contains(&field) {
                self.seen.push(field);
            }
        }
        for name in &columns.unused {
            if self.unused.len() < UNUSED_NAMES_KEPT && !self.unused.contains(name) {
                self.unused.push(name.clone());
            }
        }
    }
}
