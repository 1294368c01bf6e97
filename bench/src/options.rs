//! The command line.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Result, ensure};

/// Measures Upthread beside PostgreSQL and the transport's ceiling. Start it with `bench/run`.
///
/// It needs UPTHREAD_TEST_POSTGRES_URL and UPTHREAD_TEST_REDIS_URL, and flushes that Redis
/// database. A missed target does not fail the command; a wrong answer does.
#[derive(clap::Parser)]
pub struct Options {
    /// The server to measure [default: `upthread` beside this program]
    #[arg(long, value_name = "FILE")]
    server_binary: Option<PathBuf>,
    /// Multiplies the sizes of the data: 1 is a million comments
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    pub scale: f64,
    /// The length of each measurement
    #[arg(long, default_value_t = 2.0, value_parser = positive)]
    pub seconds: f64,
    /// How many measurements each median is taken from
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: u16,
    /// Measure these rows alone
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    only: Vec<Scenario>,
    /// Also write the results here
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Keep the databases, and load only what an earlier run at this scale has not
    #[arg(long)]
    pub reuse: bool,
    #[command(subcommand)]
    pub helper: Option<Helper>,
}

#[derive(clap::Subcommand)]
pub enum Helper {
    /// Answer every ListComments with the encoded reply in a file
    Ceiling {
        reply: PathBuf,
        /// It is a reply to ListEntries instead
        #[arg(long)]
        entries: bool,
    },
}

/// One row of the report, in running order. `hot` follows those that need `best` to be the only
/// live strategy, and the huge topic comes last so that it slows no other.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scenario {
    PageView,
    Saturation,
    Formula,
    FirstPage,
    Text,
    Personal,
    Zipf,
    IndexedTop,
    Latency,
    Showing,
    LikesSingle,
    LikesBatch,
    LikesSpread,
    Resort,
    ResortGrowth,
    Walk,
    Hot,
    Exposure,
    Unknown,
    Import,
    Embedded,
    Fresh,
    Fairness,
    Cold,
    Boards,
    BoardUpkeep,
    /// Half an hour long, and run only when it is named
    Soak,
    /// Needs UPTHREAD_TEST_CITUS_URL, and is run only when it is named
    Citus,
}

impl Options {
    pub fn server_binary(&self) -> Result<PathBuf> {
        let beside = env::current_exe()?.with_file_name("upthread");
        Ok(self.server_binary.clone().unwrap_or(beside))
    }

    pub fn wants(&self, scenario: Scenario) -> bool {
        let is_usual = !matches!(scenario, Scenario::Soak | Scenario::Citus);
        (self.only.is_empty() && is_usual) || self.only.contains(&scenario)
    }

    /// Scales a size, but not below `least`, so that a small run still means something.
    pub fn scaled(&self, full: usize, least: usize) -> usize {
        ((full as f64 * self.scale).round() as usize).max(least)
    }

    pub fn span(&self) -> Duration {
        Duration::from_secs_f64(self.seconds)
    }
}

fn positive(text: &str) -> Result<f64> {
    let number = text.parse()?;
    ensure!(number > 0.0 && number <= 3600.0, "it must be above 0, and at most 3600");
    Ok(number)
}
