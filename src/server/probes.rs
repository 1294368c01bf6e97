//! What the readiness probe and the metrics scrape are told.

use std::time::Duration;

use anyhow::Result;
use metrics::gauge;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use upthread_db::Health;
use upthread_jobs::Lane;

use super::Shared;

const SECONDS: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// A scrape waits only this long for a slow database, which is when it matters most.
const SCRAPE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Probes {
    recorder: PrometheusHandle,
    shared: Shared,
    /// A process that serves pages stays ready without its database, since it has caches.
    serves_pages: bool,
    draining: CancellationToken,
}

impl Probes {
    /// Installs the metrics recorder. Metrics that are created earlier are not recorded.
    pub fn new(shared: Shared, serves_pages: bool, draining: CancellationToken) -> Result<Self> {
        let recorder = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
        Ok(Self { recorder, shared, serves_pages, draining })
    }

    /// Watches the stores. Also drains histogram samples, which pile up if nobody scrapes them.
    pub async fn watch(self) {
        let upkeep = async {
            loop {
                sleep(UPKEEP_INTERVAL).await;
                self.recorder.run_upkeep();
            }
        };
        let Shared { store, indexer, .. } = self.shared.clone();
        tokio::select! {
            () = store.database().clone().watch_health() => {}
            () = indexer.watch_health() => {}
            () = upkeep => {}
        }
    }

    /// Redis is not checked, since everything works without it.
    pub fn why_not_ready(&self) -> Option<&'static str> {
        if self.draining.is_cancelled() {
            return Some("shutting down");
        }
        let is_of_use = self.serves_pages || self.shared.store.database().health() == Health::Up;
        (!is_of_use).then_some("the database is out of reach")
    }

    pub async fn metrics(&self) -> String {
        let Shared { store, policy, indexer, .. } = &self.shared;
        gauge!("upthread_policy_revision").set(policy.current().number);
        gauge!("upthread_index_up").set(u8::from(indexer.epoch().is_some()));
        gauge!("upthread_store_up").set(u8::from(store.database().health() == Health::Up));
        // If this fails, those gauges keep their last values.
        _ = timeout(SCRAPE_PATIENCE, self.read_shared_gauges()).await;
        self.recorder.render()
    }

    async fn read_shared_gauges(&self) -> upthread_db::Result<()> {
        let Shared { store, queue, boards, policy, .. } = &self.shared;
        for lane in Lane::ALL {
            let depth = queue.depth(lane).await?;
            for (state, count) in
                [("queued", depth.queued), ("running", depth.running), ("failing", depth.failing)]
            {
                gauge!("upthread_jobs", "lane" => lane.name(), "state" => state).set(count);
            }
        }
        let has_boards = policy.current().policy.boards().is_some();
        let backlog = if has_boards { boards.board_backlog().await? } else { Default::default() };
        gauge!("upthread_board_lag_seconds").set(backlog.lag);
        gauge!("upthread_jobs", "lane" => "boards", "state" => "failing").set(backlog.failing);
        let is_rejected = !store.policy_rejection().await?.is_empty();
        gauge!("upthread_policy_rejected").set(u8::from(is_rejected));
        Ok(())
    }
}
