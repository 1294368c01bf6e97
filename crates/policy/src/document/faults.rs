//! Gathers the faults of one TOML file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Field;
use crate::error::{Fault, MAX_FAULTS_PER_FILE};

pub(super) struct Faults {
    /// The offset of each line break.
    breaks: Vec<usize>,
    /// The first on each line that is not valid TOML. What such a line means is only a guess.
    syntax: BTreeMap<usize, Fault>,
    others: RefCell<BTreeSet<Fault>>,
}

impl Faults {
    pub fn new(path: &str, text: &str, errors: &[toml::de::Error]) -> Self {
        let breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut faults = Self { breaks, syntax: BTreeMap::new(), others: RefCell::default() };
        for error in errors {
            let line = faults.line_at(error.span().map_or(0, |span| span.start));
            let fault = Fault::new(path, format!("not valid TOML: {}", error.message()));
            faults.syntax.entry(line).or_insert(fault.on_line(line));
        }
        faults
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.breaks.partition_point(|&at| at < offset)
    }

    pub fn add(&self, fault: Fault) {
        let is_guess = fault.line.is_some_and(|line| self.syntax.contains_key(&line));
        if !is_guess && !self.is_full() {
            self.others.borrow_mut().insert(fault);
        }
    }

    pub fn of_syntax(&self) -> Option<Fault> {
        self.syntax.values().next().cloned()
    }

    pub fn on_line(&self, line: usize) -> Option<Fault> {
        self.others.borrow().iter().find(|fault| fault.line == Some(line)).cloned()
    }

    pub fn into_vec(self) -> Vec<Fault> {
        self.syntax.into_values().chain(self.others.into_inner()).collect()
    }

    fn is_full(&self) -> bool {
        self.syntax.len() + self.others.borrow().len() > MAX_FAULTS_PER_FILE
    }
}

/// The value of a key that may be left out. A faulty one is reported, and counts as left out.
pub(crate) fn optional<'a, T>(
    field: Option<Field<'a>>,
    parse: impl FnOnce(Field<'a>) -> Result<T, Fault>,
) -> Option<T> {
    field.and_then(|field| field.note(parse(field)).ok())
}

/// Parses them all, and reports the fault of each.
pub(crate) fn each<'a, T>(
    fields: Vec<Field<'a>>,
    mut parse: impl FnMut(Field<'a>) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let mut results = Vec::new();
    for field in fields {
        let result = field.note(parse(field));
        let is_enough = result.is_err() && field.document.faults.is_full();
        results.push(result);
        if is_enough {
            break;
        }
    }
    results.into_iter().collect()
}
