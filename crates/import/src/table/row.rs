//! Reads one row's cells as a comment.

use std::borrow::Cow;

use prost_types::Timestamp;
use upthread_proto::v1::{Event, Status};
use xxhash_rust::xxh3::xxh3_128;

use super::{Columns, Field, Schema, Survey, Value, key};
use crate::{
    Example,
    cell::{self, TimeRules},
    census::ROOT,
    comment::{Counts, Exported},
    sink::Problem,
};

/// What sites store as the author of everyone who has no account.
const GUESTS: [&str; 5] = ["0", "0.0", "anonymous", "guest", "[deleted]"];

#[derive(Clone)]
pub(super) struct Ids {
    topic: String,
    comment: String,
}

pub(super) struct Row<'a> {
    pub schema: &'a Schema<'a>,
    pub columns: &'a Columns,
    pub values: &'a [Value<'a>],
    pub is_sparse: bool,
    /// The row that holds this one among its replies.
    pub above: Option<&'a Ids>,
    pub line: u64,
}

/// A cell that is read, with null as the empty text.
struct Cell<'a> {
    column: &'a str,
    text: Cow<'a, str>,
}

impl Cell<'_> {
    fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T, Problem>) -> Result<T, Problem> {
        let text = self.text.trim();
        parse(text).map_err(|problem| problem.of(self.column, text))
    }
}

impl<'a> Row<'a> {
    pub fn example(&self) -> Result<Vec<Event>, Problem> {
        let removed = self.read(Field::Label, cell::is_removed)?.unwrap_or_default();
        Ok(Example { text: self.text(Field::Text)?, removed }.events())
    }

    pub fn ids(&self) -> Result<Ids, Problem> {
        let options = self.schema.options;
        let topic = match &options.topic {
            Some(topic) => Some(topic.clone()),
            None => self.read(Field::TopicId, cell::id)?.filter(|topic| !topic.is_empty()),
        };
        let topic = topic.or_else(|| Some(self.above?.topic.clone())).unwrap_or_default();
        let comment = match options.make_ids {
            true => self.made_id()?,
            false => self.read(Field::CommentId, cell::id)?.unwrap_or_default(),
        };
        for (field, id) in [(Field::CommentId, &comment), (Field::TopicId, &topic)] {
            if id.is_empty() {
                return Err(format!("{} is empty", self.schema.column(field)).into());
            }
        }
        Ok(Ids { topic, comment })
    }

    /// From the cells as they are written, so that neither the order of the rows nor a flag changes it.
    fn made_id(&self) -> Result<String, Problem> {
        let above = self.above.map(|ids| ids.comment.clone()).unwrap_or_default();
        let [author, time, text] =
            [Field::AuthorId, Field::Time, Field::Text].map(|f| self.text(f));
        let hash = xxh3_128([above, author?, time?, text?].join("\0").as_bytes());
        Ok(format!("{:020x}", hash >> 48))
    }

    pub fn comment(&self, ids: &Ids, survey: &mut Survey) -> Result<Exported, Problem> {
        let (mut status, reason) = self.status()?;
        let mut text = self.text(Field::Text)?;
        if self.schema.preset.deleted_text == Some(text.as_str()) {
            (status, text) = (Some(Status::Deleted), String::new());
        }
        let (counts, pinned) = (self.counts(survey)?, self.read(Field::Pinned, cell::flag)?);
        let has = |field| self.columns.has(field);
        let posts = [Field::Text, Field::Time, Field::AuthorId, Field::ParentId, Field::Replies];
        let updates = counts != Counts::default() || status.is_some() || pinned.is_some();
        Ok(Exported {
            topic: ids.topic.clone(),
            id: ids.comment.clone(),
            time: self.time(survey)?,
            parent: self.parent(ids, survey)?,
            author: self.read(Field::AuthorId, |author| self.author(author))?,
            is_update: updates && self.above.is_none() && !posts.into_iter().any(has),
            text,
            counts,
            status,
            reason,
            pinned,
        })
    }

    fn parent(&self, ids: &Ids, survey: &mut Survey) -> Result<Option<String>, Problem> {
        let parent = self.read(Field::ParentId, |parent| {
            survey.zero_is_a_comment |= ids.comment == "0" && parent.is_empty();
            if self.means_top_level(parent, ids, survey) {
                Ok(String::new())
            } else if ids.comment.contains('.') {
                cell::id(parent)
            } else {
                cell::optional_id(parent)
            }
        })?;
        if !self.schema.wants(Field::Replies) {
            return Ok(parent);
        }
        let above = self.above.map(|above| above.comment.clone()).unwrap_or_default();
        Ok(Some(parent.filter(|parent| !parent.is_empty()).unwrap_or(above)))
    }

    fn means_top_level(&self, parent: &str, ids: &Ids, survey: &Survey) -> bool {
        // With --topic, the file's own topic is another id.
        let is_topic = || {
            parent == ids.topic || self.text(Field::TopicId).is_ok_and(|own| own.trim() == parent)
        };
        let is_named = |value: &String| value == parent || (value == "topic_id" && is_topic());
        let is = |word| cell::is_word(parent, word);
        parent == ids.comment
            || ((is("0") || is("0.0")) && !survey.zero_is_a_comment)
            || (is(ROOT) && survey.root_is_top_level)
            || self.schema.options.top_level.iter().any(is_named)
    }

    fn author(&self, id: &str) -> Result<String, Problem> {
        let is = |guest: &&str| cell::is_word(id, guest);
        let is_guest = match &self.schema.options.guests[..] {
            [] => GUESTS.iter().any(is),
            named => named.iter().any(|guest| is(&guest.as_str())),
        };
        if is_guest || self.schema.preset.guests.iter().any(is) {
            Ok(String::new())
        } else {
            cell::optional_id(id)
        }
    }

    fn time(&self, survey: &mut Survey) -> Result<Option<Timestamp>, Problem> {
        let Some(time) = self.cell(Field::Time)? else { return Ok(None) };
        let mut rules = TimeRules::of(self.schema.options);
        rules.order = rules.order.or(survey.date_order);
        let column = key(time.column);
        rules.zone = rules.zone.filter(|_| !column.ends_with("gmt") && !column.ends_with("utc"));
        match time.parse(|text| cell::time(text, rules)) {
            // Only in the first pass, which ends by settling the order or by stopping.
            Err(Problem::DateOrder { fits }) => {
                survey.add_date(self.line, fits, time.column, time.text.trim());
                Ok(None)
            }
            time => time,
        }
    }

    fn counts(&self, survey: &mut Survey) -> Result<Counts, Problem> {
        if self.columns.has(Field::Dislikes) || self.cell(Field::Dislikes)?.is_some() {
            let (likes, dislikes) = (Field::Likes, Field::Dislikes);
            return Ok(Counts {
                likes: self.read(likes, cell::count)?,
                dislikes: self.read(dislikes, cell::count)?,
            });
        }
        let Some(score) = self.read(Field::Likes, cell::score)? else {
            return Ok(Counts::default());
        };
        survey.has_scores |= score < 0 || self.schema.preset.has_scores;
        let counts = Counts::of_score(score);
        Ok(Counts { dislikes: counts.dislikes.filter(|_| survey.has_scores), ..counts })
    }

    /// The most hidden status that any column gives, and the file's word for a deletion.
    fn status(&self) -> Result<(Option<Status>, String), Problem> {
        let (mut status, mut reason) = (None, String::new());
        for field in [Field::Status, Field::Deleted, Field::Pending, Field::Approved] {
            let cells = match field {
                Field::Status => self.cell(field)?.into_iter().collect(),
                _ => self.cells(field)?,
            };
            for cell in cells {
                let mut own_words = self.schema.preset.statuses.iter();
                let own = own_words.find(|(word, _)| *word == cell.text.trim());
                let read = || cell.parse(|text| cell::status_in(field, text));
                let given = own.map_or_else(read, |(_, status)| Ok(*status))?;
                if given == Status::Deleted && cell.parse(cell::status).is_ok() {
                    reason = cell.text.trim().to_lowercase();
                }
                status = status.max(Some(given));
            }
        }
        Ok((status, if reason == "deleted" { String::new() } else { reason }))
    }

    /// `None` if the table has no such column.
    fn read<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.cell(field)?.map(|cell| cell.parse(parse)).transpose()
    }

    fn text(&self, field: Field) -> Result<String, Problem> {
        Ok(self.cell(field)?.map(|cell| cell.text.into_owned()).unwrap_or_default())
    }

    /// The first of the field's cells that is not empty, or else an empty one.
    fn cell(&self, field: Field) -> Result<Option<Cell<'a>>, Problem> {
        let mut last = self.omitted(field);
        for place in self.columns.of(field) {
            let cell = self.cell_at(field, place)?;
            if !cell.text.is_empty() {
                return Ok(Some(cell));
            }
            last = Some(cell);
        }
        Ok(last)
    }

    fn cells(&self, field: Field) -> Result<Vec<Cell<'a>>, Problem> {
        let cells = self.columns.of(field).map(|place| self.cell_at(field, place));
        cells.chain(self.omitted(field).map(Ok)).collect()
    }

    /// The known systems leave out a key that is empty or false, but for an approval. A row that
    /// lacks the approval which `--map` names is not approved.
    fn omitted(&self, field: Field) -> Option<Cell<'a>> {
        let schema = self.schema;
        let is_empty = match field {
            Field::Approved => schema.mapped().any(|(mapped, _)| mapped == field),
            _ => schema.has_preset() && schema.wants(field),
        };
        let is_omitted = self.is_sparse && is_empty && !self.columns.has(field);
        is_omitted.then(|| Cell { column: "", text: "".into() })
    }

    fn cell_at(&self, field: Field, place: usize) -> Result<Cell<'a>, Problem> {
        let column = self.columns.names.get(place).map_or("", |name| name.trim());
        let column = if column.is_empty() { self.schema.column(field) } else { column };
        let Some(value) = self.values.get(place) else {
            return Ok(Cell { column, text: "".into() });
        };
        // A list of those who voted is as good as their number.
        let voters =
            value.list_length().filter(|_| matches!(field, Field::Likes | Field::Dislikes));
        let text = match voters {
            Some(0) => "".into(),
            Some(count) => count.to_string().into(),
            None => value.text().map_err(|problem| problem.of(column, value.raw()))?,
        };
        let is_null = match field {
            Field::CommentId => false,
            Field::Text => {
                text == "\\N" && self.schema.options.escapes.is_none() && !self.is_sparse
            }
            _ => cell::is_null(text.trim()),
        };
        Ok(Cell { column, text: if is_null { "".into() } else { text } })
    }
}
