//! Background work, and inputs that could make it hold up everyone.

use futures_util::future::join_all;
use sqlx::Connection;

use crate::harness::*;

on_both!(
    a_signal_that_no_formula_reads_touches_no_comment,
    a_ban_does_not_wait_for_other_jobs,
    a_job_that_fails_backs_off_and_shows_in_health,
);

async fn a_signal_that_no_formula_reads_touches_no_comment(site: Site) {
    let version = async || site.sql("SELECT CAST(version AS TEXT) FROM topics").await;
    site.set_score("s", "author.trust").await;
    site.publish([post("a").by("ann")]).await;
    let before = version().await;
    site.publish([user_signal("ann", "karma", 5.0)]).await;
    assert!(site.sql("SELECT task FROM jobs").await.is_empty());
    assert_eq!(version().await, before);

    site.set_score("s", "author.karma").await;
    site.comes_to(request("s"), &[("a", 5.0)]).await;
    // The index of a formula that is rolled back to has kept up meanwhile.
    site.set_score("s", "likes").await;
    site.publish([user_signal("ann", "karma", 7.0)]).await;
    site.set_score("s", "author.karma").await;
    site.comes_to(request("s"), &[("a", 7.0)]).await;
    site.verify().await;
}

async fn a_ban_does_not_wait_for_other_jobs(site: Site) {
    site.set_score("s", "author.karma").await;
    site.publish([post("a").by("ann")]).await;
    site.publish((0..10_000).map(|n| user_signal(&format!("u{n}"), "karma", 1.0))).await;
    site.publish([standing("ann", Standing::Banned)]).await;
    site.comes_to(request("top"), &[]).await;
    assert!(site.server.queue("fan_out").await.queued > 0);
}

async fn a_job_that_fails_backs_off_and_shows_in_health(site: Site) {
    site.sql(
        "INSERT INTO jobs (lane, task, job, available_at, queued_at) VALUES (4, 'nonsense', 1, 0, 0)",
    )
    .await;
    site.publish([post("a").by("ann"), standing("ann", Standing::Banned)]).await;
    site.comes_to(request("top"), &[]).await;

    let waits = "SELECT CAST(wait / 1000000000 AS TEXT) FROM jobs WHERE lease = 0 AND failures > 0";
    eventually("a longer wait", async || site.sql(waits).await == ["4"]).await;
    let queue = site.server.queue("standing").await;
    assert!(queue.failing == 1 && queue.lag_seconds > 1e9, "{queue:?}");
    assert_eq!(site.server.metric(r#"upthread_jobs{lane="standing",state="failing"}"#).await, 1.0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn writes_go_on_when_a_user_is_erased_during_a_backup() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish([post("a").by("ann").saying("a secret")]).await;
    let mut backup = site.sqlite().await;
    sqlx::raw_sql("BEGIN; SELECT * FROM texts").execute(&mut backup).await.unwrap();

    site.publish([standing("ann", Standing::Erased)]).await;
    eventually("a try at the log", async || site.server.queue("standing").await.failing == 1).await;
    site.publish([post("b")]).await;
    assert_eq!(site.order("top").await, ["b"]);

    backup.close().await.unwrap();
    eventually("an empty log", async || !site.stored().await.contains("a secret")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn the_largest_calls_of_exposures_take_little_memory() {
    for set_up in [SetUp::Embedded, SetUp::Production] {
        let site = Site::start(set_up).await;
        let ids: Vec<_> = (0..200).map(|n| format!("c{n}")).collect();
        let ids: Vec<_> = ids.iter().map(String::as_str).collect();
        let call = |call| {
            let name = move |n| format!("{call}-{n}");
            site.publish((0..625).map(name).map(|name| exposure(&name, &ids).in_topic(&name)))
        };
        let before = site.server.peak_megabytes();
        join_all((0..2).map(call)).await;
        // A debug build takes longer over these than `eventually` waits.
        while site.server.queue("counts").await.queued > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        assert_eq!(site.sql("SELECT CAST(count(*) AS TEXT) FROM comments").await, ["250000"]);
        let grown = site.server.peak_megabytes() - before;
        assert!(grown < 250, "{grown} MB");
    }
}
