//! What it costs to keep the built-in boards: in time, in CPU and in tables.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use tokio::time::sleep;
use upthread_proto::v1::{Event, ListEntriesRequest};

use super::likes::AGAINST;
use crate::{
    api::Api,
    baseline::{self, Baseline},
    bench::Bench,
    corpus::Corpus,
    drive::medians,
    events, load,
    options::Options,
    process::Process,
    report::{Report, Target},
    stores::execute,
    topic::Topic,
    usage::{Usage, database_url},
};

/// The tables that only boards write to.
const BOARD_TABLES: [&str; 8] = [
    "board_inbox",
    "board_partitions",
    "chores",
    "deeds",
    "earnings",
    "entries",
    "list_log",
    "weeks",
];

/// Longer than a worker sleeps, so that each event gets a step of its own.
const PACE: Duration = Duration::from_millis(200);

struct Site<'a> {
    options: &'a Options,
    server: Process,
    api: Api,
    usage: Usage,
    corpus: Arc<Corpus>,
}

pub async fn measure(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let topics =
        (0..options.scaled(1000, 10)).map(|n| Topic::new(format!("topic{n:05}"), 30, stores.epoch));
    let corpus = Corpus::of(topics.collect());
    let row = async |flags: &[String]| {
        let server = Process::upthread(&options.server_binary()?, flags).await?;
        let (api, usage) = (server.api.clone(), Usage::of(flags).await?);
        let mut site = Site { options, server, api, usage, corpus: corpus.clone() };
        // A new server goes through all its facts a second after it starts.
        sleep(Duration::from_millis(1500)).await;
        load::comments(&site.api, corpus.clone()).await?;
        site.api.await_queues().await?;
        execute(database_url(flags)?, "VACUUM ANALYZE").await?;

        stores
            .apart(async |flags| site.likes_over_many_users(database_url(flags)?, report).await)
            .await?;
        site.growth(report).await?;
        site.busy_author(report).await?;
        site.view_of_a_popular_topic(report).await?;
        site.server.kill().await
    };
    stores.apart(row).await
}

impl Site<'_> {
    async fn likes_over_many_users(&self, baseline_url: &str, report: &mut Report) -> Result<()> {
        baseline::load(baseline_url, &self.corpus).await?;
        execute(baseline_url, "VACUUM ANALYZE").await?;
        let baseline = Baseline::connect(baseline_url.into()).await?;
        let count = self.options.scaled(50_000, 100);
        let round = async || {
            let corpus = self.corpus.clone();
            let pick = move || {
                let (topic, index) = corpus.any_comment();
                (topic.id.clone(), index)
            };
            let theirs = baseline.like(self.options.span(), pick).await?;
            let (before, start) = (self.all_points().await?, Instant::now());
            self.like_anything(count, 1000).await?;
            let ours = count as f64 / start.elapsed().as_secs_f64();
            let gained = self.all_points().await? - before;
            ensure!(gained == 2.0 * count as f64, "{count} likes gave {gained} points");
            Ok([ours, theirs])
        };
        let rates = medians(self.options.rounds, round).await?;
        let work = "Likes over many users, until the boards have them";
        report.compare(work, rates, "/s", AGAINST, Some(Target::AtLeast(1.5)));
        Ok(())
    }

    async fn growth(&mut self, report: &mut Report) -> Result<()> {
        let count = self.options.scaled(100_000, 100);
        let (before, wal) = (self.usage.table_bytes().await?, self.usage.wal_bytes().await?);
        self.like_anything(count, 100).await?;
        let (mut all, mut of_boards) = (0.0, 0.0);
        for ((table, after), (_, before)) in self.usage.table_bytes().await?.into_iter().zip(before)
        {
            let growth = (after - before) / count as f64;
            all += growth;
            of_boards += if BOARD_TABLES.contains(&table.as_str()) { growth } else { 0.0 };
            if growth.abs() >= 1.0 {
                eprintln!("{table} grew by {growth:.0} B a like");
            }
        }
        report.limit("Table growth for a like, in all", all, "B", 700.0);
        report.figure("Table growth for a like, in the boards' tables", of_boards, "B");
        report.figure("WAL for a like", (self.usage.wal_bytes().await? - wal) / count as f64, "B");
        Ok(())
    }

    /// The CPU of the server and PostgreSQL, less what they use in that time when idle.
    async fn busy_author(&mut self, report: &mut Report) -> Result<()> {
        let (many, paced) = (self.options.scaled(150_000, 300), self.options.scaled(75, 2));
        let mut costs = Vec::new();
        for (topic, likes) in self.corpus.clone().topics.iter().zip([many, 150]) {
            let own = topic.clone();
            load::in_batches(&self.api, likes, 1000, move |_| [events::like(&own, 0)].into_iter())
                .await?;
            self.api.await_queues().await?;
            self.usage.settle().await?;
            let busy = self.cpu_at_pace(paced, || Some(events::like(topic, 0))).await?;
            costs.push((busy - self.cpu_at_pace(paced, || None).await?) / paced as f64 / 1e3);
        }
        let work = format!("CPU for a like to an author who has had {many} that week");
        report.compare(work, [costs[0], costs[1]], "ms", "after 150", Some(Target::AtMost(1.5)));
        Ok(())
    }

    async fn view_of_a_popular_topic(&mut self, report: &mut Report) -> Result<()> {
        let (topic, own) = (self.corpus.big(), self.corpus.big());
        let (visitors, paced) = (self.options.scaled(10_000, 100), self.options.scaled(150, 2));
        load::in_batches(&self.api, visitors, 1000, move |_| [events::view(&own)].into_iter())
            .await?;
        self.api.await_queues().await?;
        let before = self.usage.wal_bytes().await?;
        self.cpu_at_pace(paced, || Some(events::view(&topic))).await?;
        let wal = (self.usage.wal_bytes().await? - before) / paced as f64;
        report.figure(
            format!("WAL for one view alone, of a topic with {visitors} visitors"),
            wal,
            "B",
        );
        Ok(())
    }

    async fn cpu_at_pace(
        &mut self,
        count: usize,
        event: impl Fn() -> Option<Event>,
    ) -> Result<f64> {
        let before = self.server.cpu_microseconds()? + self.usage.cpu_microseconds().await?;
        for _ in 0..count {
            let next = sleep(PACE);
            if let Some(event) = event() {
                self.api.publish(vec![event]).await?;
            }
            next.await;
        }
        self.api.await_queues().await?;
        Ok(self.server.cpu_microseconds()? + self.usage.cpu_microseconds().await? - before)
    }

    /// Returns once the boards have them all.
    async fn like_anything(&self, count: usize, a_call: usize) -> Result<()> {
        let corpus = self.corpus.clone();
        let like = move |_| {
            let (topic, index) = corpus.any_comment();
            [events::like(topic, index)].into_iter()
        };
        load::in_batches(&self.api, count, a_call, like).await?;
        self.api.await_queues().await
    }

    /// The sum of the all-time leaderboard.
    async fn all_points(&self) -> Result<f64> {
        // A list is trusted for a quarter of a second.
        sleep(Duration::from_millis(300)).await;
        let mut request =
            ListEntriesRequest { board: "all-time".into(), page_size: 200, ..Default::default() };
        let mut sum = 0.0;
        loop {
            let page = self.api.entries(request.clone()).await?;
            sum += page.entries.iter().map(|entry| entry.score).sum::<f64>();
            if page.next_page_token.is_empty() {
                return Ok(sum);
            }
            request.page_token = page.next_page_token;
        }
    }
}
