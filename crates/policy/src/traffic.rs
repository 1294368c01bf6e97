//! Who gets which strategy: `traffic.toml`.

use std::collections::{BTreeSet, HashMap};

use crate::document::{Field, each, optional};
use crate::error::Fault;
use crate::experiment::{Assignment, Experiment};
use crate::strategy::StrategyId;

#[derive(Clone, Debug)]
pub(crate) struct Traffic {
    pub default: StrategyId,
    pub channels: HashMap<String, StrategyId>,
    pub experiments: Vec<Experiment>,
}

impl Traffic {
    pub fn parse(file: Field<'_>, names: &[&str]) -> Result<Self, Fault> {
        let [default, channels, experiments] =
            file.fields(["default", "channels", "experiments"])?;
        let default = default.ok_or_else(|| {
            file.refuse(
                r#"`default` is missing; start the file with a line such as `default = "best"`"#,
            )
        });
        let default = file.note(default.and_then(|field| StrategyId::parse(field, names)));
        let channels = optional(channels, |table| {
            each(table.entries()?, |one| Ok((one.key.to_owned(), StrategyId::parse(one, names)?)))
        });
        let mut keys = Vec::new();
        let experiments = optional(experiments, |list| {
            each(list.items()?, |table| Experiment::parse(table, names, &mut keys))
        });
        Ok(Self {
            default: default?,
            channels: channels.into_iter().flatten().collect(),
            experiments: experiments.unwrap_or_default(),
        })
    }

    pub fn default_for(&self, channel: &str) -> StrategyId {
        self.channels.get(channel).copied().unwrap_or(self.default)
    }

    pub fn assign(&self, channel: &str, reader: &str) -> (StrategyId, Option<Assignment>) {
        match self.experiments_on(channel).find_map(|experiment| experiment.enrol(reader)) {
            Some((strategy, assignment)) => (strategy, Some(assignment)),
            None => (self.default_for(channel), None),
        }
    }

    pub fn in_use(&self, channel: &str) -> BTreeSet<StrategyId> {
        // Readers with no id get the default whatever experiments run.
        let mut strategies = BTreeSet::from([self.default_for(channel)]);
        for experiment in self.experiments_on(channel) {
            strategies.extend(experiment.in_use());
            if experiment.enrols_all {
                break;
            }
        }
        strategies
    }

    fn experiments_on(&self, channel: &str) -> impl Iterator<Item = &Experiment> {
        self.experiments.iter().filter(move |experiment| experiment.runs_on(channel))
    }
}
