//! What is measured, and in which order.

mod boards;
mod embedded;
mod exposure;
mod fairness;
mod formula;
mod growth;
mod import;
mod latency;
mod likes;
mod pages;
mod reading;
mod unknown;

use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::bench::Bench;

/// In running order. `hot` follows the rows that need `best` to be the only live strategy, and the
/// huge topic comes last so that it weighs on no other row.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Row {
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
    BoardCost,
}

pub async fn run(bench: &mut Bench) -> Result<()> {
    for &row in Row::value_variants() {
        if !bench.options.wants(row) {
            continue;
        }
        let name = row.to_possible_value().context("a row without a name")?.get_name().to_owned();
        let start = Instant::now();
        bench.report.row = name.clone();
        measure(bench, row).await.with_context(|| format!("in the row {name}"))?;
        bench.end_phase(&name)?;
        eprintln!("{name} took {:.1?}\n", start.elapsed());
    }
    bench.report.row = "memory".to_owned();
    let peak = bench.report.highest_peak();
    bench.report.limit("The server's peak memory, on PostgreSQL and Redis", peak, "MB", 300.0);
    Ok(())
}

async fn measure(bench: &mut Bench, row: Row) -> Result<()> {
    match row {
        Row::Formula => formula::measure(bench).await,
        Row::FirstPage => pages::anonymous(bench).await,
        Row::Text => pages::with_text(bench).await,
        Row::Personal => pages::personal(bench).await,
        Row::Zipf => pages::zipf(bench).await,
        Row::IndexedTop => pages::indexed_top(bench).await,
        Row::Latency => latency::at_fixed_rate(bench).await,
        Row::Showing => latency::until_shown(bench).await,
        Row::LikesSingle => likes::on_one_comment(bench, likes::SINGLY, 10.0).await,
        Row::LikesBatch => likes::on_one_comment(bench, likes::IN_BATCHES, 40.0).await,
        Row::LikesSpread => likes::spread(bench).await,
        Row::Resort => growth::resort_beside_update(bench).await,
        Row::ResortGrowth => growth::resort(bench).await,
        Row::Walk => growth::walk(bench).await,
        Row::Hot => pages::hot(bench).await,
        Row::Exposure => exposure::measure(bench).await,
        Row::Unknown => unknown::measure(bench).await,
        Row::Import => import::measure(bench).await,
        Row::Embedded => embedded::measure(bench).await,
        Row::Fresh => growth::vote_and_fresh_read(bench).await,
        Row::Fairness => fairness::measure(bench).await,
        Row::Boards => boards::pages(bench).await,
        Row::BoardCost => boards::cost_to_comments(bench).await,
        Row::Cold => latency::cold(bench).await,
    }
}
