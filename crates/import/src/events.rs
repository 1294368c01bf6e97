//! The API's own events, as JSON.

use serde_json::value::RawValue;
use upthread_proto::{
    json::{deserialize, is_event_field, is_event_kind},
    v1::Event,
};

use crate::{
    input::Input,
    json::{self, Object},
    sink::{Halt, Problem, Sink},
    table::Schema,
};

pub(crate) fn read(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    json::each_value(input, &mut |line, value| sink.row(line, value.and_then(event)))
}

pub(crate) fn event(value: &RawValue) -> Result<Vec<Event>, Problem> {
    Ok(vec![deserialize(value).map_err(|error| json::cause(&error))?])
}

/// A table's row may hold a `user` or `topic` object too, but it has columns that no event has.
/// One unknown key that is no column is taken for a typo, which the row's error then names.
pub(crate) fn is_event(object: &Object<'_>, schema: &Schema<'_>) -> bool {
    let foreign: Vec<_> = object.keys().filter(|key| !is_event_field(key)).collect();
    object.iter().any(|(key, value)| is_event_kind(key) && value.get().starts_with('{'))
        && foreign.len() <= 1
        && !foreign.iter().any(|key| schema.knows(key))
}
