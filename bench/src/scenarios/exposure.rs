//! The cost of telling the server which comments were seen.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::{
    bench::Bench,
    check,
    drive::{Until, medians},
    events,
    load::{BATCHES_IN_FLIGHT, publish},
    topic::comment_id,
};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    // A topic of its own, because exposures change the order that other rows check.
    let topic = bench.topic("seen-topic", bench.options.scaled(10_000, 100)).await?;
    let (api, span, server) = (bench.api(), bench.options.span(), &bench.server);
    for (manner, a_call, in_flight) in [("one", 1, 256), ("1,000", 1000, BATCHES_IN_FLIGHT)] {
        let round = async || {
            let page = api.fresh_page(&topic).await?;
            let first = comment_id(check::leader(&topic, &page)?.0);
            let (before, own) = (api.impressions(&topic, &first).await?, topic.clone());
            let batch = move |_| (0..a_call).map(|_| events::exposure(&own, &page)).collect();

            let (cpu, start) = (server.cpu_microseconds()?, Instant::now());
            let run = publish(&api, in_flight, Until::Elapsed(span), batch).await?;
            api.fresh_page(&topic).await?;
            let (seconds, cpu) = (start.elapsed().as_secs_f64(), server.cpu_microseconds()? - cpu);

            let sent = (run.calls * a_call) as f64;
            let counted = api.impressions(&topic, &first).await? - before;
            ensure!(counted == sent, "{sent} exposures gave {counted} impressions");
            Ok([sent / seconds, cpu / sent])
        };
        let [rate, cpu] = medians(bench.options.rounds, round).await?;
        let work = format!("Exposures of 20 comments, {manner} a call");
        bench.report.figure(&work, rate, "/s");
        bench.report.figure(format!("{work}: server CPU an event"), cpu, "µs");
    }
    Ok(())
}
