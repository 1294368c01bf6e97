//! Promise 8, one fault at a time. `faults` mixes them at random.

mod caches;
mod health;

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use futures_util::future::{join_all, select_all};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tonic::{Code, IntoRequest};
use tonic_types::StatusExt;

use crate::harness::*;

fn publishing(events: impl IntoIterator<Item = v1::Event>) -> v1::PublishRequest {
    v1::PublishRequest { events: events.into_iter().collect() }
}

async fn readiness(server: &Process) -> u16 {
    server.http("GET /readyz", "text/plain", b"").await.0
}

async fn warm_pages_outlast(fault: fn(&Proxy)) {
    let site = Site::start(SetUp::Production).await;
    let (writer, line) =
        (site.process("rescore").await, &site.stores.as_ref().unwrap().to_postgres);
    site.publish([post("a").by("bo").saying("Hello"), post("b"), tie("ann", Tie::Block, "bo")])
        .await;
    let read =
        async |viewer| site.page(Request { fresh: false, ..request_for(viewer, "oldest") }).await;
    let before = [read("").await, read("ann").await];

    fault(line);
    eventually("the outage shows", async || read("").await.degraded == ["store"]).await;
    for (viewer, before) in ["", "ann"].into_iter().zip(before) {
        assert_eq!(read(viewer).await.comments, before.comments);
    }
    let (mut rescore, mut rerank) = (site.server.rescore(), site.server.rerank());
    let (write, fresh) = tokio::join!(
        rescore.publish(publishing([post("c")])),
        rerank.list_comments(request("oldest"))
    );
    let (write, fresh) = (write.unwrap_err(), fresh.unwrap_err());
    assert_eq!((write.code(), fresh.code()), (Code::Unavailable, Code::Unavailable));
    assert!(write.get_details_retry_info().is_some());
    eventually("a writer is not ready", async || readiness(&writer).await == 503).await;
    assert_eq!(readiness(&site.server).await, 200);

    line.mend();
    eventually("writes work again", async || {
        rescore.publish(publishing([post("c")])).await.is_ok()
    })
    .await;
    eventually("pages are whole again", async || {
        let page = read("").await;
        page.degraded.is_empty() && page.comments.len() == 3
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn warm_pages_outlast_a_database_that_is_down() {
    warm_pages_outlast(Proxy::cut).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn warm_pages_outlast_a_database_that_hangs() {
    warm_pages_outlast(Proxy::hang).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_topic_that_cannot_be_read_holds_up_no_other() {
    let site = Site::start(SetUp::Production).await;
    site.publish([post("a"), post("a").in_topic("poison")]).await;
    site.stores
        .as_ref()
        .unwrap()
        .execute("UPDATE comments SET facts = '\\xff' WHERE topic_id = 'poison'")
        .await;

    let vote = async |n: u32| {
        let topic = if n.is_multiple_of(4) { "poison" } else { TOPIC };
        let events = [like("a", &n.to_string()).in_topic(topic), pin("a", false)];
        site.server
            .rescore()
            .publish(publishing(events.into_iter().rev()))
            .await
            .err()
            .map(|status| status.code())
    };
    for (n, failure) in (0_u32..).zip(join_all((0..40).map(vote)).await) {
        assert_eq!(failure, n.is_multiple_of(4).then_some(Code::Internal));
    }
    for (topic, wait) in [("poison", false), (TOPIC, true)] {
        site.server
            .resort()
            .resort_topic(v1::ResortTopicRequest { topic_id: topic.into(), wait })
            .await
            .unwrap();
    }
    assert_eq!(site.page(request("top")).await.comments[0].likes, 30);
    eventually("the job fails", async || {
        site.server.metric("upthread_job_failures_total").await > 0.0
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn on_sigterm_readiness_drops_and_accepted_writes_are_kept() {
    let site = Site::start(SetUp::Embedded).await;
    let mut server = site.process_with(&["--drain-seconds=2"]).await;
    let (mut rescore, address, acknowledged) =
        (server.rescore(), server.address.clone(), AtomicU32::new(0));
    let write = async {
        while rescore
            .publish(publishing([post(&acknowledged.load(Ordering::Relaxed).to_string())]))
            .await
            .is_ok()
        {
            acknowledged.fetch_add(1, Ordering::Relaxed);
        }
    };
    let watch = eventually("not serving", async || {
        let channel = tonic::transport::Channel::from_shared(format!("http://{address}"))
            .unwrap()
            .connect_lazy();
        let answer = tonic_health::pb::health_client::HealthClient::new(channel)
            .check(tonic_health::pb::HealthCheckRequest::default())
            .await;
        answer.unwrap().into_inner().status()
            == tonic_health::pb::health_check_response::ServingStatus::NotServing
    });
    assert!(tokio::join!(server.terminate(), write, watch).0);
    let acknowledged = acknowledged.into_inner();
    assert!(acknowledged > 0 && site.page(request("top")).await.total_size == acknowledged as i32);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn overload_is_refused_and_memory_stays_flat() {
    let site = Site::start(SetUp::Embedded).await;
    let text = "x".repeat(250_000);
    let call = async |n: u32| {
        let events = (0..24).map(|k| post(&format!("{n}-{k}")).saying(&text));
        site.server.rescore().publish(publishing(events)).await.err().map(|status| status.code())
    };
    // 480 MB in all.
    let failures = join_all((0..80).map(call)).await;
    let accepted = failures.iter().filter(|failure| failure.is_none()).count();
    assert!(failures.iter().flatten().all(|code| *code == Code::ResourceExhausted), "{failures:?}");
    assert!((1..80).contains(&accepted), "{accepted} were accepted");
    assert_eq!(site.page(request("top")).await.total_size as usize, 24 * accepted);
    assert!(site.server.peak_megabytes() < 400, "{} MB", site.server.peak_megabytes());
}

#[tokio::test]
async fn a_json_callers_deadline_is_honoured() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish(thread(3000, |n| n)).await;
    let (call, headers) = (
        "POST /upthread.v1.RerankService/ListComments",
        "content-type: application/json\r\nconnect-timeout-ms: 1",
    );
    assert_eq!(site.server.http_with(call, headers, br#"{"topicId": "t"}"#).await.0, 504);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn requests_that_would_swell_when_decoded_are_refused_in_little_memory() {
    let site = Site::start(SetUp::Embedded).await;
    let call = "POST /upthread.v1.RescoreService/Publish";
    let mut ids = exposure("e", &[]);
    let Some(v1::event::Kind::Exposure(event)) = &mut ids.kind else { unreachable!() };
    event.comment_ids = vec![String::new(); 4_000_000];
    let refused = site.server.rescore().publish(publishing([ids])).await.unwrap_err();
    assert!(refused.message().contains("the limit is 1000000"), "{refused}");

    let empty_events =
        [&[0][..], &4_000_000_u32.to_be_bytes(), &[0x0a, 0].repeat(2_000_000)].concat();
    site.server.http(call, "application/grpc-web+proto", &empty_events).await;
    let json = format!(r#"{{"events": [{}{{}}]}}"#, "{},".repeat(4_000_000));
    assert_eq!(site.server.http(call, "application/json", json.as_bytes()).await.0, 400);

    let refusals = r#"upthread_calls_total{method="Publish",code="invalid_argument"}"#;
    assert_eq!(site.server.metric(refusals).await, 3.0);
    assert!(site.server.peak_megabytes() < 200, "{} MB", site.server.peak_megabytes());
}

/// Until the connection is dropped, whatever reads the table waits.
async fn lock(site: &Site, table: &str) -> sqlx::PgConnection {
    let mut connection = site.stores.as_ref().unwrap().connect().await;
    let lock = sqlx::AssertSqlSafe(format!("BEGIN; LOCK {table}"));
    sqlx::raw_sql(lock).execute(&mut connection).await.unwrap();
    connection
}

async fn waiting_for(lock: &mut sqlx::PgConnection) -> i64 {
    let count = "SELECT count(*) FROM pg_locks WHERE NOT granted
                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    sqlx::query_scalar(count).fetch_one(lock).await.unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn connections_that_hang_for_good_leave_the_pool() {
    let site = Site::start(SetUp::Production).await;
    let topics = v1::BatchGetTopicsRequest { topic_ids: vec![TOPIC.into()] };
    let read = async || site.server.rerank().batch_get_topics(topics.clone()).await.is_ok();
    let mut lock = lock(&site, "topics").await;
    let strand = async {
        eventually("all are in use", async || waiting_for(&mut lock).await == 16).await;
        site.stores.as_ref().unwrap().to_postgres.strand();
    };
    tokio::select! {
        _ = join_all((0..16).map(|_| read())) => panic!("the table is locked"),
        () = strand => drop(lock),
    }
    eventually("reads work again", read).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn calls_that_time_out_or_are_abandoned_are_counted() {
    let site = Site::start(SetUp::Production).await;
    let (mut lock, mut rerank) = (lock(&site, "topics").await, site.server.rerank());
    tokio::select! {
        _ = rerank.list_comments(request("top")) => panic!("the table is locked"),
        () = eventually("it waits", async || waiting_for(&mut lock).await > 0) => {}
    }
    let mut hurried = request("top").into_request();
    hurried.set_timeout(Duration::from_secs(2));
    rerank.list_comments(hurried).await.unwrap_err();

    for code in ["canceled", "deadline_exceeded"] {
        let name = format!(r#"upthread_calls_total{{method="ListComments",code="{code}"}}"#);
        eventually(code, async || site.server.metric(&name).await == 1.0).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn on_sigterm_a_job_under_way_still_writes() {
    let mut site = Site::start(SetUp::Production).await;
    site.restart_logging("info,sqlx=warn,upthread::server=debug").await;
    site.publish([post("a").by("bo")]).await;
    let mut lock = lock(&site, "comments").await;
    site.publish([standing("bo", Standing::Banned)]).await;
    eventually("the job waits", async || waiting_for(&mut lock).await > 0).await;

    site.server.send_sigterm().await;
    eventually("tasks are told to stop", async || site.server.log().contains("tasks to stop"))
        .await;
    assert!(waiting_for(&mut lock).await > 0);
    drop(lock);
    assert!(site.server.exits_cleanly().await);
    site.server = site.process("rerank").await;
    assert!(site.order("top").await.is_empty());
}

/// One page of them is 3.75 MB. JSON takes six bytes for each of its characters.
async fn publish_huge_texts(site: &Site) -> Request {
    let text = "\x01".repeat(250_000);
    site.publish((0..15).map(|n| post(&n.to_string()).saying(&text))).await;
    site.publish([post("a").saying("Hello").in_topic("small")]).await;
    request_for("", "top")
}

async fn small_page_is_served(site: &Site) {
    let page = site.page(Request { topic_id: "small".into(), ..request_for("", "top") }).await;
    assert_eq!(page.comments[0].text, "Hello");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn texts_that_are_being_loaded_share_a_budget() {
    let site = Site::start(SetUp::Production).await;
    let huge = publish_huge_texts(&site).await;
    small_page_is_served(&site).await;
    let (_lock, read) = (lock(&site, "texts").await, async || {
        site.server.rerank().list_comments(huge.clone()).await
    });
    let (refused, _, _waiting) = select_all((0..9).map(|_| Box::pin(read()))).await;
    assert!(refused.unwrap_err().message().contains("too much text"));
    small_page_is_served(&site).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn answers_that_are_not_read_share_a_budget() {
    let site = Site::start(SetUp::Embedded).await;
    publish_huge_texts(&site).await;
    let (path, json) = ("RerankService/ListComments", r#"{"topicId": "t", "includeText": true}"#);
    let call = format!(
        "POST /upthread.v1.{path} HTTP/1.0\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{json}",
        json.len()
    );
    let mut stalled = Vec::new();
    for _ in 0..5 {
        let mut stream = TcpStream::connect(&site.server.address).await.unwrap();
        stream.write_all(call.as_bytes()).await.unwrap();
        stream.readable().await.unwrap();
        stalled.push(stream);
    }
    assert_eq!(site.server.json(path, json).await.0, 429);
    small_page_is_served(&site).await;

    drop(stalled);
    eventually("there is room again", async || {
        let (_, page) = site.server.json(path, json).await;
        page["comments"][14]["text"].as_str().is_some_and(|text| text.len() == 250_000)
    })
    .await;
}
