//! Half an hour of page views, to show whether memory, queues and tables level off.

use anyhow::Result;
use tokio::time::sleep;

use super::page_views::{PER_SECOND, Site};
use crate::{bench::Bench, drive::at_rate, process::Process, site, usage::Usage};

/// With rounds of two seconds, each sample covers a minute.
const SAMPLES: u32 = 30;
const ROUNDS_A_SAMPLE: u32 = 30;

/// About five minutes.
const RETENTION: [&str; 3] =
    ["--event-id-days=0.0035", "--view-days=0.0035", "--change-days=0.0035"];

/// The tables whose rows all expire.
const EXPIRING: [&str; 7] =
    ["change_log", "changes", "counts", "event_ids", "list_log", "seen", "views"];

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let corpus = site::corpus(options.scaled(1000, 10), stores.epoch);
    let (span, program) = (options.span() * ROUNDS_A_SAMPLE, options.server_binary()?);
    let row = async |flags: &[String]| {
        let mut server =
            Process::upthread(&program, &[flags, &RETENTION.map(String::from)].concat()).await?;
        let (site, mut usage) = (Site::load(&server, &corpus).await?, Usage::of(flags).await?);
        let own = site.clone();
        let visits = at_rate(PER_SECOND, span * SAMPLES, move |lane| own.clone().visit(lane));
        let watch = async {
            for sample in 1..=SAMPLES {
                sleep(span).await;
                let (mut expiring, mut kept) = (0.0, 0.0);
                for (table, bytes) in usage.table_bytes().await? {
                    *if EXPIRING.contains(&&*table) { &mut expiring } else { &mut kept } += bytes;
                }
                let waiting: u64 = server.api.queues().await?.iter().map(|(_, left)| left).sum();
                for (what, figure, unit) in [
                    ("the server's memory", server.resident_megabytes()?, "MB"),
                    ("work waiting in all queues", waiting as f64, ""),
                    ("tables whose rows expire", expiring / 1e6, "MB"),
                    ("other tables", kept / 1e6, "MB"),
                ] {
                    report.figure(format!("After {:?}: {what}", span * sample), figure, unit);
                }
            }
            Ok(())
        };
        let ((_, latencies), ()) = tokio::try_join!(visits, watch)?;
        for (name, share) in [("median", 0.5), ("p99", 0.99)] {
            let time = latencies.value_at_quantile(share) as f64 / 1e3;
            report.figure(format!("A page and the call that reports it: {name}"), time, "ms");
        }
        server.api.await_queues().await?;
        site.check().await?;
        server.kill().await
    };
    stores.apart(row).await
}
