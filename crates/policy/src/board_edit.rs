//! Ships a hot list, by changing only the lines of `boards.toml` that must.

use crate::toml_edit::{File, Value, get, pair};

/// The keys that decide what a hot list holds, and when.
const SETTINGS: [&str; 6] = ["period", "window", "close_after", "score", "only_if", "half_life"];

/// The file's text once `to` has the settings of `from`. `None` if it lacks either board, or is
/// laid out in a way that only a person can edit.
pub fn copy_hot_list(text: &str, from: &str, to: &str) -> Option<String> {
    let original = File::parse(text)?;
    let source = get(get(&original.root, "boards")?, from)?;
    SETTINGS.iter().try_fold(text.to_owned(), |edited, key| {
        let value = get(source, key).map(|value| &text[value.span()]);
        File::parse(&edited)?.put_setting(to, key, value)
    })
}

impl File<'_> {
    /// A `value` of `None` removes the key.
    fn put_setting(&self, board: &str, key: &str, value: Option<&str>) -> Option<String> {
        let boards = get(&self.root, "boards")?;
        let table = get(boards, board)?;
        let is_inline = |table: &Value<'_>| self.text[table.span()].starts_with('{');
        let pairs = table.get_ref().as_table()?;
        match (get(table, key), value) {
            (None, None) => Some(self.text.to_owned()),
            (Some(old), Some(value)) => Some(self.replace(old.span(), value)),
            (None, Some(value)) if is_inline(table) => self.set(table, key, value),
            (Some(_), None) if is_inline(table) => {
                let mut kept: Vec<_> =
                    pairs.iter().filter(|(name, _)| name.get_ref() != key).collect();
                kept.sort_by_key(|(name, _)| name.span().start);
                let kept = kept
                    .iter()
                    .map(|(name, value)| &self.text[name.span().start..value.span().end]);
                Some(
                    self.replace(
                        table.span(),
                        &format!("{{ {} }}", Vec::from_iter(kept).join(", ")),
                    ),
                )
            }
            _ if is_inline(boards) => None,
            (Some(old), None) => Some(self.replace(self.lines(old.span()), "")),
            (None, Some(value)) => {
                // The new line starts as that of `score` does: with its indent, or its dotted path.
                let (name, score) = pairs.iter().find(|(name, _)| name.get_ref() == "score")?;
                let lines = self.lines(name.span().start..score.span().end);
                let start = &self.text[lines.start..name.span().start];
                let end = self.text[..lines.end].trim_end_matches(['\r', '\n']).len();
                Some(self.insert(end, &format!("{}{start}{}", self.line_end, pair(key, value))))
            }
        }
    }
}
