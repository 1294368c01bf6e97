//! `upthread import` of a CSV file at two sizes: its time and its own memory.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tokio::time::timeout;

use super::growth::{A_TENTH, NEARLY_LINEAR};
use crate::{
    bench::Bench,
    check,
    drive::medians,
    events::unique_id,
    process::{command, peak_megabytes},
    topic::{Topic, author_id, comment_id},
};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let rows = bench.options.scaled(100_000, 1000);
    let round = async || {
        let (small, large) = (import(bench, rows / 10).await?, import(bench, rows).await?);
        Ok([large[0], small[0], large[1], small[1]])
    };
    let [time, small_time, peak, small_peak] = medians(bench.options.rounds, round).await?;
    let work = format!("Import of {rows}");
    bench.report.compare(&work, [time, small_time], "ms", A_TENTH, NEARLY_LINEAR);
    let work = format!("{work}: the importer's peak memory");
    bench.report.compare(work, [peak, small_peak], "MB", A_TENTH, None);
    Ok(())
}

/// Imports into a new topic. Returns the milliseconds taken, and the peak memory in MB.
async fn import(bench: &Bench, rows: usize) -> Result<[f64; 2]> {
    let topic = Topic::new(unique_id(), rows, bench.stores.epoch);
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("comments.csv");
    write_csv(&file, &topic)?;

    let mut import = command(&bench.options.server_binary()?);
    import.arg("import").arg(&file).args(["--server", &bench.server.url]);
    let (start, mut child, mut peak) = (Instant::now(), import.spawn()?, 0.0);
    let pid = child.id().context("the import ended at once")?;
    // The figure is gone once the process has ended, so keep the last one seen.
    let status = loop {
        peak = peak_megabytes(pid).unwrap_or(peak);
        if let Ok(status) = timeout(Duration::from_millis(5), child.wait()).await {
            break status?;
        }
    };
    ensure!(status.success(), "the import failed: {status}");
    let page = bench.api().fresh_page(&topic).await?;
    let time = start.elapsed().as_secs_f64() * 1e3;
    check::ranking(&topic, &page)?;
    Ok([time, peak])
}

fn write_csv(path: &Path, topic: &Topic) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "topic_id,comment_id,author_id,text,time,likes,dislikes")?;
    for index in 0..topic.size {
        let row = topic.comment(index);
        let (id, author, text) = (comment_id(index), author_id(row.author), topic.text(index));
        write!(file, "{},{id},{author},{text},", topic.id)?;
        writeln!(file, "{},{},{}", row.created, row.likes, row.dislikes)?;
    }
    Ok(file.flush()?)
}
