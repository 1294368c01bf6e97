//! Starts, ramps, stops and ships experiments by changing only the lines of `traffic.toml` that must.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

type Value<'a> = Spanned<DeValue<'a>>;

#[derive(Clone, Debug)]
pub enum TrafficEdit {
    Start {
        arms: [String; 2],
        interleaved: bool,
        coverage: f64,
    },
    Ramp(f64),
    Stop,
    /// Stops it, and makes this strategy the default where it ran.
    Ship(String),
}

impl TrafficEdit {
    /// The file's new text. `None` if it is not TOML, or lacks the experiment that is to change.
    pub fn apply(&self, text: &str, key: &str) -> Option<String> {
        let file = File::parse(text)?;
        match self {
            Self::Start { arms, interleaved, coverage } => {
                let weight = if *interleaved { "" } else { ", weight = 0.5" };
                let arms =
                    arms.iter().map(|arm| format!("{{ strategy = {}{weight} }}", quote(arm)));
                let mut pairs = vec![format!("key = {}", quote(key))];
                pairs.extend(interleaved.then(|| r#"kind = "interleaving""#.to_owned()));
                pairs.push(format!("coverage = {coverage}"));
                pairs.push(format!("arms = [{}]", Vec::from_iter(arms).join(", ")));
                Some(file.add_experiment(&pairs))
            }
            Self::Ramp(share) => file.set(file.experiment(key)?, "coverage", &share.to_string()),
            Self::Stop => Some(file.remove(file.experiment(key)?)),
            Self::Ship(strategy) => {
                let (experiment, strategy) = (file.experiment(key)?, quote(strategy));
                let text = file.remove(experiment);
                let Some(channels) = get(experiment, "channels") else {
                    let file = File::parse(&text)?;
                    return Some(file.replace(get(&file.root, "default")?.span(), &strategy));
                };
                channels.get_ref().as_array()?.iter().try_fold(text, |text, channel| {
                    File::parse(&text)?.set_channel(channel.get_ref().as_str()?, &strategy)
                })
            }
        }
    }
}

struct File<'a> {
    text: &'a str,
    root: Value<'a>,
    line_end: &'static str,
}

impl<'a> File<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let root = Spanned::new(0..0, DeValue::Table(DeTable::parse(text).ok()?.into_inner()));
        Some(Self { text, root, line_end: if text.contains("\r\n") { "\r\n" } else { "\n" } })
    }

    fn experiment(&self, key: &str) -> Option<&Value<'a>> {
        let all = get(&self.root, "experiments")?.get_ref().as_array()?;
        all.iter().find(|one| get(one, "key").and_then(|it| it.get_ref().as_str()) == Some(key))
    }

    fn add_experiment(&self, pairs: &[String]) -> String {
        let is_inline = |list: &&Value<'_>| !self.text[list.span()].starts_with("[[");
        let Some(list) = get(&self.root, "experiments").filter(is_inline) else {
            return self.append("[[experiments]]", pairs);
        };
        let table = format!("{{ {} }}", pairs.join(", "));
        match list.get_ref().as_array().and_then(|all| all.last()) {
            Some(last) => self.insert(last.span().end, &format!(", {table}")),
            None => self.insert(list.span().start + 1, &table),
        }
    }

    fn set_channel(&self, channel: &str, strategy: &str) -> Option<String> {
        match get(&self.root, "channels") {
            Some(channels) => self.set(channels, channel, strategy),
            None => Some(self.append("[channels]", &[pair(channel, strategy)])),
        }
    }

    /// A new key goes after the table's first.
    fn set(&self, table: &Value<'_>, key: &str, value: &str) -> Option<String> {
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
    fn remove(&self, table: &Value<'_>) -> String {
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
    fn lines(&self, Range { start, end }: Range<usize>) -> Range<usize> {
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

    fn append(&self, header: &str, pairs: &[String]) -> String {
        [self.text.trim_end(), "", header, &pairs.join(self.line_end), ""].join(self.line_end)
    }

    fn insert(&self, at: usize, new: &str) -> String {
        self.replace(at..at, new)
    }

    fn replace(&self, span: Range<usize>, new: &str) -> String {
        [&self.text[..span.start], new, &self.text[span.end..]].concat()
    }
}

fn get<'v, 'a>(table: &'v Value<'a>, key: &str) -> Option<&'v Value<'a>> {
    table.get_ref().as_table()?.get(key)
}

fn pair(key: &str, value: &str) -> String {
    let is_bare =
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    format!("{} = {value}", if is_bare { key.to_owned() } else { quote(key) })
}

fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
