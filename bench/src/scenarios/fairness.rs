//! What a small topic feels of a huge one's resort.

use anyhow::Result;

use crate::{bench::Bench, drive::milliseconds};

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let (huge, small, api) = (bench.huge_topic().await?, bench.small_topic().await?, bench.api());
    let (own, size) = (api.clone(), huge.size);
    let resort = tokio::spawn(async move { milliseconds(own.resort(&huge)).await });
    let (mut slowest_resort, mut slowest_read) = (0.0_f64, 0.0_f64);
    while !resort.is_finished() {
        slowest_resort = slowest_resort.max(milliseconds(api.resort(&small)).await?);
        slowest_read = slowest_read.max(milliseconds(api.fresh_page(&small)).await?);
    }
    bench.report.figure(format!("Full resort of {size}"), resort.await??, "ms");
    bench.report.figure("Meanwhile, a small topic's slowest resort", slowest_resort, "ms");
    bench.report.figure("Meanwhile, a small topic's slowest `fresh` read", slowest_read, "ms");
    Ok(())
}
