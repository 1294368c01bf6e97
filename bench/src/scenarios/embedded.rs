//! A second server with no PostgreSQL or Redis, holding just the big topic.

use anyhow::Result;

use super::{
    growth::time_resort,
    likes::{IN_BATCHES, SINGLY, like_the_leader},
    reading::{Race, Voters, always},
};
use crate::{
    api::first_page, bench::Bench, check, corpus::Corpus, drive::medians, load, process::Process,
};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let folder = tempfile::tempdir()?;
    let flags = [format!("--data={}", folder.path().display())];
    let mut server = Process::upthread(&options.server_binary()?, &flags).await?;
    let (api, big) = (server.api.clone(), Corpus::skewed(options, stores.epoch).big());

    let rate = load::comments(&api, Corpus::of(vec![big.clone()])).await?;
    report.figure(format!("Embedded: loading {} comments", big.size), rate, "/s");

    let voters = Some(Voters::on(&api, &big).await?);
    let race = Race::run(options, &server, &always(first_page(&big)), voters).await?;
    check::settled(&api, &big, first_page(&big)).await?;
    race.report(report, "Embedded: first page, under 1,000 votes/s", None);

    for manner in [SINGLY, IN_BATCHES] {
        let round = async || like_the_leader(&server, &big, manner, options.span()).await;
        let [rate, _] = medians(options.rounds, round).await?;
        report.figure(format!("Embedded: likes on one comment, {}", manner.name), rate, "/s");
    }

    let [time] = medians(options.rounds, async || Ok([time_resort(&api, &big).await?])).await?;
    report.figure(format!("Embedded: full resort of {}", big.size), time, "ms");
    report.figure("Embedded: the server's peak memory", server.take_peak_megabytes()?, "MB");
    server.kill().await
}
