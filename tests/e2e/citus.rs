//! What is particular to Citus. The tests that run on both set-ups also run on it.

use std::cell::Cell;

use sqlx::AssertSqlSafe;
use upthread_domain::{FactKey, UserId};
use upthread_jobs::Task;
use upthread_store::Store;

use crate::harness::*;

fn topic(n: usize) -> String {
    format!("topic {n}")
}

/// Tries again until the call is answered, as a site does.
async fn publish(site: &Site, event: v1::Event) {
    let request = v1::PublishRequest { events: vec![event] };
    eventually("a write", async || site.server.rescore().publish(request.clone()).await.is_ok())
        .await;
}

async fn likes(site: &Site, n: usize) -> u32 {
    let (request, mut likes) = (Request { topic_id: topic(n), ..request_for("ann", "top") }, 0);
    eventually("a page", async || {
        let page = site.server.rerank().list_comments(request.clone()).await;
        page.map(|page| likes = page.get_ref().comments[0].likes).is_ok()
    })
    .await;
    likes
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn a_site_is_distributed_and_then_rebalanced_under_load() {
    const TOPICS: usize = 12;
    let site = Site::on(Some(Stores::on_citus(Some(2)).await)).await;
    let stores = site.stores.as_ref().unwrap();
    let (host, port) = stores.citus.as_ref().unwrap().nodes.get(3).expect("a third worker");
    site.publish((0..TOPICS).map(|n| post("a").saying("Hello").in_topic(&topic(n)))).await;

    let (sent, is_done) = (Cell::new(0), Cell::new(false));
    let load = async {
        while !is_done.get() || sent.get() % TOPICS != 0 {
            let (round, n) = (sent.get() / TOPICS, sent.get() % TOPICS);
            let mut event = like("a", &format!("reader {round}")).in_topic(&topic(n));
            event.id = format!("like {}", sent.get());
            publish(&site, event).await;
            assert_eq!(likes(&site, n).await as usize, round + 1);
            sent.set(sent.get() + 1);
        }
    };
    let goes_on = async || {
        let before = sent.get();
        eventually("more likes", async || sent.get() > before + TOPICS).await;
    };
    let workers =
        "SELECT DISTINCT nodeport::text FROM citus_shards WHERE table_name = 'comments'::regclass";
    let changes = async {
        goes_on().await;
        let spread =
            upthread(&["migrate", "--distribute", "--database-url", &stores.database_url()]).await;
        assert!(spread.succeeded, "{}", spread.stderr);
        goes_on().await;
        assert_eq!(site.sql(workers).await.len(), 2);
        stores.execute(&format!("SELECT citus_add_node('{host}', {port})")).await;
        stores
            .execute("SELECT rebalance_table_shards(rebalance_strategy => 'by_shard_count')")
            .await;
        goes_on().await;
        is_done.set(true);
    };
    tokio::join!(load, changes);

    assert_eq!(site.sql(workers).await.len(), 3);
    for n in 0..TOPICS {
        assert_eq!(likes(&site, n).await as usize, sent.get() / TOPICS);
    }
    eventually("the boards catch up", async || site.server.queue("boards").await.queued == 0).await;
    let counted = site.sql("SELECT count(*)::text FROM deeds WHERE action = 'like'").await;
    assert_eq!(counted, [sent.get().to_string()]);
    site.verify().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn distributing_outlasts_a_deadlock_with_a_write() {
    let site = Site::on(Some(Stores::on_citus(Some(2)).await)).await;
    let stores = site.stores.as_ref().unwrap();
    let mut writer = stores.connect().await;
    // With its own check put off, the writer is never the one that is cancelled.
    let begin = "BEGIN; SET LOCAL deadlock_timeout = '1min'; LOCK votes IN ROW EXCLUSIVE MODE";
    sqlx::raw_sql(begin).execute(&mut writer).await.unwrap();
    let write = async {
        let waiting = "SELECT mode FROM pg_locks WHERE relation = 'votes'::regclass AND NOT granted
            AND mode LIKE '%ExclusiveLock' AND mode <> 'RowExclusiveLock'";
        eventually("it waits for the write", async || !site.sql(waiting).await.is_empty()).await;
        let end = "LOCK topics IN ROW EXCLUSIVE MODE; COMMIT";
        sqlx::raw_sql(end).execute(&mut writer).await.unwrap();
    };
    let command = ["migrate", "--distribute", "--database-url", &stores.database_url()];
    let (spread, ()) = tokio::join!(upthread(&command), write);
    assert!(spread.succeeded, "{}", spread.stderr);
    assert!(!site.sql("SELECT shard_name FROM citus_shards").await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn a_write_to_one_worker_commits_in_two_phases_with_the_log() {
    let site = Site::start(SetUp::Citus).await;
    let prepared = "SELECT gid FROM pg_dist_transaction";
    let before = site.sql(prepared).await;
    site.publish([post("a")]).await;
    assert!(site.sql(prepared).await.iter().any(|gid| !before.contains(gid)));
}

/// Leaves an erasure as a worker's crash would: committed on the coordinator, and prepared on the worker.
async fn half_erase(site: &Site, user: &str) {
    let stores = site.stores.as_ref().unwrap();
    let place = format!(
        "SELECT nodename, nodeport, shard_name FROM citus_shards
         WHERE shardid = get_shard_id_for_distribution_column('users', '{user}')"
    );
    let (host, port, shard): (String, i32, String) =
        sqlx::query_as(AssertSqlSafe(place)).fetch_one(&mut stores.connect().await).await.unwrap();
    let (gid, erased) = ("citus_0_1_999999999_0", Standing::Erased as i32);
    let mut worker = Citus::connect(&(host, port), &stores.citus.as_ref().unwrap().name).await;
    let prepare = format!(
        "BEGIN; SET citus.enable_manual_changes_to_shards = on;
         UPDATE {shard} SET standing = {erased}, standing_at = 1, version = version + 1;
         PREPARE TRANSACTION '{gid}'"
    );
    sqlx::raw_sql(AssertSqlSafe(prepare)).execute(&mut worker).await.unwrap();
    let record = format!(
        "INSERT INTO pg_dist_transaction SELECT groupid, '{gid}' FROM pg_dist_node WHERE nodeport = {port}"
    );
    stores.execute(&record).await;

    let user = UserId::new(user).unwrap();
    let mut transaction = Store::new(site.database().await).begin().await.unwrap();
    transaction.log_changes(&[FactKey::Standing(user.clone())], &[]).await.unwrap();
    transaction.commit().await.unwrap();
    site.jobs().await.request(Task::Standing(user)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn a_commit_that_a_crash_left_half_done_holds_up_its_job_and_the_feed() {
    let site = Site::start(SetUp::Citus).await;
    site.publish([
        post("a").by("ann").saying("Hello"),
        user("ann", |ann| ann.name = Some("Ann".into())),
    ])
    .await;
    let feed = async |cursor: &str| {
        let request = serde_json::json!({"cursor": cursor}).to_string();
        site.server.json("ExportService/ListChanges", &request).await
    };
    let cursor = feed("").await.1["cursor"].as_str().unwrap().to_owned();

    // Citus's own recovery would end the state at any moment.
    let mut recovery = site.stores.as_ref().unwrap().connect().await;
    let hold = "BEGIN; SELECT recover_prepared_transactions()";
    sqlx::raw_sql(hold).execute(&mut recovery).await.unwrap();
    half_erase(&site, "ann").await;
    let (status, refusal) = feed(&cursor).await;
    assert!(status == 503 && refusal.to_string().contains("recover_2pc_interval"), "{refusal}");
    let has_failed = async || site.server.queue("standing").await.failing == 1;
    eventually("the job is put off", has_failed).await;

    let recover = "COMMIT; SELECT recover_prepared_transactions()";
    sqlx::raw_sql(recover).execute(&mut recovery).await.unwrap();
    let (_, page) = feed(&cursor).await;
    assert!(page.to_string().contains("STANDING_ERASED"), "{page}");
    let is_gone = async || {
        site.sql("SELECT comment_id FROM comments WHERE author_id = 'ann'").await.is_empty()
    };
    eventually("the erasure is carried out", is_gone).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Citus; set UPTHREAD_TEST_CITUS_URL"]
async fn a_vote_and_a_page_need_only_the_shards_of_their_topic_user_and_id() {
    let site = Site::start(SetUp::Citus).await;
    site.publish(thread(3, |n| n).chain([tie("ann", Tie::Follow, "bob")])).await;
    let stores = site.stores.as_ref().unwrap();
    let others = format!(
        "SELECT nodename, nodeport, shard_name FROM citus_shards
         WHERE citus_table_type = 'distributed' AND shardid <> ALL (ARRAY(
           SELECT get_shard_id_for_distribution_column(logicalrelid, key)
           FROM pg_dist_partition, (VALUES ('topic_id', '{TOPIC}'), ('user_id', 'ann'), ('event_id', 'id'))
             AS keys (name, key)
           WHERE partmethod = 'h' AND column_to_column_name(logicalrelid, partkey) = name))"
    );
    let others: Vec<(String, i32, String)> =
        sqlx::query_as(AssertSqlSafe(others)).fetch_all(&mut stores.connect().await).await.unwrap();
    assert!(!others.is_empty());

    let (citus, mut locks) = (stores.citus.as_ref().unwrap(), Vec::new());
    for node in &citus.nodes {
        let mut connection = Citus::connect(node, &citus.name).await;
        let own = others.iter().filter(|(host, port, _)| (host, port) == (&node.0, &node.1));
        let lock = String::from_iter(own.map(|(.., shard)| format!("LOCK TABLE {shard};")));
        sqlx::raw_sql(AssertSqlSafe(format!(
            "BEGIN; SET citus.enable_manual_changes_to_shards = on; {lock}"
        )))
        .execute(&mut connection)
        .await
        .unwrap();
        locks.push(connection);
    }
    site.publish([v1::Event { id: "id".into(), ..like("c2", "ann") }]).await;
    let page = site.page(request_for("ann", "top")).await;
    assert_eq!((page.comments[0].likes, page.comments[0].viewer_vote), (3, 1));
}
