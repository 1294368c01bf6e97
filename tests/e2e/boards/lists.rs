//! A board's list is a disposable index.

use futures_util::future::join_all;

use super::{workers::Crew, *};

const BUILDS: &str = "upthread_board_builds_total";

async fn site_with_members(count: u32) -> Site {
    let site = Site::start(SetUp::Production).await;
    site.set_boards(PLAIN).await;
    site.publish((1..=count).map(|n| win(&format!("u{n}"), "", n.into()))).await;
    site.settle_scans().await;
    site
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn after_a_flush_all_readers_share_one_build() {
    let site = site_with_members(2500).await;
    let (crew, stores) = (Crew::join(&site).await, site.stores.as_ref().unwrap());
    for flushes in 1..=2 {
        stores.command::<()>(&["FLUSHDB"]).await;
        let request =
            v1::ListEntriesRequest { around_id: "u7".into(), page_size: 1, ..list("all") };
        let readers = crew.all(&site).into_iter().cycle().take(30);
        for page in join_all(readers.map(|server| server.entries(request.clone()))).await {
            let page = page.unwrap();
            assert_eq!((members(&page), page.total_size), (vec![(2494, "u7")], 2500));
        }
        let builds = join_all(crew.all(&site).map(|server| server.metric(BUILDS))).await;
        assert_eq!(builds.iter().sum::<f64>(), f64::from(flushes));
    }

    let new = site.process("boards").await;
    assert_eq!(members(&new.entries(list("all")).await.unwrap())[0], (1, "u2500"));
    let keys = stores.command::<u32>(&["DBSIZE"]).await;
    assert_eq!(new.entries(list("all//no such channel")).await.unwrap().total_size, 0);
    assert_eq!((new.metric(BUILDS).await, stores.command(&["DBSIZE"]).await), (0.0, keys));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn without_redis_a_list_is_right_and_says_so() {
    let site = site_with_members(2).await;
    site.server.shows("all", &[("u2", 2.0), ("u1", 1.0)]).await;
    let redis = &site.stores.as_ref().unwrap().to_redis;
    redis.cut();
    site.publish([win("u1", "more", 5.0)]).await;
    site.server.shows("all", &[("u1", 6.0), ("u2", 2.0)]).await;
    let around = v1::ListEntriesRequest { around_id: "u2".into(), page_size: 1, ..list("all") };
    let page = site.server.entries(around.clone()).await.unwrap();
    assert_eq!((members(&page), &page.degraded[..]), (vec![(2, "u2")], &["index".to_owned()][..]));

    redis.mend();
    eventually("Redis is used again", async || {
        let page = site.server.entries(around.clone()).await.unwrap();
        assert_eq!(members(&page), [(2, "u2")]);
        page.degraded.is_empty()
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_list_from_before_a_restore_is_dropped() {
    let mut site = site_with_members(1).await;
    site.server.kill().await;
    site.stores.as_ref().unwrap().copy_database("", "_backup").await;
    site.restart().await;
    site.publish([win("lost", "", 9.0)]).await;
    site.server.shows("all", &[("lost", 9.0), ("u1", 1.0)]).await;

    site.server.kill().await;
    site.stores.as_ref().unwrap().copy_database("_backup", "").await;
    site.restart().await;
    site.publish([win("later", "", 3.0)]).await;
    site.settle().await;
    assert_eq!(site.server.board("all").await, [("later".into(), 3.0), ("u1".into(), 1.0)]);
}
