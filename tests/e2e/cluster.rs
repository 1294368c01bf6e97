//! Indexes on a real Redis Cluster, while its slots move and its masters fail.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
};

use futures_util::future::join_all;

use crate::harness::{
    own_stores::{RedisCluster, database_flag},
    *,
};

const ROLES: &str = "rescore,resort,rerank,admin";

async fn process(site: &Site, cluster: &RedisCluster, roles: &str) -> Process {
    let database = database_flag(site.stores.as_ref().unwrap());
    let flags = ["serve".into(), database, format!("--roles={roles}")];
    Process::start(&[&flags[..], &cluster.flags()].concat()).await
}

async fn site_on(cluster: &RedisCluster, roles: &str) -> Site {
    let mut site = Site::start(SetUp::Production).await;
    assert!(site.server.terminate().await);
    site.server = process(&site, cluster, roles).await;
    site
}

async fn publish(writer: &Process, events: impl IntoIterator<Item = v1::Event>) {
    let request = v1::PublishRequest { events: events.into_iter().collect() };
    assert_eq!(writer.rescore().publish(request).await.unwrap().into_inner().rejections, []);
}

async fn top(reader: &Process, topic: &str) -> v1::ListCommentsResponse {
    let request = Request { topic_id: topic.into(), page_size: 200, ..request("top") };
    reader.rerank().list_comments(request).await.unwrap().into_inner()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn two_of_each_role_lose_no_vote_while_the_slot_migrates() {
    const SIZE: usize = 150;
    let cluster = RedisCluster::start(None).await;
    let site = site_on(&cluster, "resort").await;
    let pair = async |role| join_all([(); 2].map(|()| process(&site, &cluster, role))).await;
    let (writers, readers, _admins) = tokio::join!(pair("rescore"), pair("rerank"), pair("admin"));
    let sorters = [&site.server, &process(&site, &cluster, "resort").await];
    publish(&writers[0], thread(SIZE as u32, |_| 0)).await;
    top(&readers[0], TOPIC).await;
    let home = cluster.holder(TOPIC).await.unwrap();

    let acknowledged: Vec<_> = (0..SIZE).map(|_| AtomicU32::new(0)).collect();
    let counts = || acknowledged.iter().map(|n| n.load(Ordering::SeqCst)).collect::<Vec<_>>();
    let done = AtomicBool::new(false);
    let going = || !done.load(Ordering::Relaxed);
    let vote = async |seed: usize| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        while going() {
            let (comment, user) = (random.usize(..SIZE), random.u64(..).to_string());
            publish(&writers[seed % 2], [like(&format!("c{comment}"), &user)]).await;
            acknowledged[comment].fetch_add(1, Ordering::SeqCst);
        }
    };
    let read = async |reader: &Process| {
        while going() {
            let (before, page) = (counts(), top(reader, TOPIC).await.comments);
            assert_eq!((page.len(), BTreeSet::from_iter(ids(&page)).len()), (SIZE, SIZE));
            // Later votes may show in a count and not yet in its place, but no earlier one may be missing.
            let mut ceiling = u32::MAX;
            for comment in page {
                ceiling = ceiling.min(comment.likes);
                assert!(ceiling >= before[comment.comment_id[1..].parse::<usize>().unwrap()]);
            }
        }
    };
    let resort = async |sorter: &Process| {
        while going() {
            let job = v1::ResortTopicRequest { topic_id: TOPIC.into(), wait: false };
            sorter.resort().resort_topic(job).await.unwrap();
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
    };
    let migrate = async {
        for step in 0..2 {
            cluster.migrate(TOPIC, (home + step) % 3, (home + step + 1) % 3).await;
        }
        done.store(true, Ordering::Relaxed);
    };
    tokio::join!(
        join_all((0..4).map(vote)),
        join_all(readers.iter().map(read)),
        join_all(sorters.map(resort)),
        migrate
    );

    let mut expected: Vec<_> =
        (0..).zip(counts()).map(|(n, likes)| (format!("c{n}"), likes)).collect();
    expected.sort_by_key(|(_, likes)| Reverse(*likes));
    for reader in &readers {
        eventually("the cluster is used", async || top(reader, TOPIC).await.degraded.is_empty())
            .await;
        let served = top(reader, TOPIC).await.comments.into_iter();
        assert_eq!(served.map(|c| (c.comment_id, c.likes)).collect::<Vec<_>>(), expected);
    }
    assert_eq!(cluster.holder(TOPIC).await, Some((home + 2) % 3));
    site.verify().await;

    // Spoilt indexes on every master, all of which `verify` must name.
    let (topics, mut holders) = (["a", "b", "c", "d", "e", "f"], BTreeSet::new());
    for topic in topics {
        publish(&writers[1], thread(3, |n| n).map(|event| event.in_topic(topic))).await;
        top(&readers[1], topic).await;
        let holder = cluster.holder(topic).await.unwrap();
        holders.insert(holder);
        let node = &cluster.nodes[holder];
        let keys: Vec<String> = node.command(&["KEYS", &format!("*{{{topic}}}:top:*")]).await;
        let members: Vec<String> = node.command(&["ZRANGE", &keys[0], "0", "0"]).await;
        node.command::<()>(&["ZADD", &keys[0], "99", &members[0]]).await;
    }
    assert_eq!(holders.len(), 3);
    let found = site.run(&["verify", "--repair"]).await.stdout;
    assert!(topics.iter().all(|topic| found.contains(&format!("topic {topic:?}"))), "{found}");
    site.verify().await;
}

/// Makes `leader` the best comment, and waits for a page that is degraded or not.
async fn promote(site: &Site, leader: u32, degraded: bool) {
    let id = format!("c{leader}");
    site.publish([tally(&id, 1000 + leader, 0)]).await;
    eventually(&format!("degraded is {degraded}"), async || {
        let page = site.page(request("top")).await;
        assert_eq!(page.comments[0].comment_id, id);
        page.degraded.is_empty() != degraded
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn it_recovers_from_a_cluster_that_is_down_at_start_and_from_a_failover() {
    let mut cluster = RedisCluster::start(None).await;
    join_all(cluster.nodes.iter_mut().map(|node| node.kill())).await;
    let site = site_on(&cluster, ROLES).await;
    site.publish(thread(300, |n| n)).await;
    promote(&site, 0, true).await;
    join_all(cluster.nodes.iter_mut().map(|node| node.restart())).await;
    promote(&site, 1, false).await;

    let home = cluster.holder(TOPIC).await.unwrap();
    cluster.nodes[home].kill().await;
    promote(&site, 2, true).await;
    cluster.nodes[home].restart().await;
    promote(&site, 3, false).await;

    cluster.replicate(home).await;
    cluster.nodes[home].hang().await;
    promote(&site, 4, true).await;
    cluster.nodes[3].command::<()>(&["CLUSTER", "FAILOVER", "TAKEOVER"]).await;
    promote(&site, 5, false).await;
    site.verify().await;
}
