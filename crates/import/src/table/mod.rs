//! A table of comments, one to a row.

mod delimited;
mod field;
mod objects;
mod quoting;

pub(crate) use delimited::read_delimited;
pub(crate) use field::Field;
pub(crate) use objects::JsonRows;
use upthread_proto::v1::{CommentEvent, Event};

use crate::{Example, Options, cell, comment::Exported, sink::Problem};

/// Which of a table's columns holds each field.
struct Columns {
    places: [Option<usize>; Field::ALL.len()],
    unused: Vec<String>,
}

impl Columns {
    fn find(names: &[&str], options: &Options) -> Result<Self, String> {
        let keys: Vec<_> = names.iter().map(|name| field::key(name)).collect();
        let mut places = [None; Field::ALL.len()];
        for &field in options.fields() {
            let Some(wanted) = field.keys(options).find(|key| keys.contains(key)) else { continue };
            let mut matches = (0..keys.len()).filter(|place| keys[*place] == wanted);
            places[field as usize] = matches.next();
            if matches.next().is_some() {
                let name = field.column(options);
                return Err(format!("two columns are named `{name}`; rename one"));
            }
        }
        let unused = names.iter().enumerate().filter(|(place, _)| !places.contains(&Some(*place)));
        let unused = unused.map(|(_, name)| name.trim().to_owned()).filter(|name| !name.is_empty());
        Ok(Self { places, unused: unused.collect() })
    }

    fn has(&self, field: Field) -> bool {
        self.places[field as usize].is_some()
    }

    /// Refuses a table that lacks one of `fields`.
    fn require(
        &self,
        mut fields: impl Iterator<Item = Field>,
        options: &Options,
    ) -> Result<(), String> {
        fields
            .find(|field| !self.has(*field))
            .map_or(Ok(()), |field| Err(field.missing(&self.unused, options)))
    }

    fn events(&self, cells: &[&str], options: &Options) -> Result<Vec<Event>, Problem> {
        let row = TableRow { columns: self, cells, options };
        if options.examples {
            let removed = row.read(Field::Label, cell::is_removed)?.unwrap_or_default();
            let text = row.cell(Field::Text).unwrap_or_default().to_owned();
            return Ok(Example { text, removed }.events());
        }
        let comment_id = row.read(Field::CommentId, cell::id)?.unwrap_or_default();
        let parent_id = row.read(Field::ParentId, |parent| cell::parent(parent, &comment_id))?;
        let topic = match &options.topic {
            Some(topic) => topic.clone(),
            None => row.read(Field::TopicId, cell::id)?.unwrap_or_default(),
        };
        for (field, id) in [(Field::CommentId, &comment_id), (Field::TopicId, &topic)] {
            if id.is_empty() {
                return Err(format!("{} is empty", field.column(options)).into());
            }
        }
        let post = CommentEvent {
            comment_id,
            parent_id: parent_id.unwrap_or_default(),
            author_id: row.read(Field::AuthorId, cell::id)?.unwrap_or_default(),
            text: row.cell(Field::Text).unwrap_or_default().to_owned(),
            backfill: true,
            ..CommentEvent::default()
        };
        let (likes, dislikes) =
            (row.read(Field::Likes, cell::count)?, row.read(Field::Dislikes, cell::count)?);
        let exported = Exported {
            topic,
            time: row.read(Field::Time, |time| cell::time(time, options))?.flatten(),
            post,
            tally: likes.or(dislikes).map(|_| (likes.unwrap_or(0), dislikes.unwrap_or(0))),
            status: row.read(Field::Status, cell::status)?,
            pinned: row.read(Field::Pinned, cell::flag)?,
        };
        Ok(exported.events())
    }
}

/// The fields without which no row can be read.
fn required(options: &Options) -> impl Iterator<Item = Field> {
    let fields: &[Field] = match options.topic {
        _ if options.examples => &[Field::Text, Field::Label],
        Some(_) => &[Field::CommentId],
        None => &[Field::CommentId, Field::TopicId],
    };
    fields.iter().copied()
}

fn unused_note(columns: &[String]) -> Option<String> {
    let advice = "to read one, add --map FIELD=COLUMN";
    (!columns.is_empty())
        .then(|| format!("columns not read: {:.500}; {advice}", columns.join(", ")))
}

struct TableRow<'a> {
    columns: &'a Columns,
    cells: &'a [&'a str],
    options: &'a Options,
}

impl TableRow<'_> {
    fn cell(&self, field: Field) -> Option<&str> {
        self.cells.get(self.columns.places[field as usize]?).copied()
    }

    /// `None` if the table has no such column.
    fn read<T>(
        &self,
        field: Field,
        parse: impl Fn(&str) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let Some(text) = self.cell(field).map(str::trim) else { return Ok(None) };
        // How databases write an absent value.
        let is_null = field != Field::CommentId && matches!(text, "NULL" | "null" | "\\N");
        let value = parse(if is_null { "" } else { text });
        value.map(Some).map_err(|problem| problem.of(field.column(self.options), text))
    }
}
