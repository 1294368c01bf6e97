//! Typed access to a TOML file, in which every value remembers its key and its line.
//!
//! A parser notes each fault and goes on, so that one reading finds them all.

mod faults;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, civil::Date};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use upthread_formula::{FormulaError, advice};

use crate::error::Fault;
use faults::Faults;
pub(crate) use faults::{each, optional};

pub(crate) struct Document<'a> {
    path: &'a str,
    text: &'a str,
    root: Spanned<DeValue<'a>>,
    faults: Faults,
}

impl<'a> Document<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let (root, errors) = DeTable::parse_recoverable(text);
        let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
        Self { path, text, root, faults: Faults::new(path, text, &errors) }
    }

    /// What `parse` makes of a file. `None` if the file has faults, which are added to `faults`.
    pub fn read<T>(
        path: &'a str,
        text: &'a str,
        faults: &mut Vec<Fault>,
        parse: impl FnOnce(Field<'_>) -> Result<T, Fault>,
    ) -> Option<T> {
        let document = Self::new(path, text);
        let parsed = document.root().note(parse(document.root())).ok();
        let found = document.faults.into_vec();
        let parsed = parsed.filter(|_| found.is_empty());
        faults.extend(found);
        parsed
    }

    pub fn root(&self) -> Field<'_> {
        Field { document: self, key: self.path, offset: 0, value: &self.root }
    }
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    pub fn line(&self) -> usize {
        self.document.faults.line_at(self.offset)
    }

    pub fn refuse(&self, message: impl Display) -> Fault {
        Fault::new(self.document.path, message).on_line(self.line())
    }

    /// Keeps a fault for the file's report, so that the caller can go on to the next value.
    pub fn note<T>(&self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.inspect_err(|fault| self.report(fault.clone()))
    }

    pub fn report(&self, fault: Fault) {
        self.document.faults.add(fault);
    }

    /// Reports the faults of the formula that this field holds, or of the `terms` that it reads,
    /// and returns the first.
    pub fn refuse_formula(&self, error: &FormulaError, terms: &[Self]) -> Fault {
        let report = |error: &FormulaError| {
            let term = terms.iter().find(|term| error.term.as_deref() == Some(term.key));
            let field = term.unwrap_or(self);
            let fault = match error.offset {
                Some(offset) => field.refuse_within(offset, error),
                None => field.refuse(error),
            };
            self.report(fault.clone());
            fault
        };
        error.others.iter().for_each(|other| _ = report(other));
        report(error)
    }

    /// Like [`Self::refuse`], at the line that holds the byte `offset` of this string's value.
    fn refuse_within(&self, offset: usize, message: impl Display) -> Fault {
        // TOML drops and escapes white space, so count the other characters.
        let value = self.value.get_ref().as_str().unwrap_or_default();
        let before = value.get(..offset).unwrap_or_default();
        let wanted = before.chars().filter(|character| !character.is_whitespace()).count();

        let span = self.value.span();
        let written = self.document.text.get(span.clone()).unwrap_or_default();
        let escapes = written.starts_with('"');
        let written = written.trim_start_matches(['"', '\'']);
        let offset = visible_offsets(written, escapes)
            .nth(wanted)
            .map_or(self.offset, |at| span.end - written.len() + at);
        Self { offset, ..*self }.refuse(message)
    }

    /// The fields of a table whose keys are the author's to choose, in the order written.
    pub fn entries(&self) -> Result<Vec<Self>, Fault> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        let mut fields: Vec<_> = table
            .iter()
            .map(|(key, value)| Self {
                key: key.get_ref(),
                offset: key.span().start,
                value,
                ..*self
            })
            .collect();
        fields.sort_by_key(|field| field.offset);
        Ok(fields)
    }

    /// The fields of a table that may hold only `keys`, in the order of `keys`. Others are reported.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N], Fault> {
        let entries = self.entries()?;
        for unknown in entries.iter().filter(|field| !keys.contains(&field.key)) {
            self.report(unknown.refuse(advice::unknown("key", unknown.key, &keys)));
        }
        Ok(keys.map(|key| entries.iter().copied().find(|field| field.key == key)))
    }

    /// The fault of a table that lacks a key. Where another fault may be why, it is that one.
    pub fn lacks(&self, key: &str, example: &str) -> Fault {
        let mut entries = self.entries().unwrap_or_default().into_iter();
        let misspelt =
            entries.find(|field| advice::closest(field.key, [key].into_iter()).is_some());
        let faults = &self.document.faults;
        let cause = misspelt.and_then(|field| faults.on_line(field.line())).or(faults.of_syntax());
        cause.unwrap_or_else(|| {
            self.refuse(format!("`{key}` is missing; add it, as in `{key} = {example}`"))
        })
    }

    pub fn items(&self) -> Result<Vec<Self>, Fault> {
        let list = self.value.get_ref().as_array().ok_or_else(|| match self.value.get_ref() {
            DeValue::Table(_) => self.expected(format!("a list, as in `[[{}]]`", self.key)),
            _ => self.expected("a list in square brackets"),
        })?;
        Ok(list.iter().map(|value| Self { offset: value.span().start, value, ..*self }).collect())
    }

    pub fn text(&self) -> Result<&'a str, Fault> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn filled(&self) -> Result<&'a str, Fault> {
        match self.text()? {
            "" => Err(self.refuse(format!("`{}` must not be empty", self.key))),
            text => Ok(text),
        }
    }

    /// The meaning of whichever of the `choices` is written.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Fault> {
        let written = self.value.get_ref().as_str();
        let chosen = choices.iter().find(|(text, _)| written == Some(text));
        chosen.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let quoted: Vec<_> = choices.iter().map(|(text, _)| format!("{text:?}")).collect();
            self.expected(quoted.join(" or "))
        })
    }

    /// A formula's text. A constant needs no quotes.
    pub fn formula(&self) -> Result<String, Fault> {
        match self.number() {
            Some(number) => Ok(number.to_string()),
            None => self.text().map(str::to_owned),
        }
    }

    pub fn share(&self) -> Result<f64, Fault> {
        self.number().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| {
            self.expected("a number from 0 to 1 without quotes, such as 0.2 for 20%")
        })
    }

    pub fn finite(&self) -> Result<f64, Fault> {
        let number = self.number().filter(|number| number.is_finite());
        // Adding 0 turns -0 into 0.
        number
            .map(|number| number + 0.0)
            .ok_or_else(|| self.expected("a finite number without quotes"))
    }

    pub fn position(&self) -> Result<usize, Fault> {
        let integer = self.value.get_ref().as_integer();
        integer
            .and_then(|integer| usize::from_str_radix(integer.as_str(), integer.radix()).ok())
            .ok_or_else(|| self.expected("a whole number without quotes, counted from 0"))
    }

    pub fn duration(&self) -> Result<Duration, Fault> {
        let duration = self.signed_duration().ok_or_else(|| {
            self.expected(r#"a duration such as "60s", "1h30m", "1.5h" or "7d" (whole days)"#)
        })?;
        Duration::try_from(duration)
            .ok()
            .filter(|duration| duration.as_secs() >= 1)
            .ok_or_else(|| self.expected("at least one second"))
    }

    /// A duration, which may be zero, or a number of seconds.
    pub fn delay(&self) -> Result<Duration, Fault> {
        let duration = self
            .signed_duration()
            .or_else(|| SignedDuration::try_from_secs_f64(self.number()?).ok());
        duration
            .and_then(|duration| duration.try_into().ok())
            .ok_or_else(|| self.expected(r#"a duration such as "15s" or "24h""#))
    }

    pub fn amount(&self) -> Result<f64, Fault> {
        let amount = self.finite().ok().filter(|amount| *amount >= 0.0);
        amount.ok_or_else(|| self.expected("a number without quotes, and not negative"))
    }

    pub fn count(&self, allowed: RangeInclusive<u32>) -> Result<u32, Fault> {
        let count = self.position().ok().and_then(|count| count.try_into().ok());
        count.filter(|count| allowed.contains(count)).ok_or_else(|| {
            self.expected(format!(
                "a whole number from {} to {}, without quotes",
                allowed.start(),
                allowed.end()
            ))
        })
    }

    /// A date, written with or without quotes.
    pub fn date(&self) -> Result<Date, Fault> {
        let written = self.document.text.get(self.value.span()).unwrap_or_default();
        let date = Date::strptime("%Y-%m-%d", self.value.get_ref().as_str().unwrap_or(written));
        date.map_err(|_| self.expected("a date such as 2026-03-01"))
    }

    pub fn texts(&self) -> Result<Vec<&'a str>, Fault> {
        each(self.items()?, |item| item.filled())
    }

    pub fn deadline(&self) -> Result<Duration, Fault> {
        let allowed = Duration::from_millis(1)..=Duration::from_secs(60);
        self.signed_duration()
            .and_then(|duration| Duration::try_from(duration).ok())
            .filter(|duration| allowed.contains(duration))
            .ok_or_else(|| self.expected(r#"a duration from "1ms" to "60s", such as "50ms""#))
    }

    fn signed_duration(&self) -> Option<SignedDuration> {
        let span: Span = self.value.get_ref().as_str()?.trim().parse().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
    }

    fn number(&self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            DeValue::Integer(integer) => {
                i128::from_str_radix(integer.as_str(), integer.radix()).ok().map(|n| n as f64)
            }
            _ => None,
        }
    }

    pub fn expected(&self, what: impl Display) -> Fault {
        self.refuse(format!("`{}` must be {what}", self.key))
    }
}

/// Where each character other than white space starts, in a string as TOML writes it.
fn visible_offsets(written: &str, escapes: bool) -> impl Iterator<Item = usize> {
    let mut characters = written.char_indices();
    let decoded = std::iter::from_fn(move || {
        let (at, character) = characters.next()?;
        if !escapes || character != '\\' {
            return Some((at, character));
        }
        let digits = match characters.next()?.1 {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            'n' | 'r' | 't' | 'f' => return Some((at, ' ')),
            other => return Some((at, other)),
        };
        let code: String = characters.by_ref().take(digits).map(|(_, digit)| digit).collect();
        Some((at, char::from_u32(u32::from_str_radix(&code, 16).ok()?)?))
    });
    decoded.filter(|(_, character)| !character.is_whitespace()).map(|(at, _)| at)
}
