//! The database or Redis moves, and a running process follows it.

use crate::harness::{
    own_stores::{PostgresServer, RedisServer, database_flag},
    *,
};

async fn takes_writes(server: &Process, comment: &str) {
    let request = v1::PublishRequest { events: vec![post(comment)] };
    eventually("a write", async || server.rescore().publish(request.clone()).await.is_ok()).await;
}

/// Waits until pages lack nothing, and this Redis has their index.
async fn is_indexed_in(site: &Site, redis: &RedisServer) {
    redis.command::<()>(&["FLUSHALL"]).await;
    eventually("an index in this Redis", async || {
        site.page(request("top")).await.degraded.is_empty()
            && redis.command::<String>(&["INFO", "commandstats"]).await.contains("cmdstat_zadd")
            && site.server.metric("upthread_index_up").await == 1.0
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_name_that_leads_to_a_standby_is_an_outage_that_ends_with_it() {
    let primary = PostgresServer::primary().await;
    let standby = primary.standby(&primary.address()).await;
    let site = Site::on(Some(Stores::replicated(&primary, None).await)).await;
    let (writer, line) =
        (site.process("rescore").await, &site.stores.as_ref().unwrap().to_postgres);
    let readiness = async || writer.http("GET /readyz", "text/plain", b"").await.0;
    site.publish([post("a")]).await;
    standby.catch_up_with(&primary).await;

    line.lead_to(&standby.address());
    line.strand();
    eventually("the process says so", async || readiness().await == 503).await;
    assert!(site.server.rerank().list_comments(request("top")).await.is_err(), "read as fresh");

    line.lead_to(&primary.address());
    takes_writes(&writer, "b").await;
    eventually("it is ready again", async || readiness().await == 200).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_primary_that_turns_read_only_is_read_until_it_has_a_successor() {
    let old = PostgresServer::primary().await;
    let new = old.standby(&old.address()).await;
    let hosts = format!("{},{}", new.address(), old.address());
    let url = format!("postgres://upthread@{hosts}/postgres?target_session_attrs=read-write");
    let server = Process::start(&["serve", "--database-url", &url]).await;
    server.publish([post("a")]).await;

    // Its sessions stay open throughout.
    old.sql("ALTER SYSTEM SET default_transaction_read_only = on").await;
    old.sql("SELECT pg_reload_conf()::text").await;
    new.catch_up_with(&old).await;
    let is_refused = async || server.metric("upthread_store_refusing_writes").await == 1.0;
    eventually("the process says so", is_refused).await;
    let page = server.rerank().list_comments(request("top")).await.unwrap().into_inner();
    assert_eq!(ids(&page.comments), ["a"]);

    new.promote().await;
    takes_writes(&server, "b").await;
    assert_eq!(new.sql("SELECT comment_id FROM comments ORDER BY 1").await, ["a", "b"]);

    new.crash().await;
    eventually("a fresh read is refused, and told why", async || {
        let page = server.rerank().list_comments(request("top")).await;
        page.is_err_and(|status| status.message().contains("read-only"))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_redis_that_is_demoted_or_silent_is_left_for_the_one_that_its_name_leads_to() {
    let start = async || RedisServer::start(None, "databases 1024").await;
    let [first, second, third] = [start().await, start().await, start().await];
    let mut stores = Stores::create().await;
    stores.move_redis(&first).await;
    let mut site = Site::on(Some(stores)).await;
    site.publish(thread(3, |n| n)).await;
    is_indexed_in(&site, &first).await;

    first.follow(&second).await;
    let is_up = async || site.server.metric("upthread_index_up").await == 1.0;
    eventually("the replica counts as down", async || !is_up().await).await;
    site.stores.as_mut().unwrap().move_redis(&second).await;
    is_indexed_in(&site, &second).await;

    second.hang().await;
    site.stores.as_mut().unwrap().move_redis(&third).await;
    is_indexed_in(&site, &third).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn sentinels_lead_to_the_master_and_to_the_one_that_they_promote() {
    let (mut master, replica) =
        (RedisServer::start(None, "").await, RedisServer::start(None, "").await);
    replica.follow(&master).await;
    let (sentinel, mut gone) = (master.sentinel().await, RedisServer::start(None, "").await);
    gone.kill().await;
    let mut site = Site::start(SetUp::Production).await;
    let sentinels = format!("--redis-sentinels={},{}", gone.url, sentinel.url);
    let database = database_flag(site.stores.as_ref().unwrap());
    site.server =
        Process::start(&["serve", &database, "--redis-url=redis://Main", &sentinels]).await;
    site.publish(thread(3, |n| n)).await;
    is_indexed_in(&site, &master).await;

    master.kill().await;
    eventually("a promotion", async || {
        let ask = ["SENTINEL", "GET-MASTER-ADDR-BY-NAME", "Main"];
        sentinel.command::<(String, u16)>(&ask).await.1 == replica.port
    })
    .await;
    replica.command::<()>(&["CONFIG", "RESETSTAT"]).await;
    is_indexed_in(&site, &replica).await;
}
