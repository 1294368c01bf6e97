//! Which of a table's columns holds each field.

use super::{Field, Schema, key, schema::Wanted, unread};

#[derive(Default)]
pub(super) struct Columns {
    pub names: Vec<String>,
    /// A field's best column comes first.
    places: Vec<(Field, usize)>,
    /// Neither read nor named by `--ignore`.
    pub unread: Vec<usize>,
    /// The unread columns that may hide a comment, each with the field that would read it.
    pub hiding: Vec<(Field, usize)>,
    pub kind: Option<usize>,
    pub site: Option<usize>,
}

impl Columns {
    pub fn find(names: Vec<String>, schema: &Schema<'_>) -> Result<Self, String> {
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let mut places = Vec::new();
        for wanted in &schema.wanted {
            // An example's usual names are guesses, of which only the best is taken.
            if schema.options.examples && places.iter().any(|(field, _)| *field == wanted.field) {
                continue;
            }
            places.extend(place_of(wanted, &names, &keys)?.map(|place| (wanted.field, place)));
        }

        let ignored: Vec<_> = schema.options.ignore.iter().map(|name| key(name)).collect();
        let is_unread = |place: &usize| {
            !ignored.contains(&keys[*place]) && !places.iter().any(|(_, read)| read == place)
        };
        let unread: Vec<_> = (0..names.len()).filter(is_unread).collect();
        let named = |name: &str| {
            let key = key(name);
            unread.iter().copied().find(|place| !key.is_empty() && keys[*place] == key)
        };
        let hiding = |place: &usize| Some((unread::status_field(&keys[*place])?, *place));
        Ok(Self {
            kind: schema.preset.kinds.and_then(|(column, _)| named(column)),
            site: named(schema.preset.site),
            hiding: unread.iter().filter_map(hiding).collect(),
            names,
            places,
            unread,
        })
    }

    pub fn of(&self, field: Field) -> impl Iterator<Item = usize> {
        self.places.iter().filter(move |(known, _)| *known == field).map(|(_, place)| *place)
    }

    pub fn has(&self, field: Field) -> bool {
        self.of(field).next().is_some()
    }

    pub fn is_read(&self, place: usize) -> bool {
        self.places.iter().any(|(_, read)| *read == place)
    }

    /// A column with no name goes by its number, as `--map` takes it.
    pub fn name(&self, place: usize) -> String {
        let name = self.names.get(place).map_or("", |name| name.trim());
        if name.is_empty() { format!("#{}", place + 1) } else { name.to_owned() }
    }

    pub fn read(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.places.iter().map(|(field, place)| (field.name(), self.name(*place)))
    }

    /// Without the nameless columns at the end, which a stray separator makes.
    pub fn unread_names(&self) -> impl Iterator<Item = String> {
        let width = self.width();
        self.unread.iter().filter(move |place| **place < width).map(|place| self.name(*place))
    }

    /// Up to the last column that has a name.
    pub fn width(&self) -> usize {
        self.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1)
    }

    /// Says which of `fields` the table lacks, if any.
    pub fn lack(&self, fields: Vec<Field>, schema: &Schema<'_>) -> Option<String> {
        let field = fields.into_iter().find(|field| !self.has(*field))?;
        let others: Vec<_> = self.unread_names().collect();
        let missing = schema.missing(field, schema.column(field), &others);
        Some(missing + &schema.suggest_format(&self.names))
    }
}

fn place_of(
    wanted: &Wanted<'_>,
    names: &[String],
    keys: &[String],
) -> Result<Option<usize>, String> {
    let mut matches: Vec<_> = (0..keys.len()).filter(|place| keys[*place] == wanted.key).collect();
    // MongoDB's documents may have both `_id` and `id`.
    if matches.len() > 1 && matches.iter().any(|place| names[*place].starts_with('_')) {
        matches.retain(|place| names[*place].starts_with('_') == wanted.name.starts_with('_'));
    }
    let numbered = || wanted.name.strip_prefix('#')?.parse::<usize>().ok()?.checked_sub(1);
    match matches[..] {
        [] => Ok(numbered().filter(|place| *place < names.len())),
        [place] => Ok(Some(place)),
        [first, ..] => {
            let (name, field, number) = (wanted.name, wanted.field.name(), first + 1);
            Err(format!(
                "two columns are named `{name}`; rename one, or choose by number, as in --map {field}=#{number}"
            ))
        }
    }
}
