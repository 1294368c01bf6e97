//! Reads of topics that don't exist, as a crawler makes, should leave nothing behind.

use anyhow::{Result, ensure};
use upthread_proto::v1::ListCommentsRequest;

use super::reading::IN_FLIGHT;
use crate::{
    bench::Bench,
    drive::{Until, saturate},
    events::unique_id,
};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let (api, count) = (bench.api(), bench.options.scaled(1_000_000, 1000));
    let [memory_before, keys_before, rows_before] = footprint(bench).await?;
    let run = saturate(IN_FLIGHT, Until::Calls(count), move |caller, _| {
        let api = api.lane(caller);
        async move {
            let request = ListCommentsRequest { topic_id: unique_id(), ..Default::default() };
            ensure!(api.list(request).await?.comments.is_empty(), "an unknown topic has comments");
            Ok(())
        }
    });
    let rate = run.await?.rate();
    let [memory, keys, rows] = footprint(bench).await?;

    let (report, work) = (&mut bench.report, format!("Reading {count} unknown topics"));
    report.figure(&work, rate, "/s");
    report.compare(format!("{work}: server memory"), [memory, memory_before], "MB", "before", None);
    let counts = [("Redis keys", keys, keys_before), ("SQL rows", rows, rows_before)];
    for (what, after, before) in counts {
        report.compare(format!("{work}: {what}"), [after, before], "", "before", None);
        report.limit(format!("{work}: {what} added"), after - before, "", 0.0);
    }
    Ok(())
}

async fn footprint(bench: &Bench) -> Result<[f64; 3]> {
    let Bench { server, stores, .. } = bench;
    Ok([server.resident_megabytes()?, stores.redis_keys().await?, stores.sql_rows().await?])
}
