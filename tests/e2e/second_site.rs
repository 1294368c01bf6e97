//! A second data centre, with a streaming standby and a Redis of its own.

use std::{collections::BTreeSet, time::Duration};

use tokio::time::sleep;

use crate::harness::{
    own_stores::{PostgresServer, RedisServer},
    *,
};

const FROM_STANDBY: &str = "upthread_standby_pages_total";

struct Sites {
    /// It has the primary.
    first: Site,
    primary: PostgresServer,
    standby: PostgresServer,
    redis: RedisServer,
    /// All that passes from the second site to the first.
    link: Proxy,
}

impl Sites {
    /// The standby has the topic `t`, in which `c{n}` has `n` likes.
    async fn start(comments: u32) -> Self {
        let primary = PostgresServer::primary().await;
        let link = Proxy::to(&primary.address()).await;
        let standby = primary.standby(&link.address).await;
        let first = Site::on(Some(Stores::replicated(&primary, None).await)).await;
        first.publish(thread(comments, |n| n)).await;
        standby.catch_up_with(&primary).await;
        Self { first, primary, standby, redis: RedisServer::start(None, "").await, link }
    }

    async fn second(&self, roles: &str) -> Process {
        let primary = format!("--database-url=postgres://upthread@{}/postgres", self.link.address);
        let standby = format!("--replica-url={}/postgres", self.standby.url());
        let flags = ["serve", &primary, &standby, "--redis-url", &self.redis.url, "--roles", roles];
        Process::start(&flags).await
    }
}

fn usual(viewer: &str) -> Request {
    Request { fresh: false, ..request_for(viewer, "top") }
}

async fn page(server: &Process, request: Request) -> v1::ListCommentsResponse {
    server.rerank().list_comments(request).await.unwrap().into_inner()
}

async fn reads_the_standby(server: &Process) {
    let before = server.metric(FROM_STANDBY).await;
    eventually("a page from the standby", async || {
        page(server, usual("")).await.degraded.is_empty()
            && server.metric(FROM_STANDBY).await > before
    })
    .await;
}

async fn lacks(server: &Process, parts: &[&str]) {
    eventually(&format!("a page without {parts:?}"), async || {
        let page = server.rerank().list_comments(usual("")).await;
        page.is_ok_and(|page| page.get_ref().degraded == parts)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_read_that_needs_more_than_the_standby_has_goes_to_the_primary() {
    let sites = Sites::start(3).await;
    let second = sites.second("rerank").await;
    reads_the_standby(&second).await;
    let builds = second.metric("upthread_list_builds_total").await;

    sites.standby.pause_replay().await;
    sites.first.publish([like("c2", "ann"), post("new")]).await;
    assert_eq!(page(&second, usual("ann")).await.comments[0].viewer_vote, 1);
    // This takes the site's index ahead of its standby.
    assert_eq!(page(&second, request("top")).await.comments.len(), 4);

    sleep(Duration::from_secs(1)).await;
    let before = second.metric(FROM_STANDBY).await;
    let late = page(&second, usual("")).await;
    assert_eq!((late.comments.len(), late.comments[0].likes, late.degraded.len()), (4, 3, 0));
    assert_eq!(second.metric(FROM_STANDBY).await, before);
    assert!(second.metric("upthread_standby_lag_seconds").await >= 1.0);

    sites.link.cut();
    lacks(&second, &["primary"]).await;
    assert_eq!(ids(&page(&second, usual("")).await.comments), ["c2", "c1", "c0"]);
    assert_eq!(second.metric("upthread_list_builds_total").await, builds, "taken for a restore");

    sites.link.mend();
    sites.standby.resume_replay().await;
    reads_the_standby(&second).await;
    assert_eq!(page(&second, usual("")).await.comments.len(), 4);

    sites.standby.crash().await;
    assert_eq!(page(&second, usual("")).await.degraded, [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn pages_go_on_without_the_first_site_and_a_promotion_ends_that() {
    let sites = Sites::start(3).await;
    sites.first.publish([post("a").in_topic("unread"), like("c0", "ann")]).await;
    let running = sites.second("rerank").await;
    reads_the_standby(&running).await;

    // The site's index comes to hold a comment that the promotion will lose.
    sites.link.hang();
    lacks(&running, &["primary"]).await;
    sites.first.publish([post("lost"), tally("lost", 9, 0)]).await;
    let primary = format!("--database-url={}/postgres", sites.primary.url());
    let direct =
        Process::start(&["serve", "--roles=rerank", &primary, "--redis-url", &sites.redis.url])
            .await;
    assert_eq!(page(&direct, request("top")).await.total_size, 4);
    sites.link.cut();
    sites.primary.crash().await;

    let standby = sites.standby.url() + "/postgres";
    let both =
        format!("postgres://upthread@{},{}/postgres", sites.link.address, sites.standby.address());
    let alone = async |flag, url| {
        Process::start(&["serve", "--roles=rerank", flag, url, "--redis-url", &sites.redis.url])
            .await
    };
    let started = [
        sites.second("rerank").await,
        alone("--replica-url", &standby).await,
        alone("--database-url", &standby).await,
        alone("--database-url", &both).await,
    ];
    for server in started.iter().chain([&running]) {
        lacks(server, &["primary"]).await;
        let unread = page(server, Request { topic_id: "unread".into(), ..usual("") }).await;
        assert_eq!(ids(&unread.comments), ["a"]);
        let own = page(server, usual("ann")).await;
        assert_eq!(own.comments.iter().map(|one| one.viewer_vote).sum::<i32>(), 1);
    }
    assert!(running.rerank().list_comments(request("top")).await.is_err(), "read as fresh");

    sites.standby.promote().await;
    sites.link.lead_to(&sites.standby.address());
    sites.link.mend();
    for server in started.iter().chain([&running]) {
        lacks(server, &[]).await;
        assert_eq!(page(server, request("top")).await.total_size, 3);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_walk_that_changes_site_lists_each_comment_once() {
    let sites = Sites::start(450).await;
    let second = sites.second("rerank").await;
    for is_cut_off in [false, true] {
        sites.standby.resume_replay().await;
        reads_the_standby(&second).await;
        sites.standby.pause_replay().await;
        if is_cut_off {
            sites.link.cut();
            lacks(&second, &["primary"]).await;
        }
        let (mut request, mut listed) = (Request { page_size: 40, ..usual("") }, Vec::new());
        for turn in 0.. {
            // The first site sees comments rise from the end, and the standby does not.
            let riser = format!("c{}", turn + 20 * usize::from(is_cut_off));
            sites.first.publish([tally(&riser, 1000, 0)]).await;
            request.fresh = turn % 2 == 0;
            let page = page([&sites.first.server, &second][turn % 2], request.clone()).await;
            listed.extend(page.comments.into_iter().map(|comment| comment.comment_id));
            if page.next_page_token.is_empty() {
                break;
            }
            request.page_token = page.next_page_token;
        }
        assert_eq!((listed.len(), BTreeSet::from_iter(&listed).len()), (450, 450));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_server_that_has_left_the_primary_does_not_stand_in_for_it() {
    let sites = Sites::start(3).await;
    sites.standby.promote().await;
    sites.first.publish([post("later")]).await;
    let second = sites.second("rerank").await;
    eventually("the log says so", async || second.log().contains("does not follow")).await;
    assert_eq!(page(&second, usual("")).await.comments.len(), 4);

    sites.link.cut();
    lacks(&second, &["store"]).await;
    assert_eq!(page(&second, usual("")).await.comments.len(), 4);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_standby_that_has_what_a_promotion_lost_does_not_stand_in() {
    let sites = Sites::start(3).await;
    let other_link = Proxy::to(&sites.primary.address()).await;
    let other = sites.primary.standby(&other_link.address).await;
    let second = sites.second("rerank").await;
    reads_the_standby(&second).await;
    other.catch_up_with(&sites.primary).await;
    other_link.cut();
    sites.first.publish([post("lost")]).await;
    eventually("the post shows", async || page(&second, usual("")).await.total_size == 4).await;
    sleep(Duration::from_millis(500)).await;

    sites.primary.crash().await;
    sites.link.cut();
    sites.standby.sql("ALTER SYSTEM SET primary_conninfo = ''").await;
    sites.standby.sql("SELECT pg_reload_conf()::text").await;
    other.promote().await;
    sites.link.lead_to(&other.address());
    sites.link.mend();
    eventually("the log says so", async || second.log().contains("does not follow")).await;
    eventually("the post is gone", async || page(&second, usual("")).await.total_size == 3).await;

    other.crash().await;
    lacks(&second, &["store"]).await;
    assert_eq!(page(&second, usual("")).await.total_size, 3);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_replica_url_that_leads_to_another_database_stops_the_start() {
    let (site, other) =
        (Site::start(SetUp::Production).await, Site::start(SetUp::Production).await);
    let [own, other] = [&site, &other].map(|site| site.stores.as_ref().unwrap().database_url());
    let flags = ["serve", "--listen=127.0.0.1:0", "--database-url", &own, "--replica-url", &other];
    let printed = upthread(&flags).await;
    assert!(
        !printed.succeeded && printed.stderr.contains("not a standby of"),
        "{}",
        printed.stderr
    );
}
