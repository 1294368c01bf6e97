//! The factors of who replied and when, and the strategy `active`.

use crate::harness::*;

on_both!(
    repliers_are_distinct_people_other_than_the_author,
    the_last_reply_is_the_latest_that_is_visible,
    the_topics_authors_reply_is_a_factor,
    active_lists_the_conversations_that_are_going_on,
);

async fn repliers_are_distinct_people_other_than_the_author(site: Site) {
    site.set_score("s", "repliers").await;
    site.publish([post("a").by("ann"), post("b").by("bo"), reply("own", "a").by("ann")]).await;
    site.publish([reply("1", "b").by("cy"), reply("2", "b").by("cy"), reply("3", "1").by("dee")])
        .await;
    site.comes_to(request("s"), &[("b", 2.0), ("a", 0.0)]).await;
    site.comes_to(Request { parent_id: "b".into(), ..request("s") }, &[("1", 1.0), ("2", 0.0)])
        .await;

    // The count of replies stays the same, and the people don't.
    site.publish([delete("2"), reply("4", "b").by("eli")]).await;
    site.comes_to(request("s"), &[("b", 3.0), ("a", 0.0)]).await;
    site.publish([standing("dee", Standing::Banned)]).await;
    site.comes_to(request("s"), &[("b", 2.0), ("a", 0.0)]).await;
    site.verify().await;
}

async fn the_last_reply_is_the_latest_that_is_visible(site: Site) {
    site.set_score("s", "last_reply").await;
    site.publish([
        post("a").at(1),
        post("b").at(2),
        reply("1", "a").at(100),
        reply("2", "1").at(200),
    ])
    .await;
    site.publish([reply("held", "b").pending().at(300)]).await;
    site.comes_to(request("s"), &[("a", 200.0), ("b", 0.0)]).await;
    site.publish([delete("2"), status("held", v1::Status::Visible)]).await;
    site.comes_to(request("s"), &[("b", 300.0), ("a", 100.0)]).await;
}

async fn the_topics_authors_reply_is_a_factor(site: Site) {
    site.set_score("s", "replied_by_topic_author").await;
    site.publish([post("a"), post("b"), reply("1", "b").by("bo"), reply("2", "1").by("op")]).await;
    site.comes_to(request("s"), &[("a", 0.0), ("b", 0.0)]).await;
    site.publish([topic_author("op")]).await;
    site.comes_to(request("s"), &[("b", 1.0), ("a", 0.0)]).await;
}

async fn active_lists_the_conversations_that_are_going_on(site: Site) {
    let ago = |hours| now() - hours * HOUR;
    site.publish([
        post("revived").by("ann").at(ago(100)),
        reply("1", "revived").by("bo").at(ago(1)),
        post("bumped").by("cy").at(ago(90)),
        reply("2", "bumped").by("cy"),
        post("quiet").by("dee").at(ago(5)),
    ])
    .await;
    assert_eq!(site.order("active").await, ["revived", "quiet", "bumped"]);
}
