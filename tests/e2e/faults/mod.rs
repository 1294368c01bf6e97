//! Promises 1, 2 and 5, and the boards' totals, under seeded random faults, with three processes, writers and readers.
//!
//! `UPTHREAD_FAULTS` sets how many, and `UPTHREAD_FAULT_SEED` which. A seed fixes the faults and
//! their order, but not how they interleave with the calls.

mod clients;
mod fault;
mod history;
mod redis_data;
mod replicas;
mod servers;

use std::{
    collections::BTreeMap,
    env, mem,
    time::{Duration, Instant},
};

use clients::Clients;
use fastrand::Rng;
use fault::Fault;
use history::{BOARDS, BUSY, TANGLED};
use redis_data::Snapshot;
use replicas::Replicas;
use servers::Servers;

use crate::{
    harness::*,
    histories::first_difference,
    model::{FORMULA, Model},
};

/// Two strategies of the test's own, and two that are built in.
const STRATEGIES: [&str; 4] = ["steady", "edited", "top", "best"];

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn nothing_is_lost_repeated_or_misplaced() {
    let (replicas, stores) = Replicas::start().await;
    run(Site::on(Some(stores)).await, Some(replicas)).await;
}

/// Without the failovers and the standby.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn nothing_is_lost_repeated_or_misplaced_on_citus() {
    run(Site::start(SetUp::Citus).await, None).await;
}

async fn run(site: Site, replicas: Option<Replicas>) {
    let count = setting("UPTHREAD_FAULTS", Fault::ALL.len() as u64);
    let seed = setting("UPTHREAD_FAULT_SEED", 1);
    let mut random = Rng::with_seed(seed);

    site.set_score("steady", FORMULA).await;
    site.set_score("edited", "likes").await;
    site.edit("boards.toml", BOARDS).await;
    let mut servers = Servers::beside(site, replicas).await;
    let clients = Clients::new(servers.balancer.clone());
    clients.publish(clients.history.opening()).await;
    // A read that is not fresh may be a second behind, and every walk must find these comments.
    tokio::time::sleep(Duration::from_secs(1)).await;

    let traffic = clients.run(random.fork());
    let faults = async {
        clients.make_progress().await;
        let mut snapshot = Snapshot::take(&servers.site).await;
        for (number, fault) in (1..=count).zip(Fault::series(random.fork())) {
            if fault.needs_replicas() && servers.replicas.is_none() {
                continue;
            }
            eprintln!("fault {number} of {count}, seed {seed}: {fault:?}");
            if number % 3 == 0 {
                edit(&servers.site, &format!("{} * likes - impressions", random.i32(-3..4)));
            }
            if random.u32(..5) == 0 {
                snapshot = Snapshot::take(&servers.site).await;
            }
            fault.inflict(&mut servers, &clients, &snapshot, random.fork()).await;
            clients.make_progress().await;
            // Now, because the next flush would wipe out the evidence.
            clients.audit().await;
        }
        clients.stop();
    };
    tokio::join!(traffic, faults);

    edit(&servers.site, FORMULA);
    for _ in 0..2 {
        for (topic, viewer) in [(BUSY, ""), (TANGLED, ""), (TANGLED, "u1-0")] {
            let model = Model::of(&clients.history.of(topic)).seen_by(viewer);
            for strategy in ["steady", "edited"] {
                let top = Request { topic_id: topic.into(), ..request_for(viewer, strategy) };
                comes_to_equal(&servers.site, &model, Request { page_size: 70, ..top }).await;
            }
        }
        for (board, expected) in clients.history.boards() {
            let served = async || scores(&servers.site.server, board).await == expected;
            eventually(&format!("{board} is {expected:?}"), served).await;
        }
        servers.site.verify().await;
        mem::swap(&mut servers.site.server, &mut servers.second);
    }
    println!("{count} faults with seed {seed}: {}", clients.summary());
}

/// Doesn't wait, so that the edit spreads during whatever comes next.
fn edit(site: &Site, formula: &str) {
    site.save("strategies/edited.toml", &format!("score = {formula:?}"));
}

/// Not at once, because a killed worker's job has to wait out its lease.
async fn comes_to_equal(site: &Site, model: &Model, top: Request) {
    eventually("a page that lacks nothing", async || {
        let page = site.server.rerank().list_comments(top.clone()).await;
        page.is_ok_and(|page| page.get_ref().degraded.is_empty())
    })
    .await;
    let patience = Instant::now() + Duration::from_secs(20);
    while let Some([served, expected]) = first_difference(site, model, &top).await {
        let Request { topic_id, strategy, viewer_id, .. } = &top;
        assert!(
            Instant::now() < patience,
            "{topic_id} by {strategy} for {viewer_id:?}\n  served: {served:?}\nexpected: {expected:?}"
        );
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

async fn scores(server: &Process, board: &str) -> BTreeMap<String, f64> {
    let request = v1::ListEntriesRequest { board: board.into(), ..Default::default() };
    let mut boards = v1::board_service_client::BoardServiceClient::new(server.channel.clone());
    let entries = boards.list_entries(request).await.unwrap().into_inner().entries;
    entries.into_iter().map(|entry| (entry.member_id, entry.score)).collect()
}
