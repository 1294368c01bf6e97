//! The cost of telling the server which comments were seen.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::{
    api::PAGE,
    bench::Bench,
    drive::{Until, medians},
    events,
    load::{BATCHES_IN_FLIGHT, publish},
};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    // A topic of its own, because exposures change the order that other rows check.
    let topic = bench.topic("seen-topic", bench.options.scaled(10_000, 100)).await?;
    let (api, span, server) = (bench.api(), bench.options.span(), &bench.server);
    for (manner, a_call, in_flight) in [("one", 1, 256), ("1,000", 1000, BATCHES_IN_FLIGHT)] {
        let round = async || {
            let page = api.fresh_page(&topic).await?;
            let ([_, before], own) = (api.likes_and_impressions(&topic).await?, topic.clone());
            let batch = move |_| (0..a_call).map(|_| events::exposure(&own, &page)).collect();

            let (cpu, start) = (server.cpu_microseconds()?, Instant::now());
            let run = publish(&api, in_flight, Until::Elapsed(span), batch).await?;
            api.await_queues().await?;
            let (seconds, cpu) = (start.elapsed().as_secs_f64(), server.cpu_microseconds()? - cpu);

            let (sent, [_, after]) = (run.calls * a_call, api.likes_and_impressions(&topic).await?);
            ensure!(after - before == sent * PAGE, "{sent} exposures took {before} to {after}");
            Ok([sent as f64 / seconds, cpu / sent as f64])
        };
        let [rate, cpu] = medians(bench.options.rounds, round).await?;
        let work = format!("Exposures of 20 comments, {manner} a call, until they show");
        bench.report.figure(&work, rate, "/s");
        bench.report.figure(format!("{work}: server CPU an event"), cpu, "µs");
    }
    Ok(())
}
