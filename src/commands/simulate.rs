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
use upthread_simulation::{Damage, Method, Scenario, Simulator, Trials};

use crate::{built_in, table};

const DEFAULT: Scenario = Scenario::DEFAULT;

#[derive(clap::Args)]
pub struct Simulate {
    /// The strategies to try; all by default
    #[arg(value_name = "STRATEGY")]
    strategies: Vec<String>,
    /// The policy folder; the built-in policy if absent
    #[arg(long, env = "UPTHREAD_FORMULAS", value_name = "DIR")]
    formulas: Option<PathBuf>,
    /// How many comments the topic gets
    #[arg(long, env = "UPTHREAD_COMMENTS", value_name = "N", default_value_t = DEFAULT.comments, value_parser = value_parser!(u32).range(1..=10_000))]
    comments: u32,
    /// How many readers visit it
    #[arg(long, env = "UPTHREAD_READERS", value_name = "N", default_value_t = DEFAULT.readers, value_parser = value_parser!(u32).range(1..=1_000_000))]
    readers: u32,
    /// How many such topics to average over
    #[arg(long, env = "UPTHREAD_SEEDS", value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// The first of their seeds. Tune on some seeds, and judge on others
    #[arg(long, env = "UPTHREAD_FIRST_SEED", value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1_000_000))]
    first_seed: u32,
    /// A comment with more likes than dislikes is liked 30% more
    #[arg(long, env = "UPTHREAD_HERDING", value_parser = BoolishValueParser::new())]
    herding: bool,
    /// Multiply the rates of likes and dislikes by this
    #[arg(long, env = "UPTHREAD_LIKE_SCALE", value_name = "X", default_value_t = 1.0, value_parser = within(0.001..=10.0))]
    like_scale: f64,
    /// The site sends no exposure events, so `impressions` stays 0
    #[arg(long, env = "UPTHREAD_NO_EXPOSURES", value_parser = BoolishValueParser::new())]
    no_exposures: bool,
    /// The site sends exposure events for this share of its readers
    #[arg(long, env = "UPTHREAD_EXPOSURE_SHARE", value_name = "X", default_value_t = 1.0, value_parser = within(0.0..=1.0), conflicts_with = "no_exposures")]
    exposure_share: f64,
    /// A reader reaches place k with a probability of k^-X * 0.98^(k-1)
    #[arg(long, env = "UPTHREAD_DROP_OFF", value_name = "X", default_value_t = DEFAULT.drop_off, value_parser = within(0.0..=3.0))]
    drop_off: f64,
    /// Half the readers came before the site moved here, under `top`, and left only totals
    #[arg(long, env = "UPTHREAD_MOVED", value_parser = BoolishValueParser::new(), conflicts_with = "duel")]
    moved: bool,
    /// This share of the readers have only just signed up
    #[arg(long, env = "UPTHREAD_NEWCOMERS", value_name = "X", default_value_t = 0.0, value_parser = within(0.0..=1.0))]
    newcomers: f64,
    /// Halfway, 60 new accounts like a junk comment, and dislike and report the best three
    #[arg(long, env = "UPTHREAD_ATTACK", value_parser = BoolishValueParser::new(), conflicts_with = "duel")]
    attack: bool,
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
        let (scenario, seeds) =
            (self.scenario(), self.first_seed..=self.first_seed + self.seeds - 1);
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
                results.push(result(
                    strategy,
                    &simulator.run(strategy, scenario, seeds.clone()).await?,
                ));
            }
            let report = json!({
                "comments": scenario.comments,
                "readers": scenario.readers,
                "seeds": self.seeds,
                "firstSeed": self.first_seed,
                "herding": scenario.herding,
                "likeScale": scenario.like_scale,
                "exposures": scenario.exposure_share > 0.0,
                "exposureShare": scenario.exposure_share,
                "dropOff": scenario.drop_off,
                "moved": scenario.moved,
                "newcomers": scenario.newcomers,
                "attack": scenario.attack,
                "strategies": results,
            });
            return Ok(writeln!(stdout(), "{report}")?);
        }

        let width = strategies.iter().map(|strategy| strategy.name.len()).fold(8, usize::max);
        let places = if scenario.attack { "  lowest victim  highest junk" } else { "" };
        writeln!(stdout(), "{}\n", heading(scenario, self.seeds))?;
        writeln!(stdout(), "{:width$}   mean     sd  lowest  highest{places}", "strategy")?;
        for strategy in &strategies {
            let trials = simulator.run(strategy, scenario, seeds.clone()).await?;
            let (name, mean, sd) = (&strategy.name, trials.mean(), trials.deviation());
            let (low, high) = (trials.lowest(), trials.highest());
            write!(stdout(), "{name:width$}  {mean:.3}  {sd:.3}  {low:6.3}  {high:7.3}")?;
            if let Some(Damage { victim_place, junk_place }) = trials.worst_damage() {
                write!(stdout(), "  {victim_place:13}  {junk_place:12}")?;
            }
            writeln!(stdout())?;
        }
        Ok(())
    }

    fn scenario(&self) -> Scenario {
        let Self {
            comments, readers, herding, like_scale, drop_off, moved, newcomers, attack, ..
        } = *self;
        let exposure_share = if self.no_exposures { 0.0 } else { self.exposure_share };
        Scenario {
            comments,
            readers,
            herding,
            like_scale,
            exposure_share,
            drop_off,
            moved,
            newcomers,
            attack,
        }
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
    seeds: RangeInclusive<u32>,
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
        let needed = simulator.duel(sides, method, scenario, seeds.clone()).await?;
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

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let refusal = || format!("give a number from {} to {}", range.start(), range.end());
        text.parse().ok().filter(|number| range.contains(number)).ok_or_else(refusal)
    }
}

fn heading(scenario: Scenario, seeds: u32) -> String {
    let Scenario { comments, readers, like_scale, exposure_share, drop_off, newcomers, .. } =
        scenario;
    let settings = [
        (scenario.herding, ", herding".into()),
        (like_scale != DEFAULT.like_scale, format!(", like scale {like_scale}")),
        (exposure_share == 0.0, ", no exposures".into()),
        (exposure_share.fract() > 0.0, format!(", exposure share {exposure_share}")),
        (drop_off != DEFAULT.drop_off, format!(", drop-off {drop_off}")),
        (scenario.moved, ", moved".into()),
        (newcomers > 0.0, format!(", newcomers {newcomers}")),
        (scenario.attack, ", attack".into()),
    ];
    let unusual: String =
        settings.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    format!(
        "Share of an all-knowing order's value, on simulated readers\n\
         comments {comments}, readers {readers}, seeds {seeds}{unusual}"
    )
}

fn result(strategy: &Strategy, trials: &Trials) -> Value {
    let damage = trials.worst_damage();
    json!({
        "strategy": &*strategy.name,
        "mean": trials.mean(),
        "sd": trials.deviation(),
        "lowest": trials.lowest(),
        "highest": trials.highest(),
        "shares": trials.shares().collect::<Vec<_>>(),
        "lowestVictim": damage.map(|damage| damage.victim_place),
        "highestJunk": damage.map(|damage| damage.junk_place),
    })
}
