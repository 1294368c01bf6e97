//! What the readiness probe and the metrics scrape are told.

use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use futures_util::future::OptionFuture;
use metrics::gauge;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use upthread_admin::{ROLES, stored_health};
use upthread_db::{Health, Standby};

use super::{Settings, Shared, settings::Role};

const SECONDS: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// A scrape waits only this long for a slow database, which is when it matters most.
const SCRAPE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Probes {
    recorder: PrometheusHandle,
    shared: Shared,
    roles: Vec<Role>,
    draining: CancellationToken,
}

impl Probes {
    /// Installs the metrics recorder. Metrics that are created earlier are not recorded.
    pub fn new(shared: Shared, settings: &Settings, draining: CancellationToken) -> Result<Self> {
        let recorder = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
        let roles = Role::value_variants().iter().copied().filter(|role| settings.runs(*role));
        Ok(Self { recorder, shared, roles: roles.collect(), draining })
    }

    /// Watches the stores, and writes the heartbeat. Also drains histogram samples, which pile up if nobody scrapes them.
    pub async fn watch(self) {
        let upkeep = async {
            loop {
                sleep(UPKEEP_INTERVAL).await;
                self.recorder.run_upkeep();
            }
        };
        let Shared { store, standby, indexer, .. } = self.shared.clone();
        let names = self.roles.iter().filter_map(Role::to_possible_value);
        let names = Vec::from_iter(names.map(|name| name.get_name().to_owned()));
        tokio::select! {
            () = store.database().clone().watch_health() => {}
            () = store.database().clone().beat(&names, || indexer.epoch().is_some()) => {}
            () = indexer.clone().watch_health() => {}
            Some(()) = OptionFuture::from(standby.map(Standby::watch)) => {}
            () = upkeep => {}
        }
    }

    /// A process is ready while it can serve anything. Redis is not checked, since everything works
    /// without it.
    pub fn why_not_ready(&self) -> Option<&'static str> {
        let database = self.shared.store.database();
        let only_writes =
            self.roles.iter().all(|role| matches!(role, Role::Rescore | Role::Resort));
        match () {
            () if self.draining.is_cancelled() => Some("shutting down"),
            // It serves pages from its caches.
            () if self.roles.contains(&Role::Rerank) => None,
            () if database.health() != Health::Up => Some("the database is out of reach"),
            () if only_writes && database.refuses_all_writes() => {
                Some("the database refuses writes")
            }
            () => None,
        }
    }

    pub async fn metrics(&self) -> String {
        let Shared { store, standby, policy, indexer, .. } = &self.shared;
        if let Some(standby) = standby {
            gauge!("upthread_standby_lag_seconds").set(standby.lag());
        }
        gauge!("upthread_policy_revision").set(policy.current().id.number);
        gauge!("upthread_index_up").set(u8::from(indexer.epoch().is_some()));
        gauge!("upthread_store_up").set(u8::from(store.database().health() == Health::Up));
        let is_refusing = store.database().write_fault().is_some();
        gauge!("upthread_store_refusing_writes").set(u8::from(is_refusing));
        // If this fails, those gauges keep their last values.
        _ = timeout(SCRAPE_PATIENCE, self.read_shared_gauges()).await;
        self.recorder.render()
    }

    async fn read_shared_gauges(&self) -> upthread_db::Result<()> {
        let Shared { queue, boards, policy, .. } = &self.shared;
        let health = stored_health(queue, boards, policy).await?;
        let (of_boards, lanes): (Vec<_>, Vec<_>) =
            health.queues.into_iter().partition(|queue| queue.name == "boards");
        for lane in lanes {
            for (state, count) in
                [("queued", lane.queued), ("running", lane.running), ("failing", lane.failing)]
            {
                gauge!("upthread_jobs", "lane" => lane.name.clone(), "state" => state).set(count);
            }
            gauge!("upthread_job_lag_seconds", "lane" => lane.name).set(lane.lag_seconds);
        }
        let backlog = of_boards.into_iter().next().unwrap_or_default();
        gauge!("upthread_board_lag_seconds").set(backlog.lag_seconds);
        gauge!("upthread_jobs", "lane" => "boards", "state" => "failing").set(backlog.failing);
        for role in ROLES {
            let is_missing = health.missing_roles.iter().any(|missing| missing == role);
            gauge!("upthread_role_missing", "role" => role).set(u8::from(is_missing));
        }
        gauge!("upthread_policy_rejected").set(u8::from(!health.policy_rejection.is_empty()));
        Ok(())
    }
}
