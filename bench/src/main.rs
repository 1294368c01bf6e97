//! The benchmark: drives a server over gRPC, measures each baseline in the same run, and checks
//! the answers.

mod api;
mod baseline;
mod bench;
mod ceiling;
mod check;
mod corpus;
mod drive;
mod events;
mod load;
mod options;
mod process;
mod report;
mod scenarios;
mod site;
mod site_baseline;
mod stores;
mod topic;
mod usage;

use std::fs;

use anyhow::{Context, Result};
use clap::Parser;

use crate::{
    bench::Bench,
    options::{Helper, Options},
};

// The server's allocator, so that the ceiling is not held back by a slower one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(Helper::Ceiling { reply, entries }) = &options.helper {
        return ceiling::serve(reply, *entries).await;
    }

    let mut bench = Bench::start(options).await?;
    // What was measured before a failure is still worth having.
    let outcome = scenarios::run(&mut bench).await;
    println!("{}", bench.report.markdown());
    if let Some(path) = &bench.options.json {
        let json = serde_json::to_string_pretty(&bench.report)? + "\n";
        fs::write(path, json).with_context(|| format!("writing {}", path.display()))?;
    }
    outcome.and(bench.finish().await)
}
