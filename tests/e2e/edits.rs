//! What an edit, an approval and a repeat may change, and what they may not.

use v1::Status::{Pending, Visible};

use crate::harness::*;

on_both!(
    an_edit_changes_only_the_text,
    a_new_text_that_is_pending_waits_for_approval_again,
    whoever_wrote_a_text_first_has_the_original,
    a_comment_in_a_deleted_topic_is_no_original,
    a_delayed_event_does_not_lift_a_ban_or_deletion_that_was_repeated,
    the_same_value_again_changes_nothing,
    a_comment_fades_from_when_it_was_first_visible,
    a_placeholder_does_not_rank_on_its_old_likes,
);

async fn public_texts(site: &Site) -> Vec<String> {
    site.walk(request_for("", "oldest")).await.into_iter().map(|entry| entry.text).collect()
}

async fn an_edit_changes_only_the_text(site: Site) {
    let posted = now() - 100;
    let post_of = |id| reply(id, "top").by("ann").saying("First").at(posted);
    let edit = |id, time| post(id).saying("Second").at(time);
    site.publish([
        post("top").by("bo").at(1),
        post_of("at one time"),
        edit("at one time", posted),
        edit("overtaken", posted),
        post_of("overtaken"),
        post_of("dated earlier"),
        edit("dated earlier", posted - 1),
        post_of("by another"),
        edit("by another", posted).by("moderator"),
        reply("undated", "top").by("ann").saying("First"),
        edit("undated", posted).by("moderator"),
        post("both undated").saying("Second"),
        reply("both undated", "top").by("ann").saying("First"),
        post("held").by("bo").pending().at(posted),
        edit("held", posted),
        edit("held", posted - 1),
    ])
    .await;
    let authors = Vec::from_iter(site.replies("top").await.into_iter().map(|one| one.author_id));
    assert_eq!((site.order("top").await, authors), (vec!["top".into()], vec!["ann".to_owned(); 6]));

    site.publish([standing("ann", Standing::Erased)]).await;
    eventually("the erasure", async || site.replies("top").await.is_empty()).await;
}

async fn a_new_text_that_is_pending_waits_for_approval_again(site: Site) {
    let text = |text| post("a").by("ann").saying(text).pending();
    site.publish([text("Checked"), status("a", Visible), text("Checked")]).await;
    assert_eq!(public_texts(&site).await, ["Checked"]);

    site.publish([text("Unchecked"), post("a").saying("Unchecked still")]).await;
    assert!(public_texts(&site).await.is_empty());
    assert!(site.page(request_for("ann", "")).await.comments[0].pending);
    site.publish([status("a", Visible)]).await;
    assert_eq!(public_texts(&site).await, ["Unchecked still"]);

    site.publish([delete("a"), text("Again")]).await;
    assert_eq!(site.page(request_for("ann", "")).await.comments, []);

    // With times, the order of arrival makes no difference, and an approval covers no later text.
    let dated = |id, text, time| post(id).by("ann").saying(text).pending().at(time);
    site.publish([
        dated("b", "Unchecked", 30),
        status("b", Visible).at(20),
        dated("b", "Checked", 10),
        dated("c", "Checked", 30),
        status("c", Visible).at(20),
        dated("c", "Checked", 10),
        dated("d", "Checked too", 10),
        status("d", Visible).at(20),
        dated("d", "Unchecked", 20),
        dated("d", "Checked too", 10),
        dated("by the console", "Old", 10),
        status("by the console", Visible),
        dated("by the console", "Unchecked", now() - 5),
        dated("dated ahead", "Old", 10),
        status("dated ahead", Visible).at(now() + 30),
        dated("dated ahead", "Unchecked", now()),
        dated("one time", "Old", 10),
        status("one time", Visible).at(20),
        dated("one time", "Unchecked", 10),
    ])
    .await;
    assert_eq!(public_texts(&site).await, ["Checked"]);
}

async fn whoever_wrote_a_text_first_has_the_original(site: Site) {
    const TEXT: &str = "Let the dough rest overnight for a better crust.";
    site.set_score("copies", "is_duplicate").await;
    site.publish([
        post("thief").saying("first").at(100),
        post("original").saying(TEXT).at(200),
        post("thief").saying(TEXT).at(300),
        post("original").saying(&TEXT.to_uppercase()).at(400),
        post("original").saying(TEXT),
        post("tied").saying("second").at(110),
        post("tied").saying(TEXT).at(110),
    ])
    .await;
    site.comes_to(request("copies"), &[("thief", 1.0), ("tied", 1.0), ("original", 0.0)]).await;
}

async fn the_same_value_again_changes_nothing(site: Site) {
    let events = [
        post("a").by("ann").saying("Hello"),
        like("a", "bo"),
        like("", "bo"),
        tally("a", 3, 1),
        status("a", Visible),
        pin("a", true),
        report("a", "bo", false),
        signal("a", "quality", 0.5),
        titled(TOPIC, "Bread"),
        user_signal("ann", "karma", 5.0),
        tie("ann", Tie::Follow, "bo"),
        award("ann", "share", |_| ()),
    ];
    let times = async || {
        site.sql(
            "SELECT CAST(version AS TEXT) FROM topics UNION ALL SELECT CAST(version AS TEXT) FROM users
             UNION ALL SELECT CAST(at AS TEXT) FROM awards ORDER BY 1",
        )
        .await
    };
    site.publish(events.clone()).await;
    site.counts_are_merged().await;
    let before = times().await;
    assert_eq!(site.try_publish(events).await.superseded, 0);
    assert_eq!((before.len(), times().await), (3, before));
}

async fn a_comment_fades_from_when_it_was_first_visible(site: Site) {
    let days_ago = |days: i64| now() - days * 24 * HOUR;
    site.set_score("youngest", "-age_hours").await;
    site.publish([
        post("held").pending().at(days_ago(9)),
        post("held by status").at(days_ago(9)),
        status("held by status", Pending).at(days_ago(9) + 1),
        post("suspended").at(days_ago(8)),
        status("suspended", Pending).at(days_ago(7)),
        post("older").at(days_ago(5)),
        status("held by status", Visible).at(days_ago(1)),
        status("held", Visible),
        status("suspended", Visible),
    ])
    .await;
    // A second approval is no second start.
    site.publish([status("held by status", Pending), status("held by status", Visible)]).await;
    for strategy in ["hot", "youngest"] {
        assert_eq!(site.order(strategy).await, ["held", "held by status", "older", "suspended"]);
    }
    assert!(site.page(request("hot")).await.comments[0].score > 0.99);

    let top = Request { topic_id: "draft".into(), ..request("hot") };
    let draft = [titled(TOPIC, "A draft"), status("", Pending), post("a")];
    site.publish(draft.map(|event| event.in_topic("draft").at(days_ago(30)))).await;
    site.publish([status("", Visible).in_topic("draft")]).await;
    assert!(site.page(top).await.comments[0].score > 0.99);
    site.verify().await;
}

async fn a_placeholder_does_not_rank_on_its_old_likes(site: Site) {
    site.publish([
        post("gone"),
        tally("gone", 500, 0),
        reply("r", "gone"),
        post("b"),
        tally("b", 2, 0),
    ])
    .await;
    for (event, order) in
        [(delete("gone"), ["b", "gone"]), (status("gone", Visible), ["gone", "b"])]
    {
        site.publish([event]).await;
        for strategy in ["best", "top", "hot", "wilson"] {
            assert_eq!(site.order(strategy).await, order, "{strategy}");
        }
    }
}

async fn a_comment_in_a_deleted_topic_is_no_original(site: Site) {
    let text = |id| post(id).saying("Let the dough rest overnight for a better crust.");
    site.set_score("copies", "is_duplicate").await;
    site.publish([text("first").in_topic("old"), text("copy")]).await;
    for (event, is_duplicate) in [(delete(""), 0.0), (status("", Visible), 1.0)] {
        site.publish([event.in_topic("old")]).await;
        site.comes_to(request("copies"), &[("copy", is_duplicate)]).await;
    }
}

async fn a_delayed_event_does_not_lift_a_ban_or_deletion_that_was_repeated(site: Site) {
    let sanctions = [standing("ann", Standing::Banned), delete("a")];
    site.publish([post("a")].into_iter().chain(sanctions.clone().map(|event| event.at(10)))).await;
    site.publish(sanctions).await;
    let delayed = [standing("ann", Standing::Active), status("a", Visible)];
    assert_eq!(site.try_publish(delayed.map(|event| event.at(20))).await.superseded, 2);
    site.publish([post("b").by("ann")]).await;
    assert!(site.order("top").await.is_empty());
}
