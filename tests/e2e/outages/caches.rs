//! What is erased, deleted or banned leaves the caches, though nobody reads it.

use v1::board_service_client::BoardServiceClient;

use crate::harness::*;

on_both!(hidden_texts_leave_memory_unread);

async fn hidden_texts_leave_memory_unread(site: Site) {
    let (topics, text) = (["erased", "banned", "deleted", "deleted topic"], "x".repeat(100_000));
    site.publish(topics.map(|topic| post("a").by(topic).saying(&text).in_topic(topic))).await;
    site.publish([post("a").saying("Stays")]).await;
    for topic in topics.into_iter().chain([TOPIC]) {
        site.page(Request { topic_id: topic.into(), fresh: false, ..request_for("", "top") }).await;
    }
    let bytes = async |cache: &str| {
        site.server.metric(&format!(r#"upthread_cache_bytes{{cache="{cache}"}}"#)).await
    };
    assert!(bytes("texts").await > 400_000.0 && bytes("first_pages").await > 400_000.0);

    site.publish([
        standing("erased", Standing::Erased),
        standing("banned", Standing::Banned),
        delete("a").in_topic("deleted"),
        delete("").in_topic("deleted topic"),
    ])
    .await;
    for cache in ["texts", "first_pages"] {
        eventually(cache, async || (1.0..100_000.0).contains(&bytes(cache).await)).await;
    }
}

/// The first may have begun before the call, so it waits for two.
async fn swept(server: &Process, role: &str) {
    let name = format!(r#"upthread_cache_sweeps_total{{role="{role}"}}"#);
    for _ in 0..2 {
        let before = server.metric(&name).await;
        eventually("a sweep", async || server.metric(&name).await > before).await;
    }
}

async fn texts(server: &Process, topic: &str, viewer: &str) -> Vec<String> {
    let request = Request { topic_id: topic.into(), fresh: false, ..request_for(viewer, "oldest") };
    let page = server.rerank().list_comments(request).await.unwrap().into_inner();
    page.comments.into_iter().map(|entry| entry.text).collect()
}

async fn names(server: &Process) -> Vec<String> {
    let request = v1::ListEntriesRequest { board: "all".into(), ..Default::default() };
    let page = BoardServiceClient::new(server.channel.clone()).list_entries(request).await;
    page.unwrap().into_inner().entries.into_iter().map(|entry| entry.title).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn an_outage_serves_what_was_read_without_what_has_been_hidden_since() {
    let site = Site::start(SetUp::Production).await;
    let board = "[boards.all]\nof = 'users'\nperiod = 'all'\n[rules.win]\npoints = 1";
    site.edit("boards.toml", board).await;
    for id in ["erased", "banned", "deleted", "blocked", "kept"] {
        let name = user(id, |user| user.name = Some(id.into()));
        site.publish([name, post(id).by(id).saying(id), award(id, "win", |_| {})]).await;
    }
    let other_topics = ["gone", "quiet"].map(|topic| post("a").saying(topic).in_topic(topic));
    site.publish(other_topics.into_iter().chain([tie("ann", Tie::Block, "nobody")])).await;
    let (idle, busy) = (&site.server, &site.process("rerank,boards").await);
    eventually("the board", async || names(idle).await.len() == 5).await;
    for (topic, viewer) in [(TOPIC, ""), (TOPIC, "ann"), ("gone", ""), ("quiet", "")] {
        assert!(!texts(idle, topic, viewer).await.is_empty());
    }

    site.publish([
        standing("erased", Standing::Erased),
        standing("banned", Standing::Banned),
        delete("deleted"),
        delete("").in_topic("gone"),
        tie("ann", Tie::Block, "blocked"),
        post("new").saying("new"),
    ])
    .await;
    eventually("the jobs are done", async || {
        texts(busy, TOPIC, "").await.len() == 3 && names(busy).await.len() == 3
    })
    .await;
    tokio::join!(swept(idle, "rerank"), swept(idle, "boards"));
    site.stores.as_ref().unwrap().to_postgres.cut();
    eventually("the outage", async || idle.metric("upthread_store_up").await == 0.0).await;

    assert_eq!(texts(idle, TOPIC, "").await, ["blocked", "kept", "new"]);
    assert_eq!(texts(idle, TOPIC, "ann").await, ["kept", "new"]);
    assert_eq!(texts(idle, "gone", "").await, [""; 0]);
    assert_eq!(texts(idle, "quiet", "").await, ["quiet"]);
    assert_eq!(names(idle).await, ["deleted", "blocked", "kept"]);
}
