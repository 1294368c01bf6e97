use std::{
    io::{Write, stdout},
    ops::RangeInclusive,
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Result, anyhow};
use clap::{builder::BoolishValueParser, value_parser};
use serde_json::{Value, json};
use upthread_policy::{Policy, PolicyFiles, Strategy};
use upthread_simulation::{Method, Scenario, Shares, Simulator};

use crate::{built_in, table};

const LIKE_SCALES: RangeInclusive<f64> = 0.001..=10.0;

#[derive(clap::Args)]
pub struct Simulate {
    /// The strategies to try; all by default
    #[arg(value_name = "STRATEGY")]
    strategies: Vec<String>,
    /// The policy folder; the built-in policy if absent
    #[arg(long, env = "UPTHREAD_FORMULAS", value_name = "DIR")]
    formulas: Option<PathBuf>,
    /// How many comments the topic gets
    #[arg(long, env = "UPTHREAD_COMMENTS", value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(1..=10_000))]
    comments: u32,
    /// How many readers visit it
    #[arg(long, env = "UPTHREAD_READERS", value_name = "N", default_value_t = 20_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    readers: u32,
    /// How many such topics to average over
    #[arg(long, env = "UPTHREAD_SEEDS", value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// A comment with more likes than dislikes is liked 30% more
    #[arg(long, env = "UPTHREAD_HERDING", value_parser = BoolishValueParser::new())]
    herding: bool,
    /// Multiply the rates of likes and dislikes by this
    #[arg(long, env = "UPTHREAD_LIKE_SCALE", value_name = "X", default_value_t = 1.0, value_parser = like_scale)]
    like_scale: f64,
    /// The site sends no exposure events, so `impressions` stays 0
    #[arg(long, env = "UPTHREAD_NO_EXPOSURES", value_parser = BoolishValueParser::new())]
    no_exposures: bool,
    /// Measure how many readers an A/B test and interleaving each need to tell two strategies apart
    #[arg(long, env = "UPTHREAD_DUEL", value_parser = BoolishValueParser::new())]
    duel: bool,
    /// Print the result as JSON
    #[arg(long, env = "UPTHREAD_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

impl Simulate {
    pub async fn run(self) -> Result<()> {
        let strategies = self.chosen(&self.policy()?)?;
        let Self { comments, readers, seeds, herding, like_scale, no_exposures, .. } = self;
        let scenario =
            Scenario { comments, readers, herding, like_scale, exposures: !no_exposures };
        let simulator = Simulator::default();

        if self.duel {
            let sides = strategies
                .try_into()
                .map_err(|_| anyhow!("--duel takes two strategies, such as: top best"))?;
            return duel(&simulator, &sides, scenario, seeds, self.json).await;
        }
        if self.json {
            let mut results = Vec::new();
            for strategy in &strategies {
                results.push(result(strategy, &simulator.run(strategy, scenario, seeds).await?));
            }
            let report = json!({
                "comments": comments,
                "readers": readers,
                "seeds": seeds,
                "herding": herding,
                "likeScale": like_scale,
                "exposures": scenario.exposures,
                "strategies": results,
            });
            return Ok(writeln!(stdout(), "{report}")?);
        }

        let width = strategies.iter().map(|strategy| strategy.name.len()).fold(8, usize::max);
        writeln!(stdout(), "{}\n", heading(scenario, seeds))?;
        writeln!(stdout(), "{:width$}   mean     sd  lowest  highest", "strategy")?;
        for strategy in &strategies {
            let shares = simulator.run(strategy, scenario, seeds).await?;
            let (name, mean, sd) = (&strategy.name, shares.mean(), shares.deviation());
            let (low, high) = (shares.lowest(), shares.highest());
            writeln!(stdout(), "{name:width$}  {mean:.3}  {sd:.3}  {low:6.3}  {high:7.3}")?;
        }
        Ok(())
    }

    fn policy(&self) -> Result<Policy> {
        let Some(dir) = &self.formulas else {
            return Ok(upthread_admin::compile(&built_in::files())?);
        };
        let policy = PolicyFiles::read(dir).and_then(|files| upthread_admin::compile(&files));
        policy.map_err(|error| anyhow!("{} is refused:\n{error}", dir.display()))
    }

    fn chosen(&self, policy: &Policy) -> Result<Vec<Arc<Strategy>>> {
        if self.strategies.is_empty() {
            return Ok(policy.strategies().cloned().collect());
        }
        let find = |name: &String| policy.named(name).cloned().map_err(|advice| anyhow!(advice));
        self.strategies.iter().map(find).collect()
    }
}

async fn duel(
    simulator: &Simulator,
    sides: &[Arc<Strategy>; 2],
    scenario: Scenario,
    seeds: u32,
    as_json: bool,
) -> Result<()> {
    let [control, challenger] = sides.each_ref().map(|side| format!("{} wins", side.name));
    let mut rows = vec![[
        "method".into(),
        "median".into(),
        "80% of runs".into(),
        control,
        challenger,
        "runs".into(),
    ]];
    let mut results = Vec::new();
    for (name, method) in [("A/B", Method::Split), ("interleaving", Method::Interleaving)] {
        let needed = simulator.duel(sides, method, scenario, seeds).await?;
        let readers = [0.5, 0.8].map(|share| needed.readers_for(share));
        results.push(json!({ "method": name, "median": readers[0], "p80": readers[1], "wins": needed.wins, "runs": needed.runs() }));
        let [median, most] =
            readers.map(|readers| readers.map_or("never".into(), |readers| readers.to_string()));
        rows.push([
            name.into(),
            median,
            most,
            needed.wins[0].to_string(),
            needed.wins[1].to_string(),
            needed.runs().to_string(),
        ]);
    }
    if as_json {
        return Ok(writeln!(stdout(), "{}", json!({ "methods": results }))?);
    }
    writeln!(stdout(), "Simulated readers needed to name a winner\n")?;
    table::print(&rows, "lrrrr")
}

fn like_scale(text: &str) -> Result<f64, String> {
    let refusal = || format!("give a number from {} to {}", LIKE_SCALES.start(), LIKE_SCALES.end());
    text.parse().ok().filter(|scale| LIKE_SCALES.contains(scale)).ok_or_else(refusal)
}

fn heading(scenario: Scenario, seeds: u32) -> String {
    let Scenario { comments, readers, herding, like_scale, exposures } = scenario;
    let mut heading = format!(
        "Share of an all-knowing order's value, on simulated readers\n\
         comments {comments}, readers {readers}, seeds {seeds}"
    );
    if herding {
        heading += ", herding";
    }
    if like_scale != 1.0 {
        heading += &format!(", like scale {like_scale}");
    }
    if !exposures {
        heading += ", no exposures";
    }
    heading
}

fn result(strategy: &Strategy, shares: &Shares) -> Value {
    json!({
        "strategy": &*strategy.name,
        "mean": shares.mean(),
        "sd": shares.deviation(),
        "lowest": shares.lowest(),
        "highest": shares.highest(),
        "shares": shares.0,
    })
}
