//! Promise 7: small things cost no more in a large topic. These count the rows that SQL returns.

use crate::harness::*;

on_both!(
    a_reply_that_comes_before_its_parent_rebuilds_no_index,
    a_blocked_flooders_comments_are_not_loaded,
    a_permalink_and_a_resent_reply_load_no_whole_chain,
    a_fresh_page_loads_only_the_latest_pins,
);

const SIZE: i64 = 4000;

/// Well under the topic's size, with room for what the background work reads meanwhile.
const FEW: f64 = 1500.0;

/// Without boards, whose work would be counted too.
async fn load(site: &Site, events: impl IntoIterator<Item = v1::Event>) {
    site.edit("boards.toml", "").await;
    site.publish(events).await;
}

async fn rows_read<T>(site: &Site, work: impl Future<Output = T>) -> (f64, T) {
    let read = || site.server.metric("upthread_sql_rows_read_total");
    let (before, answer) = (read().await, work.await);
    (read().await - before, answer)
}

fn numbered(n: i64) -> String {
    format!("c{n}")
}

async fn a_reply_that_comes_before_its_parent_rebuilds_no_index(site: Site) {
    load(&site, (0..SIZE).map(|n| post(&numbered(n)).at(100 + n))).await;
    site.page(request("oldest")).await;
    for (late, parent, first) in [("a", "", "a"), ("b", "c7", "a")] {
        site.publish([reply(&format!("to {late}"), late).at(50)]).await;
        assert!(ids(&site.page(request("oldest")).await.comments).contains(&late));
        let arrives = async {
            site.publish([reply(late, parent).by("ann").at(10)]).await;
            site.page(request("oldest")).await
        };
        let (rows, page) = rows_read(&site, arrives).await;
        assert_eq!(ids(&page.comments)[..2], [first, "c0"]);
        assert!(rows < FEW && page.total_size == SIZE as i32 + 1, "{rows} rows for {late}");
    }
    site.verify().await;
}

async fn a_blocked_flooders_comments_are_not_loaded(site: Site) {
    let flood = (0..SIZE).map(|n| post(&numbered(n)).by("flooder").at(n));
    let others = [
        reply("answer", "c3000").by("bo").at(SIZE),
        post("last").by("bo").at(SIZE),
        tie("ann", Tie::Block, "flooder"),
    ];
    load(&site, flood.chain(others)).await;
    let page = || site.page(request_for("ann", "oldest"));
    // The first builds the index in the process, which all such readers share.
    page().await;
    let (rows, page) = rows_read(&site, page()).await;
    assert_eq!(ids(&page.comments), ["c3000", "last"]);
    assert!(rows < FEW && page.next_page_token.is_empty(), "{rows} rows");

    site.publish((0..30).map(|n| post(&format!("d{n}")).by("bo").at(100 * n))).await;
    let walked = site.walk(Request { page_size: 7, ..request_for("ann", "oldest") }).await;
    let expected = (0..30).map(|n| format!("d{n}")).chain(["c3000".into(), "last".into()]);
    assert_eq!(ids(&walked), Vec::from_iter(expected));
}

async fn a_permalink_and_a_resent_reply_load_no_whole_chain(site: Site) {
    let link = |n: i64| reply(&numbered(n), &numbered(n - 1)).by("ann").at(n);
    load(&site, [post("c0").at(0)].into_iter().chain((1..SIZE).map(link))).await;
    let focus = numbered(SIZE - 1);
    for (parent, entry) in [("", "c0"), ("c5", "c6")] {
        let permalink = Request {
            parent_id: parent.into(),
            focus_comment_id: focus.clone(),
            ..request("oldest")
        };
        let (rows, page) = rows_read(&site, site.page(permalink)).await;
        let path = std::iter::successors(page.comments.first(), |one| one.replies.first());
        let path = Vec::from_iter(path.map(|one| &*one.comment_id));
        assert_eq!((path.len(), path[0], path[47]), (48, entry, &*focus));
        assert!(rows < FEW, "{rows} rows under {parent:?}");
    }
    let (rows, _) = rows_read(&site, site.explain(&focus, "", "oldest")).await;
    assert!(rows < FEW, "{rows} rows for an explanation");
    let resent = [link(SIZE - 1), link(SIZE / 2).at(1), link(SIZE / 3).saying("An edit").at(SIZE)];
    let (rows, ()) = rows_read(&site, site.publish(resent)).await;
    assert!(rows < FEW, "{rows} rows for replies that were sent again");
}

async fn a_fresh_page_loads_only_the_latest_pins(site: Site) {
    load(&site, (0..SIZE).flat_map(|n| [post(&numbered(n)).at(n), pin(&numbered(n), true).at(n)]))
        .await;
    site.page(request("newest")).await;
    let (rows, page) = rows_read(&site, site.page(request("newest"))).await;
    assert!(rows < FEW && page.comments[0].comment_id == numbered(SIZE - 1), "{rows} rows");
    // Under `oldest`, the earliest pins are also the best by score.
    for strategy in ["newest", "oldest"] {
        assert_eq!(site.order(strategy).await, Vec::from_iter((0..SIZE).rev().map(numbered)));
    }
}
