//! The factors that are worked out from a text alone, once, and kept in its comment's row.

use upthread_learning::RemovalModel;

use crate::{WordList, error::Fault};

/// A word list, or the model behind `removal_risk`.
pub trait Weigher: Sync {
    /// Changes with whatever decides its values.
    fn version(&self) -> u64;
    fn weigh(&self, normalised_text: &str) -> f64;
}

impl Weigher for WordList {
    fn version(&self) -> u64 {
        self.version
    }

    fn weigh(&self, normalised_text: &str) -> f64 {
        WordList::weigh(self, normalised_text)
    }
}

#[derive(Debug)]
pub(crate) struct RemovalRisk {
    model: RemovalModel,
    /// Kept, since it takes a pass over all the weights.
    version: u64,
}

impl RemovalRisk {
    pub fn parse(path: &str, text: &str) -> Result<Self, Fault> {
        let model = RemovalModel::parse(text).map_err(|error| Fault::new(path, error))?;
        Ok(Self { version: model.version(), model })
    }
}

impl Weigher for RemovalRisk {
    fn version(&self) -> u64 {
        self.version
    }

    fn weigh(&self, normalised_text: &str) -> f64 {
        self.model.risk(normalised_text)
    }
}
