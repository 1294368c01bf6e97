//! How many first pages a second.

use std::{collections::HashSet, sync::Arc};

use anyhow::{Result, ensure};
use upthread_proto::v1::ListCommentsRequest;

use super::reading::{Race, Requests, Voters, always, read, warm_every_topic};
use crate::{
    api::{Api, first_page},
    baseline::{DECAYED_TOP, INDEXED_TOP},
    bench::Bench,
    check,
    corpus::{followed_by, reader_id},
    drive::{Until, medians},
    report::Target,
    topic::Topic,
};

pub async fn anonymous(bench: &mut Bench) -> Result<()> {
    let work = "First page of the big topic, anonymous, under 1,000 votes/s";
    under_votes(bench, work, false, Some(0.75)).await
}

pub async fn with_text(bench: &mut Bench) -> Result<()> {
    under_votes(bench, "First page with text, under 1,000 votes/s", true, None).await
}

async fn under_votes(bench: &mut Bench, work: &str, text: bool, least: Option<f64>) -> Result<()> {
    let (big, api) = (bench.corpus().await?.big(), bench.api());
    let request = ListCommentsRequest { include_text: text, ..first_page(&big) };
    let voters = Some(Voters::on(&api, &big).await?);
    let race = Race::run(&bench.options, &bench.server, &always(request.clone()), voters).await?;
    check::settled(&api, &big, request).await?;
    race.report(&mut bench.report, work, least);
    Ok(())
}

pub async fn personal(bench: &mut Bench) -> Result<()> {
    let (big, readers, api) = (bench.corpus().await?.big(), bench.readers().await?, bench.api());
    let page = first_page(&big);
    let each: Requests = Arc::new(move |reader| ListCommentsRequest {
        viewer_id: reader_id(reader),
        ..page.clone()
    });
    let voters = Some(Voters::on(&api, &big).await?);
    let warming = read(&api, &each, Until::Calls(readers)).await?;

    let own = each.clone();
    let any: Requests = Arc::new(move |_| own(fastrand::usize(..readers)));
    let race = Race::run(&bench.options, &bench.server, &any, voters).await?;
    check_follows(&api, &big, &each, readers).await?;
    let work = "First page of the big topic, personalised, under 1,000 votes/s";
    race.report(&mut bench.report, work, Some(0.4));
    bench.report.figure("Each reader's first personalised page", warming.rate(), "/s");
    Ok(())
}

async fn check_follows(api: &Api, topic: &Topic, each: &Requests, readers: usize) -> Result<()> {
    let top = ListCommentsRequest { page_size: 200, fresh: true, ..first_page(topic) };
    let top: HashSet<_> =
        api.list(top).await?.comments.into_iter().map(|one| one.comment_id).collect();
    let mut lifted = 0;
    for reader in (0..readers).step_by(readers / 20) {
        let (followed, mut shown) = (followed_by(reader), 0);
        let is_followed = |index| followed.contains(&topic.comment(index).author);
        for comment in check::settled(api, topic, each(reader)).await?.comments {
            let far = !top.contains(&comment.comment_id);
            let followed = is_followed(topic.index_of(&comment.comment_id)?);
            let may_be_try = comment.likes < 3;
            ensure!(
                followed || !far || may_be_try,
                "reader {reader} was shown a stranger from far down"
            );
            shown += usize::from(followed);
            lifted += usize::from(far && followed);
        }
        let has_any = (0..topic.size).any(is_followed);
        ensure!(shown > 0 || !has_any, "reader {reader} was shown nobody whom they follow");
    }
    ensure!(lifted > 0, "no followed author's comment rose from far down");
    Ok(())
}

pub async fn zipf(bench: &mut Bench) -> Result<()> {
    let (corpus, api) = (bench.corpus().await?, bench.api());
    warm_every_topic(&api, &corpus).await?;
    let own = corpus.clone();
    let requests: Requests = Arc::new(move |_| first_page(own.popular_topic()));
    let race = Race::run(&bench.options, &bench.server, &requests, None).await?;
    for topic in corpus.sample() {
        check::settled(&api, topic, first_page(topic)).await?;
    }
    race.report(&mut bench.report, "First pages over all topics (Zipf), indexes warm", Some(0.4));
    let bytes = bench.stores.redis_bytes_per_member().await?;
    bench.report.limit("Redis memory per indexed comment and strategy", bytes, "B", 250.0);
    Ok(())
}

pub async fn hot(bench: &mut Bench) -> Result<()> {
    let rates = beside_sql(bench, "hot", DECAYED_TOP).await?;
    let (work, target) = ("First page of the big topic under `hot`", Target::AtLeast(500.0));
    bench.report.compare(work, rates, "/s", "PostgreSQL, decay at read time", Some(target));
    Ok(())
}

pub async fn indexed_top(bench: &mut Bench) -> Result<()> {
    let rates = beside_sql(bench, "best", INDEXED_TOP).await?;
    let work = "First page of the big topic, with no votes";
    bench.report.compare(work, rates, "/s", "PostgreSQL's indexed top 20", None);
    Ok(())
}

async fn beside_sql(bench: &mut Bench, strategy: &str, sql: &'static str) -> Result<[f64; 2]> {
    let (big, baseline) = (bench.corpus().await?.big(), bench.baseline().await?);
    let request = ListCommentsRequest { strategy: strategy.to_owned(), ..first_page(&big) };
    let (api, span, requests) = (bench.api(), bench.options.span(), always(request.clone()));
    api.full_page(request.clone()).await?;
    baseline.read(sql, &big, span / 10).await?;
    let round = async || {
        let theirs = baseline.read(sql, &big, span).await?;
        Ok([read(&api, &requests, Until::Elapsed(span)).await?.rate(), theirs])
    };
    let rates = medians(bench.options.rounds, round).await?;
    let ranked_by = check::settled(&api, &big, request).await?.strategy;
    ensure!(ranked_by == strategy, "asked for {strategy}, but got {ranked_by}");
    Ok(rates)
}
