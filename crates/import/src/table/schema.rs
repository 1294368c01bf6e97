//! Which columns a table is searched for, given the flags and any preset.

use super::{Field, Preset, key, presets};
use crate::Options;

/// Starts a column of the object that holds the rows.
pub(super) const OUTER: &str = "../";

pub(crate) struct Schema<'a> {
    pub(super) options: &'a Options,
    pub(super) preset: &'static Preset,
    /// A field's best column comes first.
    pub(super) wanted: Vec<Wanted<'a>>,
}

pub(super) struct Wanted<'a> {
    pub field: Field,
    pub name: &'a str,
    pub key: String,
    pub is_mapped: bool,
}

impl<'a> Schema<'a> {
    pub fn new(options: &'a Options, preset: Option<&'static Preset>) -> Self {
        let mut wanted = Vec::new();
        let is_made = |field: Field| options.make_ids && field == Field::CommentId;
        for &field in options.fields().iter().filter(|field| !is_made(**field)) {
            let maps = options.columns.iter().rev().filter(|mapping| mapping.field == field);
            let most = if field.is_status_flag() { usize::MAX } else { 1 };
            let mapped: Vec<_> = maps.take(most).map(|mapping| mapping.column.as_str()).collect();
            let mut usual = usual_names(field, options, preset);
            usual.retain(|name| {
                let is_taken = options.columns.iter().any(|other| key(&other.column) == key(name));
                let is_ignored = options.ignore.iter().any(|ignored| key(ignored) == key(name));
                // With `--map approved=status`, that column is not a status as well.
                let yields = field.is_status_flag() || field == Field::Status;
                !(is_ignored || (yields && is_taken))
                    && (mapped.is_empty() || field.is_status_flag())
            });
            for (names, is_mapped) in [(mapped, true), (usual, false)] {
                wanted.extend(names.into_iter().map(|name| Wanted {
                    field,
                    name,
                    key: key(name),
                    is_mapped,
                }));
            }
        }
        Self { options, preset: preset.unwrap_or(&presets::NONE), wanted }
    }

    pub fn knows(&self, column: &str) -> bool {
        let key = key(column);
        self.wanted.iter().any(|wanted| wanted.key == key)
    }

    pub(super) fn has_preset(&self) -> bool {
        !self.preset.name.is_empty()
    }

    pub(super) fn wants(&self, field: Field) -> bool {
        self.wanted.iter().any(|wanted| wanted.field == field)
    }

    /// The columns that `--map` names.
    pub(super) fn mapped(&self) -> impl Iterator<Item = (Field, &str)> {
        let mapped = self.wanted.iter().filter(|wanted| wanted.is_mapped);
        mapped.map(|wanted| (wanted.field, wanted.name))
    }

    pub(super) fn column(&self, field: Field) -> &str {
        let wanted = self.wanted.iter().find(|wanted| wanted.field == field);
        wanted.map_or(field.name(), |wanted| wanted.name)
    }

    /// The fields without which no row can be read. A nested reply has its parent's topic.
    pub(super) fn required(&self, is_nested: bool) -> Vec<Field> {
        let options = self.options;
        if options.examples {
            return Field::OF_EXAMPLES.into();
        }
        let id = if options.make_ids { Field::Text } else { Field::CommentId };
        let topic = (options.topic.is_none() && !is_nested).then_some(Field::TopicId);
        let others = self.preset.required.iter().copied().filter(|field| self.wants(*field));
        [id].into_iter().chain(others).chain(topic).collect()
    }

    /// Says that a column is not among `others`, and what to do about it.
    pub(super) fn missing(&self, field: Field, column: &str, others: &[String]) -> String {
        let or_else = match field {
            Field::TopicId => ", or give one topic with --topic ID",
            Field::CommentId => ", or, if the rows have no ids, add --make-ids",
            _ => "",
        };
        let among = match others {
            [] => String::new(),
            _ => format!(" among {:.500}", others.join(", ")),
        };
        let name = field.name();
        format!(
            "there is no column `{column}`{among}; name the right one with --map {name}=COLUMN{or_else}"
        )
    }

    /// Advice to end an error with, if the columns look like those of a known system.
    pub(super) fn suggest_format(&self, names: &[String]) -> String {
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let fits = |signs: &&[&str]| signs.iter().all(|sign| keys.contains(&key(sign)));
        match presets::TABLES.into_iter().find(|preset| preset.signs.iter().any(fits)) {
            Some(preset) if preset != self.preset && !self.options.examples => {
                format!(". If it comes from {0}, --format {0} is enough", preset.name)
            }
            _ => String::new(),
        }
    }
}

fn usual_names(field: Field, options: &Options, preset: Option<&Preset>) -> Vec<&'static str> {
    match (field, preset) {
        (_, Some(preset)) => {
            let columns = preset.columns.iter().find(|(known, _)| *known == field);
            columns.map_or(Vec::new(), |(_, names)| names.to_vec())
        }
        (Field::Text, _) if options.examples => {
            vec!["text", "content", "comment_text", "comment", "body", "message"]
        }
        (Field::Label, _) => vec!["label", "class", "removed", "spam", "is_spam", "toxic"],
        // A column of that name is mostly a count.
        (Field::Replies, _) => Vec::new(),
        _ => vec![field.name()],
    }
}
