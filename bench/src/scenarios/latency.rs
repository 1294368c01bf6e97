//! How long one caller waits.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use super::reading::Voters;
use crate::{
    api::{Api, first_page},
    bench::Bench,
    ceiling, check,
    drive::{at_rate, median, medians},
    events,
};

const POLL: Duration = Duration::from_millis(2);

pub async fn at_fixed_rate(bench: &mut Bench) -> Result<()> {
    let (big, api, span) = (bench.corpus().await?.big(), bench.api(), bench.options.span());
    let rate = bench.options.scaled(5000, 200).min(5000) as f64;
    let voters = Voters::on(&api, &big).await?;
    let ceiling = ceiling::start(&api.full_page(first_page(&big)).await?).await?;
    let quantiles = async |api: &Api| {
        let (api, request) = (api.clone(), first_page(&big));
        let pages = at_rate(rate, span, move |number| {
            let (api, request) = (api.lane(number), request.clone());
            async move { api.full_page(request).await.map(drop) }
        });
        let (_, latencies) = pages.await?;
        anyhow::Ok([0.5, 0.99].map(|quantile| latencies.value_at_quantile(quantile) as f64 / 1e3))
    };
    let round = async || {
        let [least_p50, least_p99] = quantiles(&ceiling.api).await?;
        let ([p50, p99], _) = tokio::try_join!(quantiles(&api), voters.vote(span))?;
        Ok([p50, least_p50, p99, least_p99])
    };
    let [p50, least_p50, p99, least_p99] = medians(bench.options.rounds, round).await?;
    check::settled(&api, &big, first_page(&big)).await?;
    for (name, times) in [("p50", [p50, least_p50]), ("p99", [p99, least_p99])] {
        let work = format!("First page at {rate} a second, under 1,000 votes/s: {name}");
        bench.report.compare(work, times, "ms", "ceiling", None);
    }
    Ok(())
}

/// From sending a like to seeing it on a page that is read all the while, without `fresh`.
pub async fn until_shown(bench: &mut Bench) -> Result<()> {
    let (big, api, span) = (bench.corpus().await?.big(), bench.api(), bench.options.span());
    let (index, mut likes) = check::leader(&big, &api.resting_page(&big).await?)?;
    let page = async || api.full_page(first_page(&big)).await;
    let mut times = Vec::new();
    for _ in 0..5 * u32::from(bench.options.rounds) {
        // Without this wait, each like would come just after a refresh: the worst case.
        let vote_at = Instant::now() + span.min(Duration::from_secs(1)).mul_f64(fastrand::f64());
        while Instant::now() < vote_at {
            page().await?;
            sleep(POLL).await;
        }
        let start = Instant::now();
        api.publish(vec![events::like(&big, index)]).await?;
        likes += 1;
        while check::likes_shown(&page().await?, index)? != likes {
            ensure!(start.elapsed() < check::PATIENCE, "a like never showed");
            sleep(POLL).await;
        }
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let longest = times.iter().copied().fold(0.0, f64::max);
    bench.report.figure("From a vote to its showing, without `fresh`: median", median(times), "ms");
    bench.report.figure("From a vote to its showing, without `fresh`: longest", longest, "ms");
    Ok(())
}

pub async fn cold(bench: &mut Bench) -> Result<()> {
    for topic in
        [bench.small_topic().await?, bench.medium_topic().await?, bench.huge_topic().await?]
    {
        let rounds = bench.options.rounds;
        let round = async || {
            bench.restart_cold().await?;
            let start = Instant::now();
            let page = bench.api().full_page(first_page(&topic)).await?;
            let time = start.elapsed().as_secs_f64() * 1e3;
            check::ranking(&topic, &page)?;
            Ok([time])
        };
        let [time] = medians(rounds, round).await?;
        bench.report.figure(format!("First read of a cold topic of {}", topic.size), time, "ms");
    }
    Ok(())
}
