//! What a page view costs on Citus, beside plain tables on its coordinator, and how the work divides.

use std::{env, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use sqlx::{Connection, PgConnection};

use super::page_views::{ROUNDS_LONG, Site};
use crate::{
    bench::Bench,
    corpus::Corpus,
    drive::at_rate,
    events::unique_id,
    process::{Process, command},
    site,
    stores::execute,
    usage::Usage,
};

/// Low enough for three servers on two cores.
const PER_SECOND: f64 = 50.0;

struct Cluster {
    /// A URL up to its host.
    login: String,
    /// Each node's host and port, the coordinator first.
    nodes: Vec<(String, i32)>,
}

/// CPU in microseconds and WAL in bytes, for each node.
#[derive(Default)]
struct Cost {
    cpu: Vec<f64>,
    wal: Vec<f64>,
    /// Of the server and Redis.
    other_cpu: f64,
}

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let (cluster, name) = (Cluster::find().await?, format!("upthread_bench_{}", unique_id()));
    let corpus = site::corpus(bench.options.scaled(1000, 10), bench.stores.epoch);
    let mut costs = Vec::new();
    for is_distributed in [false, true] {
        cluster.on_each("postgres", &format!("CREATE DATABASE {name}")).await?;
        let cost = cluster.page_views(bench, &name, &corpus, is_distributed).await;
        cluster.on_each("postgres", &format!("DROP DATABASE {name} (FORCE)")).await?;
        costs.push(cost?);
    }

    let (plain, spread, against) = (&costs[0], &costs[1], "plain PostgreSQL");
    let cpu = [spread.cpu.iter().sum::<f64>() + spread.other_cpu, plain.cpu[0] + plain.other_cpu];
    let report = &mut bench.report;
    report.compare("CPU for a page view on Citus, at 50 a second", cpu, "µs", against, None);
    let coordinator = [spread.cpu[0], plain.cpu[0]];
    report.compare("Of that, on the coordinator", coordinator, "µs", against, None);
    let wal = [spread.wal[0], plain.wal[0]];
    report.compare("WAL for a page view, on the coordinator", wal, "B", against, None);
    for (worker, (cpu, wal)) in spread.cpu.iter().zip(&spread.wal).enumerate().skip(1) {
        report.figure(format!("CPU for a page view, on worker {worker}"), *cpu, "µs");
        report.figure(format!("WAL for a page view, on worker {worker}"), *wal, "B");
    }
    Ok(())
}

impl Cluster {
    /// The coordinator, and the first two workers that its database `postgres` knows.
    async fn find() -> Result<Self> {
        let server = env::var("UPTHREAD_TEST_CITUS_URL").context("UPTHREAD_TEST_CITUS_URL")?;
        let login = server.rsplit_once('@').context("a URL with no user")?.0.to_owned();
        let mut admin =
            PgConnection::connect(&format!("{server}/postgres?sslmode=disable")).await?;
        let nodes = "SELECT nodename, nodeport FROM pg_dist_node ORDER BY groupid LIMIT 3";
        Ok(Self { login, nodes: sqlx::query_as(nodes).fetch_all(&mut admin).await? })
    }

    fn urls(&self, database: &str) -> Vec<String> {
        let url = |(host, port): &(String, i32)| {
            format!("{}@{host}:{port}/{database}?sslmode=disable", self.login)
        };
        self.nodes.iter().map(url).collect()
    }

    async fn on_each(&self, database: &str, sql: &str) -> Result<()> {
        for url in self.urls(database) {
            execute(&url, sql).await?;
        }
        Ok(())
    }

    async fn page_views(
        &self,
        bench: &Bench,
        database: &str,
        corpus: &Arc<Corpus>,
        is_distributed: bool,
    ) -> Result<Cost> {
        let (program, urls) = (bench.options.server_binary()?, self.urls(database));
        let flag = |url| format!("--database-url={url}");
        if is_distributed {
            self.on_each(database, "CREATE EXTENSION citus").await?;
            for (place, (host, port)) in self.nodes.iter().enumerate() {
                let add = if place == 0 { "citus_set_coordinator_host" } else { "citus_add_node" };
                execute(&urls[0], &format!("SELECT {add}('{host}', {port})")).await?;
            }
            let migrate =
                command(&program).args(["migrate", "--distribute", &flag(&urls[0])]).output();
            ensure!(migrate.await?.status.success(), "the tables could not be distributed");
        }
        let [_, redis] = bench.stores.server_flags();
        let mut server = Process::upthread(&program, &[flag(&urls[0]), redis]).await?;
        let site = Site::load(&server, corpus).await?;
        let mut nodes = Vec::new();
        for url in &urls {
            nodes.push(Usage::of(&[flag(url)]).await?);
        }
        for node in &mut nodes {
            node.settle().await?;
        }

        let mut so_far = async || {
            let other_cpu =
                server.cpu_microseconds()? + bench.stores.redis_cpu_microseconds().await?;
            let mut cost = Cost { other_cpu, ..Cost::default() };
            for node in &mut nodes {
                cost.cpu.push(node.cpu_microseconds().await?);
                cost.wal.push(node.wal_bytes().await?);
            }
            anyhow::Ok(cost)
        };
        let run = async |span: Duration| {
            let site = site.clone();
            let (run, _) = at_rate(PER_SECOND, span, move |lane| site.clone().visit(lane)).await?;
            server.api.await_queues().await.map(|()| run.calls as f64)
        };
        let span = bench.options.span() * ROUNDS_LONG;
        run(span / 2).await?;
        let (before, visits, after) = (so_far().await?, run(span).await?, so_far().await?);
        site.check().await?;
        server.kill().await?;

        let each = |new: &[f64], old: &[f64]| {
            new.iter().zip(old).map(|(new, old)| (new - old) / visits).collect()
        };
        Ok(Cost {
            cpu: each(&after.cpu, &before.cpu),
            wal: each(&after.wal, &before.wal),
            other_cpu: (after.other_cpu - before.other_cpu) / visits,
        })
    }
}
