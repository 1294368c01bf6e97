//! The formula engine beside the same formula compiled as Rust, in this process.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use upthread_formula::{Factor, Formula, Terms};

use crate::{bench::Bench, drive::medians, report::Target};

const FACTORS: [&str; 7] =
    ["likes", "dislikes", "impressions", "reports", "replies", "length", "age_hours"];

/// Thirty operators and functions.
const TEXT: &str = "(likes + 1) / (impressions + 2 * (likes + dislikes) + 20) \
    * (likes + 10) / (likes + 10 + dislikes + 3 * reports) \
    * (1 + 0.1 * ln(1 + replies)) * if(length > 20, 1, 0.5) / sqrt(age_hours + 2) \
    + 0.01 * min(length, 400) / 400 - 0.05 * reports";

fn by_hand([likes, dislikes, impressions, reports, replies, length, age_hours]: [f64; 7]) -> f64 {
    (likes + 1.0) / (impressions + 2.0 * (likes + dislikes) + 20.0) * (likes + 10.0)
        / (likes + 10.0 + dislikes + 3.0 * reports)
        * (1.0 + 0.1 * (1.0 + replies).ln())
        * (if length > 20.0 { 1.0 } else { 0.5 })
        / (age_hours + 2.0).sqrt()
        + 0.01 * length.min(400.0) / 400.0
        - 0.05 * reports
}

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let (count, span) = (bench.options.scaled(100_000, 1000), bench.options.span() / 2);
    let mut random = Rng::with_seed(1);
    let rows: Vec<[f64; 7]> =
        (0..count).map(|_| FACTORS.map(|_| random.u32(..500).into())).collect();

    let vocabulary = FACTORS.map(|name| Factor::new(name, ""));
    let terms = Terms::new([], &vocabulary)?;
    let formula = Formula::compile(TEXT, &terms, &vocabulary)?;
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for name in formula.factors() {
        let place = FACTORS.iter().position(|known| known == name).context("an unknown factor")?;
        columns.push(rows.iter().map(|row| row[place]).collect());
    }
    let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();

    let ours = || formula.evaluate(black_box(&columns), count);
    let plain = || black_box(&rows).iter().copied().map(by_hand).collect::<Vec<_>>();
    let (got, expected) = (ours(), plain());
    let agree = got.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= 1e-12 * (1.0 + b.abs()));
    ensure!(agree && got.len() == count, "the formula's values differ from plain Rust's");

    let round = async || Ok([nanoseconds_a_row(span, ours), nanoseconds_a_row(span, plain)]);
    let times = medians(bench.options.rounds, round).await?;
    let work = "A 30-operation formula, per comment";
    bench.report.compare(work, times, "ns", "plain Rust", Some(Target::AtMost(2.0)));
    Ok(())
}

fn nanoseconds_a_row(span: Duration, evaluate: impl Fn() -> Vec<f64>) -> f64 {
    let (start, mut rows) = (Instant::now(), 0);
    while rows == 0 || start.elapsed() < span {
        rows += black_box(evaluate()).len();
    }
    start.elapsed().as_nanos() as f64 / rows as f64
}
