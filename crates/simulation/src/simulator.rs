//! Runs a strategy's trials, one for each seed, on all cores.

use std::{ops::RangeInclusive, sync::Arc, thread::available_parallelism};

use futures_util::{StreamExt, TryStreamExt, stream};
use upthread_policy::Strategy;
use upthread_scoring::{NoStore, Scorer};

use crate::{Method, Needed, Outcome, Result, Scenario, Trials, duel, trial};

pub struct Simulator {
    scorer: Scorer,
}

impl Default for Simulator {
    fn default() -> Self {
        Self { scorer: Scorer::new(NoStore) }
    }
}

impl Simulator {
    /// The same call always has the same result.
    pub async fn run(
        &self,
        strategy: &Arc<Strategy>,
        scenario: Scenario,
        seeds: RangeInclusive<u32>,
    ) -> Result<Trials> {
        let trials = stream::iter(seeds).map(|seed| {
            let (scorer, strategy) = (self.scorer.clone(), strategy.clone());
            let trial = async move { trial::run(&scorer, &strategy, scenario, seed.into()).await };
            async { tokio::spawn(trial).await? }
        });
        let cores = available_parallelism().map_or(1, usize::from);
        Ok(Trials(trials.buffered(cores).try_collect().await?))
    }

    /// What each reader of one topic does in an experiment between the two.
    pub async fn outcomes(
        &self,
        sides: &[Arc<Strategy>; 2],
        method: Method,
        scenario: Scenario,
        seed: u32,
    ) -> Result<Vec<Outcome>> {
        duel::play(&self.scorer, sides, method, scenario, seed.into()).await
    }

    /// How many readers it takes to tell the two apart.
    pub async fn duel(
        &self,
        sides: &[Arc<Strategy>; 2],
        method: Method,
        scenario: Scenario,
        seeds: RangeInclusive<u32>,
    ) -> Result<Needed> {
        let mut needed = Needed::default();
        for seed in seeds {
            needed.add_topic(method, &self.outcomes(sides, method, scenario, seed).await?);
        }
        Ok(needed)
    }
}
