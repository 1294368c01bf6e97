//! What is measured, and in which order.

mod board_upkeep;
mod boards;
mod citus;
mod embedded;
mod exposure;
mod fairness;
mod formula;
mod growth;
mod import;
mod latency;
mod likes;
mod page_views;
mod pages;
mod reading;
mod soak;
mod unknown;

use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::{bench::Bench, options::Scenario};

pub async fn run(bench: &mut Bench) -> Result<()> {
    for &scenario in Scenario::value_variants() {
        if !bench.options.wants(scenario) {
            continue;
        }
        let value = scenario.to_possible_value().context("a scenario without a name")?;
        let name = value.get_name().to_owned();
        let start = Instant::now();
        bench.report.row = name.clone();
        measure(bench, scenario).await.with_context(|| format!("in the scenario {name}"))?;
        bench.end_phase(&name)?;
        eprintln!("{name} took {:.1?}\n", start.elapsed());
    }
    bench.report.row = "memory".to_owned();
    let peak = bench.report.highest_peak();
    bench.report.limit("The server's peak memory, on PostgreSQL and Redis", peak, "MB", 300.0);
    Ok(())
}

async fn measure(bench: &mut Bench, scenario: Scenario) -> Result<()> {
    match scenario {
        Scenario::PageView => page_views::at_a_steady_rate(bench).await,
        Scenario::Saturation => page_views::at_saturation(bench).await,
        Scenario::Formula => formula::measure(bench).await,
        Scenario::FirstPage => pages::anonymous(bench).await,
        Scenario::Text => pages::with_text(bench).await,
        Scenario::Personal => pages::personal(bench).await,
        Scenario::Zipf => pages::zipf(bench).await,
        Scenario::IndexedTop => pages::indexed_top(bench).await,
        Scenario::Latency => latency::at_fixed_rate(bench).await,
        Scenario::Showing => latency::until_shown(bench).await,
        Scenario::LikesSingle => likes::on_one_comment(bench, likes::SINGLY, 10.0).await,
        Scenario::LikesBatch => likes::on_one_comment(bench, likes::IN_BATCHES, 40.0).await,
        Scenario::LikesSpread => likes::spread(bench).await,
        Scenario::Resort => growth::resort_beside_update(bench).await,
        Scenario::ResortGrowth => growth::resort(bench).await,
        Scenario::Walk => growth::walk(bench).await,
        Scenario::Hot => pages::hot(bench).await,
        Scenario::Exposure => exposure::measure(bench).await,
        Scenario::Unknown => unknown::measure(bench).await,
        Scenario::Import => import::measure(bench).await,
        Scenario::Embedded => embedded::measure(bench).await,
        Scenario::Fresh => growth::vote_and_fresh_read(bench).await,
        Scenario::Fairness => fairness::measure(bench).await,
        Scenario::Boards => boards::pages(bench).await,
        Scenario::Citus => citus::measure(bench).await,
        Scenario::Soak => soak::measure(bench).await,
        Scenario::BoardUpkeep => board_upkeep::measure(bench).await,
        Scenario::Cold => latency::cold(bench).await,
    }
}
