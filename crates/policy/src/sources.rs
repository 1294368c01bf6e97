//! The factors that a policy defines itself: `words.NAME`, `model.NAME` and `removal_risk`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use upthread_formula::{Factor, Formula, advice};

use crate::weigher::RemovalRisk;
use crate::{Model, REMOVAL_MODEL, Weigher, WordList};

pub const REMOVAL_RISK: &str = "removal_risk";
pub(crate) const WORDS: &str = "words.";
pub(crate) const MODEL: &str = "model.";
pub(crate) const AUTHOR: &str = "author.";

/// A policy's word lists and models, by name.
#[derive(Debug, Default)]
pub struct Sources {
    pub words: BTreeMap<String, Arc<WordList>>,
    pub models: BTreeMap<String, Model>,
    pub(crate) removal_risk: Option<RemovalRisk>,
}

/// The names of the sources that some formulas depend on.
#[derive(Clone, Debug)]
pub(crate) struct InUse {
    pub factors: BTreeSet<String>,
    pub words: BTreeSet<String>,
    pub models: BTreeSet<String>,
    pub author_signals: BTreeSet<String>,
}

impl Sources {
    /// The model behind a factor such as `model.spam`.
    pub fn model(&self, factor: &str) -> Option<&Model> {
        self.models.get(factor.strip_prefix(MODEL)?)
    }

    /// What is behind a factor such as `words.boost`. `None` for `removal_risk` until it is trained.
    pub fn weigher(&self, factor: &str) -> Option<&dyn Weigher> {
        match factor {
            REMOVAL_RISK => Some(self.removal_risk.as_ref()?),
            _ => Some(self.words.get(factor.strip_prefix(WORDS)?)?.as_ref()),
        }
    }

    /// Whether a factor is known only per reader. The vocabulary can't tell that of a model.
    pub(crate) fn is_online(&self, name: &str, entry: &Factor) -> bool {
        entry.online || self.model(name).is_some_and(|model| model.online)
    }

    /// A formula's listing, and the state of each source that it reads: all that decides its values.
    pub(crate) fn listing(&self, formula: &Formula) -> String {
        let line = |factor: &String| Some(format!("\n{factor} {}", self.state(factor)?));
        formula.listing() + &formula.factors().iter().filter_map(line).collect::<String>()
    }

    /// The state of each source that a formula reads, under the name by which people know it.
    pub(crate) fn states(&self, formula: &Formula) -> Vec<(String, String)> {
        let named = |factor: &String| {
            let name = match factor.strip_prefix(WORDS) {
                Some(list) => format!("words/{list}.txt"),
                None if factor == REMOVAL_RISK => REMOVAL_MODEL.to_owned(),
                None => self.model(factor).map(|_| factor.clone())?,
            };
            Some((name, self.state(factor).unwrap_or_default()))
        };
        formula.factors().iter().filter_map(named).collect()
    }

    fn state(&self, factor: &str) -> Option<String> {
        Some(match self.model(factor) {
            Some(model) => format!("{} {}", model.fingerprint, model.default.to_bits()),
            None => self.weigher(factor)?.version().to_string(),
        })
    }

    pub(crate) fn read_by<'a>(&self, formulas: impl Iterator<Item = &'a Formula>) -> InUse {
        let mut factors: BTreeSet<_> = formulas.flat_map(Formula::factors).collect();
        let models: Vec<_> = factors.iter().filter_map(|factor| self.model(factor)).collect();
        factors.extend(models.into_iter().flat_map(Model::formulas).flat_map(Formula::factors));
        let members = |family: &str| {
            factors.iter().filter_map(|name| name.strip_prefix(family)).map(str::to_owned).collect()
        };
        InUse {
            words: members(WORDS),
            models: members(MODEL),
            author_signals: members(AUTHOR),
            factors: factors.iter().copied().cloned().collect(),
        }
    }

    /// The offline factors that `rerank` needs, itself or for the online models that it reads.
    pub(crate) fn carried(&self, rerank: &[&Formula]) -> Vec<String> {
        let models = rerank
            .iter()
            .flat_map(|formula| formula.factors())
            .filter_map(|factor| self.model(factor));
        let inputs = models.filter(|model| model.online).flat_map(Model::formulas);
        let names: BTreeSet<_> = inputs
            .chain(rerank.iter().copied())
            .flat_map(Formula::reads)
            .filter(|(name, entry)| !self.is_online(name, entry))
            .map(|(name, _)| name)
            .collect();
        names.into_iter().map(str::to_owned).collect()
    }
}

/// Refuses a factor of `family` whose member isn't `known`.
pub(crate) fn check_member(
    name: &str,
    family: &str,
    kind: &str,
    known: &[impl AsRef<str>],
) -> Result<(), String> {
    match name.strip_prefix(family) {
        Some(member) if !known.iter().any(|known| known.as_ref() == member) => {
            Err(advice::unknown(kind, member, known))
        }
        _ => Ok(()),
    }
}
