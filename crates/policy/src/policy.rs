use std::collections::BTreeMap;
use std::sync::Arc;

use upthread_formula::Factor;

use crate::document::Document;
use crate::error::{Fault, PolicyError};
use crate::layout::{Place, TRAFFIC};
use crate::traffic::{StrategyId, Traffic};
use crate::{Assignment, PolicyFiles, Strategy};

/// A valid set of strategies, and the rules that give one to each reader.
#[derive(Clone, Debug)]
pub struct Policy {
    /// In order of name.
    strategies: Vec<Arc<Strategy>>,
    traffic: Traffic,
}

impl Policy {
    /// Compiles all of `files`, whose formulas may read the factors in `vocabulary`.
    pub fn compile(files: &PolicyFiles, vocabulary: &[Factor]) -> Result<Self, PolicyError> {
        let mut faults = Vec::new();
        let mut strategies = BTreeMap::new();
        let mut traffic =
            Err(Fault::new(TRAFFIC, r#"the file is missing; create it with `default = "NAME"`"#));
        for (path, text) in files.iter() {
            match Place::of(path) {
                Place::Traffic => traffic = Document::parse(path, text),
                Place::Strategy(name) => {
                    let strategy = Document::parse(path, text)
                        .and_then(|file| Strategy::parse(name, file.root(), vocabulary));
                    strategies.insert(name, strategy.map_err(|fault| faults.push(fault)).ok());
                }
                Place::Misplaced(advice) => faults.push(Fault::new(path, advice)),
                Place::Ignored => {}
            }
        }
        let names: Vec<_> = strategies.keys().copied().collect();
        match traffic.and_then(|file| Traffic::parse(file.root(), &names)) {
            Ok(traffic) if faults.is_empty() => {
                let strategies = strategies.into_values().flatten().map(Arc::new).collect();
                Ok(Self { strategies, traffic })
            }
            traffic => {
                faults.extend(traffic.err());
                Err(PolicyError::new(faults))
            }
        }
    }

    pub fn strategy(&self, name: &str) -> Option<&Arc<Strategy>> {
        let position = self.strategies.binary_search_by_key(&name, |strategy| &strategy.name);
        self.strategies.get(position.ok()?)
    }

    /// All of them, in order of name.
    pub fn strategies(&self) -> impl Iterator<Item = &Arc<Strategy>> {
        self.strategies.iter()
    }

    /// What a reader of `channel` gets outside experiments.
    pub fn default_for(&self, channel: &str) -> &Arc<Strategy> {
        self.resolve(self.traffic.default_for(channel))
    }

    /// What this reader gets, and the experiment that chose it, if one did.
    pub fn assign(&self, channel: &str, viewer_id: &str) -> (&Arc<Strategy>, Option<Assignment>) {
        let (strategy, assignment) = self.traffic.assign(channel, viewer_id);
        (self.resolve(strategy), assignment)
    }

    /// The distinct strategies that traffic can give a reader of `channel`, in order of name.
    pub fn in_use(&self, channel: &str) -> Vec<&Arc<Strategy>> {
        self.traffic.in_use(channel).into_iter().map(|strategy| self.resolve(strategy)).collect()
    }

    fn resolve(&self, StrategyId(position): StrategyId) -> &Arc<Strategy> {
        &self.strategies[position]
    }
}
