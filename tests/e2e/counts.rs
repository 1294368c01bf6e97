//! Exposures are queued as they arrive, and merged later.

use crate::harness::*;

on_both!(
    an_exposure_counts_once_through_kill_9,
    a_topic_whose_counts_cannot_be_merged_holds_up_no_other,
    an_export_has_the_exposures_that_were_still_queued,
    a_reader_sees_their_own_votes_however_many,
);

async fn an_exposure_counts_once_through_kill_9(mut site: Site) {
    site.set_score("s", "impressions").await;
    site.publish([post("a")]).await;
    for round in 0..3 {
        // Each round sends the last one's again, and more than one write takes.
        site.publish((0..(round + 1) * 3000).map(|n| exposure(&format!("e{n}"), &["a"]))).await;
        site.restart().await;
    }
    site.counts_are_merged().await;
    assert_eq!(site.scores(request("s")).await, [("a".into(), 9000.0)]);
}

async fn a_topic_whose_counts_cannot_be_merged_holds_up_no_other(site: Site) {
    site.set_score("s", "impressions").await;
    site.publish([post("a"), post("a").in_topic("damaged")]).await;
    site.sql("UPDATE comments SET facts = 'junk' WHERE topic_id = 'damaged'").await;
    site.publish([exposure("1", &["a"]).in_topic("damaged"), exposure("2", &["a"])]).await;
    site.comes_to(request("s"), &[("a", 1.0)]).await;
    assert_eq!(site.server.queue("counts").await.queued, 1);
}

async fn an_export_has_the_exposures_that_were_still_queued(site: Site) {
    site.publish([post("a")]).await;
    let five = |round| (0..5).map(move |n| exposure(&format!("{round} {n}"), &["a"]));
    site.publish(five(0)).await;
    let table = site.export(&["--csv"]).await;
    assert_eq!(table.lines().nth(1).unwrap().split(',').nth(14), Some("5"), "{table}");
    site.publish(five(1)).await;
    let file = site.export(&[]).await;
    assert!(file.contains(r#""impressions":10"#), "{file}");
}

/// A few come with the query for the reader, and more take one of their own.
async fn a_reader_sees_their_own_votes_however_many(site: Site) {
    let name = |n: i64| format!("1 0 {n} 评 ");
    site.publish((0..40).map(|n| post(&name(n)).at(n))).await;
    let value = |n: i64| [1, -1, 0][n as usize % 3];
    for cast in [1, 32, 33, 40] {
        site.publish((0..cast).map(|n| vote(&name(n), "ann", value(n)))).await;
        let page = site.walk(request_for("ann", "oldest")).await;
        let expected = (0..40).map(|n| if n < cast { value(n) } else { 0 });
        assert!(page.iter().map(|one| one.viewer_vote).eq(expected), "{cast}: {page:?}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn processes_that_merge_at_once_count_each_exposure_once() {
    let site = Site::start(SetUp::Production).await;
    let _others = [site.process("rescore").await, site.process("rescore").await];
    site.set_score("s", "impressions").await;
    let topic = |n| format!("t{}", n % 150);
    site.publish((0..150).map(|n| post("a").in_topic(&topic(n)))).await;
    site.publish((0..3000).map(|n| exposure(&format!("e{n}"), &["a"]).in_topic(&topic(n)))).await;
    site.counts_are_merged().await;
    for n in 0..150 {
        let scores = site.scores(Request { topic_id: topic(n), ..request("s") }).await;
        assert_eq!(scores, [("a".into(), 20.0)]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn an_exposure_and_a_view_wait_for_no_lock_on_their_topic() {
    let site = Site::start(SetUp::Production).await;
    site.set_score("s", "impressions").await;
    site.publish([post("a")]).await;
    let mut holder = site.database().await.transaction().await.unwrap();
    let lock = upthread_db::Statement::new("SELECT 1 FROM topics FOR UPDATE", []);
    assert!(holder.execute(lock).await.unwrap());
    site.publish([exposure("e", &["a"]), view("ann", "", 30.0)]).await;
    assert_eq!(site.scores(request("s")).await, [("a".into(), 0.0)]);
    drop(holder);
    site.comes_to(request("s"), &[("a", 1.0)]).await;
}
