//! A table as JSON objects, each of which names its own columns.

use serde_json::value::RawValue;

use super::{Field, Ids, MAX_NAME_BYTES, Schema, Table, Value, key, schema::OUTER};
use crate::{
    input::Input,
    json::{self, Object, Outer, Wrapper},
    sink::{Halt, Problem, Sink},
};

/// Each level of nesting parses its part of the row once more.
const MAX_OBJECT_DEPTH: usize = 8;
const MAX_REPLY_DEPTH: usize = 200;

/// MongoDB's Extended JSON wraps a value in an object with one of these keys.
const MONGO_TYPES: [&str; 6] =
    ["$oid", "$date", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"];

pub(crate) struct JsonRows<'a>(Table<'a>);

impl<'a> JsonRows<'a> {
    pub fn read(input: &mut Input, sink: &mut Sink<'_>, schema: Schema<'a>) -> Result<(), Halt> {
        let named = schema.options.rows.as_deref();
        let outer = schema.wanted.iter().filter_map(|wanted| wanted.name.strip_prefix(OUTER));
        let mut outer_keys: Vec<_> =
            outer.filter_map(|path| path.split('.').next()).map(key).collect();
        outer_keys.sort();
        outer_keys.dedup();
        let wrapper = Wrapper {
            path: named.unwrap_or(schema.preset.rows),
            outer_keys,
            is_optional: named.is_none(),
        };
        sink.count_table(schema.has_preset());

        let mut rows = Self(Table::sparse(schema));
        let mut each = |line, value: Result<&RawValue, Problem>, outer: &Outer| match value {
            Ok(value) => rows.read_thread(sink, line, value, outer),
            Err(problem) => sink.row(line, Err(problem)),
        };
        match wrapper.path {
            "" => json::each_value(input, &mut |line, value| each(line, value, &Outer::new()))?,
            _ => wrapper.each_row(input, &mut each)?,
        }
        rows.0.finish(sink)
    }

    /// Reads a row, and then the replies that it holds.
    fn read_thread(
        &mut self,
        sink: &mut Sink<'_>,
        line: u64,
        top: &RawValue,
        outer: &Outer,
    ) -> Result<(), Halt> {
        let table = &mut self.0;
        let mut waiting: Vec<(&RawValue, Option<Ids>, usize)> = vec![(top, None, 0)];
        while let Some((row, above, depth)) = waiting.pop() {
            if depth > MAX_REPLY_DEPTH {
                let cause =
                    format!("replies are nested past the limit of {MAX_REPLY_DEPTH} levels");
                return Err(sink.stop(line, cause));
            }
            let Ok(object) = serde_json::from_str::<Object<'_>>(row.get()) else {
                sink.row(line, Err("the row is not a JSON object".into()))?;
                continue;
            };
            let mut flat = Flat::default();
            object.into_iter().for_each(|(name, value)| flat.add(name, value, 1));
            outer.iter().for_each(|(name, value)| flat.add(format!("{OUTER}{name}"), value, 1));
            if let Err(problem) = table.name_columns(&flat.names, &mut sink.survey) {
                return sink.row(line, Err(problem));
            }
            let values: Vec<_> = flat.values.iter().copied().map(Value::Json).collect();
            let (ids, events) = table.read(line, &values, above.as_ref(), &mut sink.survey);
            sink.row(line, events)?;

            let Some(place) = table.columns.of(Field::Replies).next() else { continue };
            match replies(flat.values[place], ids.is_some()) {
                Ok(replies) => {
                    waiting
                        .extend(replies.into_iter().rev().map(|row| (row, ids.clone(), depth + 1)));
                }
                Err(problem) => {
                    let problem = problem.of(&table.columns.name(place), values[place].raw());
                    sink.row(line, Err(problem))?;
                }
            }
        }
        Ok(())
    }
}

fn replies(list: &RawValue, has_parent: bool) -> Result<Vec<&RawValue>, Problem> {
    if matches!(list.get(), "null" | "\"\"") {
        return Ok(Vec::new());
    }
    let rows: Vec<_> = serde_json::from_str(list.get()).map_err(|_| {
        Problem::Stop(
            "is not a list of rows; name the list, as in --map replies=replies.items".into(),
        )
    })?;
    if has_parent || rows.is_empty() { Ok(rows) } else { Err("has no parent with an id".into()) }
}

/// An object's values by their paths, such as `user` and `user.id`.
#[derive(Default)]
struct Flat<'a> {
    names: Vec<String>,
    values: Vec<&'a RawValue>,
}

impl<'a> Flat<'a> {
    fn add(&mut self, name: String, value: &'a RawValue, depth: usize) {
        let is_open = depth < MAX_OBJECT_DEPTH && name.len() < MAX_NAME_BYTES;
        let inner: Object<'_> = match is_open && value.get().starts_with('{') {
            true => serde_json::from_str(value.get()).unwrap_or_default(),
            false => Object::new(),
        };
        if let Some((kind, wrapped)) = inner.first_key_value()
            && inner.len() == 1
            && MONGO_TYPES.contains(&kind.as_str())
        {
            return self.add(name, wrapped, depth + 1);
        }
        for (key, value) in inner {
            self.add(format!("{name}.{key}"), value, depth + 1);
        }
        self.names.push(name);
        self.values.push(value);
    }
}
