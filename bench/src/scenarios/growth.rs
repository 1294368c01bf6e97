//! Work on whole topics, and how its time grows with their size.

use std::{mem, time::Instant};

use anyhow::{Result, ensure};
use upthread_proto::v1::ListCommentsRequest;

use crate::{
    api::{Api, first_page},
    bench::Bench,
    check,
    drive::{median, medians, milliseconds},
    events,
    report::Target,
    topic::Topic,
};

pub const A_TENTH: &str = "a tenth of the size";
pub const NEARLY_LINEAR: Option<Target> = Some(Target::AtMost(13.0));

/// Returns how many milliseconds a resort of the topic takes.
pub async fn time_resort(api: &Api, topic: &Topic) -> Result<f64> {
    // A resort rebuilds the live indexes, and a read makes one live.
    api.fresh_page(topic).await?;
    let time = milliseconds(api.resort(topic)).await?;
    check::ranking(topic, &api.fresh_page(topic).await?)?;
    Ok(time)
}

pub async fn resort_beside_update(bench: &mut Bench) -> Result<()> {
    let (big, baseline, api) = (bench.corpus().await?.big(), bench.baseline().await?, bench.api());
    let round = async || Ok([time_resort(&api, &big).await?, baseline.rescore(&big).await?]);
    let times = medians(bench.options.rounds, round).await?;
    let (work, target) = (format!("Full resort of {}", big.size), Some(Target::Faster(4.0)));
    bench.report.compare(work, times, "ms", "PostgreSQL's `UPDATE`", target);
    Ok(())
}

pub async fn resort(bench: &mut Bench) -> Result<()> {
    at_both_sizes(bench, "Full resort", time_resort).await
}

pub async fn walk(bench: &mut Bench) -> Result<()> {
    let time = async |api: &Api, topic: &Topic| {
        api.fresh_page(topic).await?;
        milliseconds(walk_through(api, topic)).await
    };
    at_both_sizes(bench, "Whole walk", time).await
}

async fn at_both_sizes(
    bench: &mut Bench,
    work: &str,
    time: impl AsyncFn(&Api, &Topic) -> Result<f64>,
) -> Result<()> {
    let (big, medium, api) =
        (bench.corpus().await?.big(), bench.medium_topic().await?, bench.api());
    let round = async || Ok([time(&api, &big).await?, time(&api, &medium).await?]);
    let times = medians(bench.options.rounds, round).await?;
    bench.report.compare(format!("{work} of {}", big.size), times, "ms", A_TENTH, NEARLY_LINEAR);
    Ok(())
}

async fn walk_through(api: &Api, topic: &Topic) -> Result<()> {
    let mut request = ListCommentsRequest { page_size: 200, ..first_page(topic) };
    let mut seen = vec![false; topic.size];
    loop {
        let page = api.list(request.clone()).await?;
        for comment in &page.comments {
            let again = mem::replace(&mut seen[topic.index_of(&comment.comment_id)?], true);
            ensure!(!again, "a walk of {} repeated {}", topic.id, comment.comment_id);
        }
        if page.next_page_token.is_empty() {
            break;
        }
        request.page_token = page.next_page_token;
    }
    ensure!(!seen.contains(&false), "a walk of {} skipped comments", topic.id);
    Ok(())
}

pub async fn vote_and_fresh_read(bench: &mut Bench) -> Result<()> {
    let (small, huge) = (bench.small_topic().await?, bench.huge_topic().await?);
    let (api, span) = (bench.api(), bench.options.span());
    let time = async |topic: &Topic| {
        let mut page = api.resting_page(topic).await?;
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || start.elapsed() < span {
            let (index, likes) = check::leader(topic, &page)?;
            let sent = Instant::now();
            api.publish(vec![events::like(topic, index)]).await?;
            page = api.fresh_page(topic).await?;
            times.push(sent.elapsed().as_secs_f64() * 1e3);
            let shown = check::likes_shown(&page, index)?;
            ensure!(shown == likes + 1, "a fresh read of {} missed a like", topic.id);
        }
        check::ranking(topic, &page)?;
        Ok(median(times))
    };
    let round = async || Ok([time(&huge).await?, time(&small).await?]);
    let times = medians(bench.options.rounds, round).await?;
    let work = format!("A vote and a `fresh` read, among {} comments", huge.size);
    bench.report.compare(work, times, "ms", "among 100", Some(Target::AtMost(1.5)));
    Ok(())
}
