//! Edits a TOML file in place, so that its comments and layout stay.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) type Value<'a> = Spanned<DeValue<'a>>;

pub(crate) struct File<'a> {
    pub text: &'a str,
    pub root: Value<'a>,
    pub line_end: &'static str,
}

impl<'a> File<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let root = Spanned::new(0..0, DeValue::Table(DeTable::parse(text).ok()?.into_inner()));
        Some(Self { text, root, line_end: if text.contains("\r\n") { "\r\n" } else { "\n" } })
    }

    /// A new key goes after the table's first.
    pub fn set(&self, table: &Value<'_>, key: &str, value: &str) -> Option<String> {
        if let Some(old) = get(table, key) {
            return Some(self.replace(old.span(), value));
        }
        let (span, pair) = (table.span(), pair(key, value));
        let ends = table.get_ref().as_table()?.values().map(|value| value.span().end);
        let (opening, first) = (&self.text[span.clone()], ends.min());
        if opening.starts_with('{') {
            return Some(match first {
                Some(end) => self.insert(end, &format!(", {pair}")),
                None => self.insert(span.start + 1, &format!(" {pair} ")),
            });
        }
        // A table with no header is made of dotted keys.
        let line = if opening.starts_with('[') { pair } else { format!("{opening}.{pair}") };
        let end = self.lines(span.start..first.unwrap_or(span.end)).end;
        let end = self.text[..end].trim_end_matches(['\r', '\n']).len();
        Some(self.insert(end, &format!("{}{line}", self.line_end)))
    }

    /// Comments on lines of their own stay.
    pub fn remove(&self, table: &Value<'_>) -> String {
        let Range { start, end } = table.span();
        if self.text[start..].starts_with('{') {
            let comma = end + self.blank_after(end);
            let rest = self.text[comma..].strip_prefix(',').unwrap_or(&self.text[comma..]);
            return [&self.text[..start], &self.text[end..comma], rest].concat();
        }
        let mut cuts = self.statements(table);
        cuts.sort_by_key(|cut| cut.start);
        let (mut kept, mut from) = (String::new(), 0);
        for cut in cuts {
            kept += self.text.get(from..cut.start).unwrap_or_default();
            from = cut.end;
        }
        // The blank line that set it apart goes with it.
        let rest = &self.text[from..];
        let is_doubled = rest.is_empty() || rest.starts_with(self.line_end);
        if is_doubled && kept.ends_with(&self.line_end.repeat(2)) {
            kept.truncate(kept.len() - self.line_end.len());
        }
        kept + rest
    }

    /// The lines of a table that has a header, and of the tables under it.
    fn statements(&self, table: &Value<'_>) -> Vec<Range<usize>> {
        let mut lines = vec![self.lines(table.span())];
        for value in table.get_ref().as_table().into_iter().flat_map(|table| table.values()) {
            match value.get_ref().as_array() {
                Some(tables) if self.text[value.span()].starts_with("[[") => {
                    lines.extend(tables.iter().flat_map(|table| self.statements(table)));
                }
                _ => lines.push(self.lines(value.span())),
            }
        }
        lines
    }

    /// The whole lines that a span touches.
    pub fn lines(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[end..].find('\n').map_or(self.text.len(), |at| end + at + 1)
    }

    /// How many bytes of white space and comments there are from here on.
    fn blank_after(&self, at: usize) -> usize {
        let mut rest = self.text[at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, next)| next).trim_start();
        }
        self.text.len() - at - rest.len()
    }

    pub fn append(&self, header: &str, pairs: &[String]) -> String {
        [self.text.trim_end(), "", header, &pairs.join(self.line_end), ""].join(self.line_end)
    }

    pub fn insert(&self, at: usize, new: &str) -> String {
        self.replace(at..at, new)
    }

    pub fn replace(&self, span: Range<usize>, new: &str) -> String {
        [&self.text[..span.start], new, &self.text[span.end..]].concat()
    }
}

pub(crate) fn get<'v, 'a>(table: &'v Value<'a>, key: &str) -> Option<&'v Value<'a>> {
    table.get_ref().as_table()?.get(key)
}

pub(crate) fn pair(key: &str, value: &str) -> String {
    let is_bare =
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    format!("{} = {value}", if is_bare { key.to_owned() } else { quote(key) })
}

pub(crate) fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
