//! A table of comments, one to a row. Every way of saving a table ends in [`Table::read`].

mod columns;
mod delimited;
mod field;
mod grid;
mod objects;
pub(crate) mod presets;
mod row;
mod schema;
mod survey;
mod unread;
mod value;
mod workbook;

use columns::Columns;
pub(crate) use delimited::read_delimited;
pub(crate) use field::{Field, key};
pub(crate) use objects::JsonRows;
pub use presets::Preset;
use row::{Ids, Row};
pub(crate) use schema::Schema;
pub(crate) use survey::Survey;
use upthread_proto::v1::Event;
use value::Value;
pub(crate) use workbook::read_workbook;

use crate::{
    sink::{Halt, Problem, Sink},
    xml,
};

/// Of a nested column's whole path.
pub(crate) const MAX_NAME_BYTES: usize = 256;

const UNREAD_NAMES_KEPT: usize = 50;

pub(crate) struct Table<'a> {
    schema: Schema<'a>,
    /// Those of the header, or of the last row.
    columns: Columns,
    /// Each row names its own columns, as in JSON and XML.
    is_sparse: bool,
    has_rows: bool,
    unread: Vec<String>,
    site: Option<String>,
    left_out: u64,
    updates: u64,
    null_texts: u64,
}

impl<'a> Table<'a> {
    pub fn sparse(schema: Schema<'a>) -> Self {
        Self {
            schema,
            columns: Columns::default(),
            is_sparse: true,
            has_rows: false,
            unread: Vec::new(),
            site: None,
            left_out: 0,
            updates: 0,
            null_texts: 0,
        }
    }

    /// Takes the names of the columns in the rows that follow.
    fn name_columns(&mut self, names: &[String], survey: &mut Survey) -> Result<(), Problem> {
        if self.columns.names == names {
            return Ok(());
        }
        self.columns = Columns::find(names.to_vec(), &self.schema).map_err(Problem::Stop)?;
        for (field, column) in self.columns.read() {
            let is_known =
                |(known, name): &(_, String)| *known == field && key(name) == key(&column);
            if !survey.columns.iter().any(is_known) {
                survey.columns.push((field, column));
            }
        }
        for name in self.columns.unread_names() {
            if self.unread.len() < UNREAD_NAMES_KEPT && !self.unread.contains(&name) {
                self.unread.push(name);
            }
        }
        Ok(())
    }

    /// `about` describes the row's topic. It goes out with the first row that is read.
    pub fn read_xml(
        &mut self,
        sink: &mut Sink<'_>,
        line: u64,
        record: &xml::Record,
        about: &mut Vec<Event>,
    ) -> Result<(), Halt> {
        let values: Vec<_> = record.values.iter().map(|value| Value::Text(value.into())).collect();
        let mut events = self
            .name_columns(&record.names, &mut sink.survey)
            .and_then(|()| self.read(line, &values, None, &mut sink.survey).1);
        // With --topic, no one title or status is the topic's.
        if let Ok(events) = &mut events
            && let Some(Event { topic_id, time, .. }) = events.last().cloned()
            && sink.options.topic.is_none()
        {
            let of_topic = |event: Event| Event {
                topic_id: topic_id.clone(),
                time: event.time.or(time),
                ..event
            };
            events.splice(..0, about.drain(..).map(of_topic));
        }
        sink.row(line, events)
    }

    /// The row's events, and its ids for any replies that it holds. `above` is the row that holds it.
    fn read(
        &mut self,
        line: u64,
        values: &[Value<'_>],
        above: Option<&Ids>,
        survey: &mut Survey,
    ) -> (Option<Ids>, Result<Vec<Event>, Problem>) {
        match self.admit(values, above.is_some()) {
            Ok(true) => self.has_rows = true,
            refused => return (None, refused.map(|_| Vec::new())),
        }
        let (schema, columns) = (&self.schema, &self.columns);
        let row = Row { schema, columns, values, is_sparse: self.is_sparse, above, line };
        if schema.options.examples {
            return (None, row.example());
        }
        let ids = match row.ids() {
            Ok(ids) => ids,
            Err(problem) => return (None, Err(problem)),
        };
        let events = row.comment(&ids, survey).and_then(|comment| {
            unread::check_status(columns, values, comment.status)?;
            self.updates += u64::from(comment.is_update);
            self.null_texts += u64::from(comment.text == "NULL");
            Ok(comment.events())
        });
        (Some(ids), events)
    }

    /// False if the row is no comment.
    fn admit(&mut self, values: &[Value<'_>], is_nested: bool) -> Result<bool, Problem> {
        let (schema, columns) = (&self.schema, &self.columns);
        let text = |place: Option<usize>| values.get(place?)?.text().ok();
        if let (Some(kind), Some((_, kept))) = (text(columns.kind), schema.preset.kinds)
            && !kept.contains(&kind.trim())
        {
            // Remark42's first line is no loss to the user.
            self.left_out += u64::from(columns.has(Field::CommentId));
            return Ok(false);
        }
        if let Some(site) = text(columns.site) {
            let first = self.site.get_or_insert_with(|| site.to_string());
            if *first != site {
                let column = schema.preset.site;
                return Err(Problem::Stop(format!(
                    "it holds the sites `{first:.60}` and `{site:.60}`, whose pages would be merged; export one at a time, or add --ignore {column}"
                )));
            }
        }
        if self.is_sparse {
            let lack = columns.lack(schema.required(is_nested), schema);
            unread::check_lists(columns, values, schema, lack.is_some() && !self.has_rows)?;
            if let Some(cause) = lack {
                return Err(if self.has_rows {
                    Problem::Skip(cause)
                } else {
                    Problem::Stop(cause)
                });
            }
        }
        Ok(true)
    }

    pub fn finish(self, sink: &mut Sink<'_>) -> Result<(), Halt> {
        let is_read = |column: &str| {
            (column.starts_with('#') && !self.is_sparse)
                || sink.survey.columns.iter().any(|(_, name)| key(name) == key(column))
        };
        if let Some((field, column)) = self.schema.mapped().find(|(_, column)| !is_read(column))
            && self.has_rows
        {
            return Err(sink.stop(1, self.schema.missing(field, column, &self.unread)));
        }
        let order = sink.survey.settle_dates().map_err(|(line, cause)| sink.stop(line, cause))?;
        let unread = format!("{:.500}", self.unread.join(", "));
        let notes = [
            order,
            (!unread.is_empty() && !self.schema.has_preset()).then(|| {
                format!("columns not read: {unread}; to read one, add --map FIELD=COLUMN")
            }),
            (self.left_out > 0).then(|| {
                format!("rows left out as pingbacks, notes or the like: {}", self.left_out)
            }),
            (self.updates > 0).then(|| {
                let count = self.updates;
                format!("rows with no text, time, author or parent, which update a comment but post none: {count}")
            }),
            (self.null_texts > 0).then(|| {
                format!("texts that are the word NULL, which is kept: {}", self.null_texts)
            }),
        ];
        notes.into_iter().flatten().try_for_each(|note| sink.note(note))
    }
}
