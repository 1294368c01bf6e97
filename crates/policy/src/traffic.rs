//! Who gets which strategy, and which hot list: `traffic.toml`.

use std::collections::{BTreeSet, HashMap};

use crate::arms::Known;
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
    pub fn parse(file: Field<'_>, known: Known<'_>) -> Result<Self, Fault> {
        let names = known.strategies;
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
            each(list.items()?, |table| Experiment::parse(table, known, &mut keys))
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
        let enrolled = self.experiments_on(None, channel).find_map(|one| one.enrol(reader));
        match enrolled.and_then(|(ranking, assignment)| Some((ranking.strategy()?, assignment))) {
            Some((strategy, assignment)) => (strategy, Some(assignment)),
            None => (self.default_for(channel), None),
        }
    }

    pub fn assign_hot_list(
        &self,
        board: &str,
        channel: &str,
        reader: &str,
        admits: impl Fn(&str) -> bool,
    ) -> Option<(&str, Assignment)> {
        let (experiment, (ranking, assignment)) = self
            .experiments_on(Some(board), channel)
            .find_map(|one| Some((one, one.enrol(reader)?)))?;
        experiment.hot_lists().all(admits).then_some((ranking.hot_list()?, assignment))
    }

    pub fn in_use(&self, channel: &str) -> BTreeSet<StrategyId> {
        // Readers with no id get the default whatever experiments run.
        let mut strategies = BTreeSet::from([self.default_for(channel)]);
        for experiment in self.experiments_on(None, channel) {
            strategies.extend(experiment.in_use());
            if experiment.enrols_all {
                break;
            }
        }
        strategies
    }

    /// Those that compete for the readers of a board or, with `None`, of comments.
    fn experiments_on(
        &self,
        board: Option<&str>,
        channel: &str,
    ) -> impl Iterator<Item = &Experiment> {
        self.experiments.iter().filter(move |one| one.board() == board && one.runs_on(channel))
    }
}
