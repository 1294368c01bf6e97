//! What a policy's formulas may read. It remembers faulty sources, so that a fault is reported in
//! its own file, and not again in each formula that reads it.

use std::sync::Arc;

use upthread_formula::{Factor, Formula};

use crate::document::Document;
use crate::error::Fault;
use crate::layout::Place;
use crate::models_file::{self, InputScope};
use crate::sources::{MODEL, WORDS, check_member};
use crate::weigher::RemovalRisk;
use crate::{PolicyFiles, Sources, WordList};

pub(crate) struct Scope<'a> {
    pub vocabulary: &'a [Factor],
    /// The word lists and models that compiled without a fault.
    pub sources: Arc<Sources>,
    /// The names of all word lists, valid or not.
    lists: Vec<&'a str>,
    /// The names of all models, or `None` if their file is faulty.
    models: Option<Vec<String>>,
}

impl<'a> Scope<'a> {
    /// Compiles the word lists and models in `files`, and adds what is wrong with them to `faults`.
    pub fn gather(
        files: &'a PolicyFiles,
        vocabulary: &'a [Factor],
        earlier: &[Arc<Sources>],
        faults: &mut Vec<Fault>,
    ) -> Self {
        let (mut sources, mut lists, mut models_file) = (Sources::default(), Vec::new(), None);
        for (path, text) in files.iter() {
            match Place::of(path) {
                Place::Words(name) => {
                    lists.push(name);
                    let mut known = earlier.iter().filter_map(|sources| sources.words.get(name));
                    let list = (known.find(|list| list.is_from(text)).cloned())
                        .or_else(|| WordList::parse(path, text, faults).map(Arc::new));
                    sources.words.extend(list.map(|list| (name.to_owned(), list)));
                }
                Place::RemovalModel => {
                    sources.removal_risk =
                        RemovalRisk::parse(path, text).map_err(|fault| faults.push(fault)).ok();
                }
                Place::Models => models_file = Some((path, text)),
                _ => {}
            }
        }
        let scope = InputScope { vocabulary, sources: &sources, lists: &lists };
        let models = models_file
            .map_or(Some(Vec::new()), |(path, text)| {
                Document::read(path, text, faults, |file| models_file::parse(file, &scope))
            })
            .map(|models| {
                sources.models.extend(models.into_iter().map(|model| (model.name.clone(), model)));
                sources.models.keys().cloned().collect()
            });
        Self { vocabulary, sources: Arc::new(sources), lists, models }
    }

    /// Checks a factor in a term or in `rerank`, which may read any that exists.
    pub fn check(&self, name: &str) -> Result<(), String> {
        check_member(name, WORDS, "word list", &self.lists)?;
        self.models.as_ref().map_or(Ok(()), |models| check_member(name, MODEL, "model", models))
    }

    /// Checks a factor in `score`, which is worked out before any reader is known.
    pub fn check_offline(&self, name: &str, entry: &Factor) -> Result<(), String> {
        self.check(name)?;
        if !self.sources.is_online(name, entry) {
            return Ok(());
        }
        let cause = if entry.online { "" } else { ", as its inputs depend on the reader" };
        Err(format!(
            "`{name}` is known only in `rerank`{cause}; \
             read it there, and keep it out of `score` and the terms that `score` reads"
        ))
    }

    /// A formula's value for a comment with no activity, unless that depends on a faulty file.
    pub fn at_rest(&self, formula: &Formula) -> Option<f64> {
        let reads_model = formula.factors().iter().any(|name| name.starts_with(MODEL));
        (self.models.is_some() || !reads_model)
            .then(|| formula.at_rest_with(|name| Some(self.sources.model(name)?.default)))
    }
}
