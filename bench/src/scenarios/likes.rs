//! How many likes a second. The clock stops once a `fresh` read has shown them.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::reading::warm_every_topic;
use crate::{
    bench::Bench,
    check,
    drive::{Until, medians},
    events,
    load::{BATCHES_IN_FLIGHT, publish},
    process::Process,
    report::Target,
    topic::Topic,
};

pub const AGAINST: &str = "PostgreSQL, a vote a transaction";

#[derive(Clone, Copy)]
pub struct Manner {
    pub name: &'static str,
    a_call: usize,
    in_flight: usize,
}

pub const SINGLY: Manner = Manner { name: "one a call, 256 in flight", a_call: 1, in_flight: 256 };
pub const IN_BATCHES: Manner =
    Manner { name: "1,000 a call", a_call: 1000, in_flight: BATCHES_IN_FLIGHT };

/// Returns likes a second, and the server's CPU for each in microseconds.
pub async fn like_the_leader(
    server: &Process,
    topic: &Arc<Topic>,
    manner: Manner,
    span: Duration,
) -> Result<[f64; 2]> {
    let (api, own) = (&server.api, topic.clone());
    let (index, before) = check::leader(topic, &api.resting_page(topic).await?)?;
    let batch = move |_| (0..manner.a_call).map(|_| events::like(&own, index)).collect();

    let (cpu, start) = (server.cpu_microseconds()?, Instant::now());
    let run = publish(api, manner.in_flight, Until::Elapsed(span), batch).await?;
    let page = api.fresh_page(topic).await?;
    let (seconds, cpu) = (start.elapsed().as_secs_f64(), server.cpu_microseconds()? - cpu);

    let (sent, shown) = ((run.calls * manner.a_call) as u32, check::likes_shown(&page, index)?);
    ensure!(shown == before + sent, "{sent} likes on top of {before} gave {shown}");
    check::ranking(topic, &page)?;
    Ok([f64::from(sent) / seconds, cpu / f64::from(sent)])
}

pub async fn on_one_comment(bench: &mut Bench, manner: Manner, least: f64) -> Result<()> {
    let (big, baseline) = (bench.corpus().await?.big(), bench.baseline().await?);
    let span = bench.options.span();
    let round = async || {
        let topic = big.id.clone();
        let theirs = baseline.like(span, move || (topic.clone(), 0)).await?;
        let [ours, cpu] = like_the_leader(&bench.server, &big, manner, span).await?;
        Ok([ours, theirs, cpu])
    };
    let figures = medians(bench.options.rounds, round).await?;
    report(bench, &format!("Likes on one comment, {}", manner.name), figures, least);
    Ok(())
}

pub async fn spread(bench: &mut Bench) -> Result<()> {
    let (corpus, baseline) = (bench.corpus().await?, bench.baseline().await?);
    let (api, span, server) = (bench.api(), bench.options.span(), &bench.server);
    // So that every like has an index to move in, as it has in PostgreSQL.
    warm_every_topic(&api, &corpus).await?;
    let round = async || {
        let own = corpus.clone();
        let pick = move || {
            let (topic, index) = own.any_comment();
            (topic.id.clone(), index)
        };
        let theirs = baseline.like(span, pick).await?;

        let own = corpus.clone();
        let batch = move |_| {
            let picks = (0..IN_BATCHES.a_call).map(|_| own.any_comment());
            picks.map(|(topic, index)| events::like(topic, index)).collect()
        };
        let (cpu, start, mut pages) = (server.cpu_microseconds()?, Instant::now(), Vec::new());
        let run = publish(&api, IN_BATCHES.in_flight, Until::Elapsed(span), batch).await?;
        for topic in corpus.sample() {
            pages.push((topic, api.fresh_page(topic).await?));
        }
        let (seconds, cpu) = (start.elapsed().as_secs_f64(), server.cpu_microseconds()? - cpu);
        pages.iter().try_for_each(|(topic, page)| check::ranking(topic, page))?;
        let sent = (run.calls * IN_BATCHES.a_call) as f64;
        Ok([sent / seconds, theirs, cpu / sent])
    };
    let figures = medians(bench.options.rounds, round).await?;
    report(bench, "Likes spread over all topics, 1,000 a call", figures, 3.0);
    Ok(())
}

fn report(bench: &mut Bench, work: &str, [ours, theirs, cpu]: [f64; 3], least: f64) {
    bench.report.compare(work, [ours, theirs], "/s", AGAINST, Some(Target::AtLeast(least)));
    bench.report.figure(format!("{work}: server CPU a like"), cpu, "µs");
}
