//! Sites that have a database each in one PostgreSQL, and the same database in one Redis.

use crate::harness::*;

/// More than a list's head holds, so that later pages are read from Redis.
const COMMENTS: u32 = 250;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn two_sites_share_nothing_though_all_their_ids_are_the_same() {
    let news = Site::start(SetUp::Production).await;
    let stores = news.stores.as_ref().unwrap();
    let folder = tempfile::tempdir().unwrap();
    assert!(upthread(&["init".into(), folder.path().join("formulas")]).await.succeeded);
    let shop = Site::open(folder, Some(stores.neighbour().await)).await;

    news.publish(thread(COMMENTS, |n| n)).await;
    shop.publish(thread(COMMENTS, |n| COMMENTS - n)).await;
    let rising: Vec<_> = (0..COMMENTS).map(|n| format!("c{n}")).collect();
    let falling: Vec<_> = rising.iter().rev().cloned().collect();
    assert_eq!(news.order("top").await, falling);
    assert_eq!(shop.order("top").await, rising);
    let indexes: Vec<String> = stores.command(&["KEYS", "upthread:*:{t}:top:*"]).await;
    assert_eq!(indexes.len(), 2, "{indexes:?}");

    // An event's id, a user's standing and the policy are each site's own.
    for (site, text) in [(&news, "News"), (&shop, "Shop")] {
        site.publish([post("new").by("ann").saying(text).with_id("1"), pin("new", true)]).await;
        assert_eq!(site.page(request_for("", "top")).await.comments[0].text, text);
    }
    news.publish([standing("ann", Standing::Erased)]).await;
    news.set_score("top", "-likes").await;
    eventually("the erasure and the new formula", async || news.order("top").await == rising).await;
    let page = shop.page(request_for("", "top")).await;
    assert_eq!((&*page.comments[0].author_id, page.comments[1].score), ("ann", COMMENTS.into()));

    for site in [&news, &shop] {
        assert!(site.page(request("top")).await.degraded.is_empty());
        site.verify().await;
    }
}
