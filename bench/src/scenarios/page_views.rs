//! What a whole page view costs, beside the same job in PostgreSQL alone.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use upthread_proto::v1::{ListCommentsRequest, ListEntriesRequest};

use super::reading::IN_FLIGHT;
use crate::{
    api::{Api, PAGE, first_page},
    baseline::CLIENTS,
    bench::Bench,
    corpus::Corpus,
    drive::{Until, at_rate, saturate},
    events, load,
    options::Options,
    process::Process,
    report::Target,
    site::{self, READERS, Visit},
    site_baseline,
    stores::Stores,
    usage::{Usage, database_url},
};

pub const PER_SECOND: f64 = 400.0;
const AGAINST: &str = "PostgreSQL alone";

/// Work that is put off for seconds has to come round several times, so a run is this many rounds long.
pub const ROUNDS_LONG: u32 = 20;

/// A server with a site's comments, and what the visitors of its most popular topic have done.
pub struct Site {
    api: Api,
    corpus: Arc<Corpus>,
    done: Mutex<Done>,
}

#[derive(Default)]
struct Done {
    visits: usize,
    visitors: HashSet<String>,
    likes: HashSet<(String, String)>,
}

impl Site {
    pub async fn load(server: &Process, corpus: &Arc<Corpus>) -> Result<Arc<Self>> {
        let (api, epoch) = (server.api.clone(), corpus.big().epoch);
        let sign_up = move |user| [events::sign_up(user as u32, epoch)].into_iter();
        load::in_batches(&api, READERS as usize, 1000, sign_up).await?;
        load::comments(&api, corpus.clone()).await?;
        api.await_queues().await?;
        Ok(Arc::new(Self { api, corpus: corpus.clone(), done: Mutex::default() }))
    }

    pub async fn visit(self: Arc<Self>, lane: usize) -> Result<()> {
        let (api, visit) = (self.api.lane(lane), Visit::random(&self.corpus));
        let request = ListCommentsRequest {
            topic_id: visit.topic.clone(),
            viewer_id: visit.reader.clone(),
            include_text: true,
            ..first_page(&self.corpus.topics[0])
        };
        let page = api.full_page(request).await?;
        api.publish(events::of_visit(&visit, &page)).await?;
        if visit.topic == self.corpus.topics[0].id {
            let liked = visit.liked.map(|place| page.comments[place].comment_id.clone());
            let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
            done.likes.extend(liked.map(|comment| (visit.reader.clone(), comment)));
            done.visitors.insert(visit.reader);
            done.visits += 1;
        }
        Ok(())
    }

    /// Whether the most popular topic has every like and exposure, and its visitors' score.
    pub async fn check(&self) -> Result<()> {
        let topic = self.corpus.big();
        let [likes, impressions] = self.api.likes_and_impressions(&topic).await?;
        let request =
            ListEntriesRequest { board: "trending".into(), page_size: 200, ..Default::default() };
        let trending = self.api.entries(request).await?.entries;
        let score = trending.iter().find(|one| one.member_id == topic.id).map(|one| one.score);

        let done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        let loaded: usize = (0..topic.size).map(|index| topic.comment(index).likes as usize).sum();
        let (sent, visits, visitors) = (done.likes.len(), done.visits, done.visitors.len());
        ensure!(likes == loaded + sent, "{sent} likes on top of {loaded} gave {likes}");
        ensure!(impressions == visits * PAGE, "{visits} exposures gave {impressions} impressions");
        // A visitor is worth 2.4 or more. The oldest comment is five days old, which leaves a 32nd.
        let least = 2.4 * visitors as f64 / 33.0;
        ensure!(score.unwrap_or(0.0) >= least, "{visitors} visitors gave a score of {score:?}");
        Ok(())
    }
}

/// What some page views cost, for each of them.
struct Cost {
    /// Of PostgreSQL, Redis and the server, in microseconds.
    cpu: [f64; 3],
    wal: f64,
    tables: Vec<(String, f64)>,
}

impl Cost {
    async fn so_far(usage: &mut Usage, ours: Option<(&Stores, &Process)>) -> Result<Self> {
        let (redis, server) = match ours {
            Some((stores, server)) => {
                (stores.redis_cpu_microseconds().await?, server.cpu_microseconds()?)
            }
            None => (0.0, 0.0),
        };
        let cpu = [usage.cpu_microseconds().await?, redis, server];
        Ok(Self { cpu, wal: usage.wal_bytes().await?, tables: usage.table_bytes().await? })
    }

    /// Runs the visits at a steady rate, first to warm up and then to count.
    async fn of<F: Future<Output = Result<()>> + Send + 'static>(
        flags: &[String],
        ours: Option<(&Stores, &Process)>,
        span: Duration,
        visit: impl Fn(usize) -> F + Clone + Send + 'static,
    ) -> Result<Self> {
        let run = async |span| {
            let (run, _) = at_rate(PER_SECOND, span, visit.clone()).await?;
            if let Some((_, server)) = ours {
                server.api.await_queues().await?;
            }
            anyhow::Ok(run.calls as f64)
        };
        let mut usage = Usage::of(flags).await?;
        usage.settle().await?;
        run(span / 2).await?;
        let before = Self::so_far(&mut usage, ours).await?;
        let visits = run(span).await?;
        let after = Self::so_far(&mut usage, ours).await?;
        let growth = after.tables.into_iter().zip(before.tables);
        Ok(Self {
            cpu: std::array::from_fn(|at| (after.cpu[at] - before.cpu[at]) / visits),
            wal: (after.wal - before.wal) / visits,
            tables: growth.map(|((name, new), (_, old))| (name, (new - old) / visits)).collect(),
        })
    }

    fn growth(&self) -> f64 {
        self.tables.iter().map(|(_, bytes)| bytes).sum()
    }
}

pub async fn at_a_steady_rate(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let corpus = site::corpus(options.scaled(1000, 10), stores.epoch);
    let span = options.span() * ROUNDS_LONG;
    let theirs = async |flags: &[String]| {
        let baseline = Arc::new(site_baseline::load(database_url(flags)?, &corpus).await?);
        let corpus = corpus.clone();
        let visit = move |_| {
            let (baseline, visit) = (baseline.clone(), Visit::random(&corpus));
            async move { site_baseline::visit(&baseline, visit).await }
        };
        Cost::of(flags, None, span, visit).await
    };
    let theirs = stores.apart(theirs).await?;
    let ours = async |server: &Process, flags: &[String], site: Arc<Site>| {
        Cost::of(flags, Some((stores, server)), span, move |lane| site.clone().visit(lane)).await
    };
    let ours = on_upthread(options, stores, &corpus, ours).await?;

    let cpu = [&ours, &theirs].map(|cost| cost.cpu.iter().sum());
    let at_most = |most| Some(Target::AtMost(most));
    report.compare("CPU for a page view, at 400 a second", cpu, "µs", AGAINST, at_most(1.0));
    report.compare("WAL for a page view", [ours.wal, theirs.wal], "B", AGAINST, at_most(0.4));
    report.limit("Table growth for a page view", ours.growth(), "B", 400.0);
    for (part, cpu) in ["PostgreSQL", "Redis", "the server"].into_iter().zip(ours.cpu) {
        report.figure(format!("CPU for a page view, in {part}"), cpu, "µs");
    }
    report.figure("Table growth for a page view in PostgreSQL alone", theirs.growth(), "B");
    for (table, bytes) in ours.tables.iter().filter(|(_, bytes)| *bytes >= 1.0) {
        eprintln!("{table} grew by {bytes:.0} B a page view");
    }
    Ok(())
}

/// Our clock runs until the queues are empty, so work that was put off counts against the rate.
pub async fn at_saturation(bench: &mut Bench) -> Result<()> {
    let Bench { options, report, stores, .. } = bench;
    let corpus = site::corpus(options.scaled(10_000, 10), stores.epoch);
    let span = options.span() * ROUNDS_LONG;
    let theirs = async |flags: &[String]| {
        let baseline = Arc::new(site_baseline::load(database_url(flags)?, &corpus).await?);
        let corpus = corpus.clone();
        let visit = move |_, _| {
            let (baseline, visit) = (baseline.clone(), Visit::random(&corpus));
            async move { site_baseline::visit(&baseline, visit).await }
        };
        Usage::of(flags).await?.settle().await?;
        saturate(CLIENTS, Until::Elapsed(span / 4), visit.clone()).await?;
        Ok(saturate(CLIENTS, Until::Elapsed(span), visit).await?.rate())
    };
    let theirs = stores.apart(theirs).await?;
    let ours = async |server: &Process, flags: &[String], site: Arc<Site>| {
        let run = async |span| {
            let (site, start) = (site.clone(), Instant::now());
            let visit = move |caller, _| site.clone().visit(caller);
            let run = saturate(4 * IN_FLIGHT, Until::Elapsed(span), visit).await?;
            server.api.await_queues().await?;
            anyhow::Ok(run.calls as f64 / start.elapsed().as_secs_f64())
        };
        Usage::of(flags).await?.settle().await?;
        run(span / 4).await?;
        run(span).await
    };
    let ours = on_upthread(options, stores, &corpus, ours).await?;
    let work = format!("Page views at saturation, over {} topics", corpus.topics.len());
    report.compare(work, [ours, theirs], "/s", AGAINST, Some(Target::AtLeast(3.0)));
    Ok(())
}

async fn on_upthread<T>(
    options: &Options,
    stores: &Stores,
    corpus: &Arc<Corpus>,
    measure: impl AsyncFnOnce(&Process, &[String], Arc<Site>) -> Result<T>,
) -> Result<T> {
    let row = async |flags: &[String]| {
        let mut server = Process::upthread(&options.server_binary()?, flags).await?;
        let site = Site::load(&server, corpus).await?;
        let figure = measure(&server, flags, site.clone()).await?;
        site.check().await?;
        server.kill().await?;
        Ok(figure)
    };
    stores.apart(row).await
}
