//! A purge removes for good, and from everywhere.

use super::*;

on_both!(
    a_purged_comment_loses_its_text_and_author_and_keeps_its_replies,
    a_purged_topic_leaves_only_its_id,
    a_purge_reaches_boards_that_are_turned_off,
    deleted_days_purges_only_what_has_been_deleted_that_long,
);

const TEXT: &str = "A secret that is long enough to have duplicates elsewhere";

async fn forgets(site: &Site, text: &str) {
    eventually(&format!("{text:?} is gone"), async || !site.stored().await.contains(text)).await;
}

/// The tables that have a row for which the condition holds.
async fn tables_with(site: &Site, tables: &[&str], condition: &str) -> Vec<String> {
    let parts =
        tables.iter().map(|table| format!("SELECT '{table}' FROM {table} WHERE {condition}"));
    site.sql(&Vec::from_iter(parts).join(" UNION ")).await
}

async fn a_purged_comment_loses_its_text_and_author_and_keeps_its_replies(site: Site) {
    let history = [
        post("a").by("author").saying(TEXT).at(10),
        post("a").by("author").saying(&format!("{TEXT}!")).at(20),
        like("a", "author").at(21),
        like("a", "bo").at(22),
        reply("b", "a").by("bo").saying("An answer to it").at(30),
        post("later").by("author").saying("A secret that overtakes its purge").at(40),
    ];
    site.publish(history[..5].to_vec()).await;
    site.comes_to_rest().await;
    assert_eq!(site.tree(TOPIC, "", "top").await[0].author_id, "author");

    // Its time is no matter, and nor is the order.
    site.publish([purge("a").at(1), purge("later")]).await;
    site.publish(history.into_iter().chain([
        post("a").by("author").saying("A secret from before").at(5),
        post("a").by("author").saying("A secret with no time"),
        status("a", v1::Status::Visible),
        purge("a"),
    ]))
    .await;
    let tree = site.tree(TOPIC, "author", "top").await;
    assert_eq!(ids(&tree), ["a", "b"]);
    assert!(tree[0].placeholder && tree[0].author_id.is_empty() && tree[0].text.is_empty());
    site.comes_to_rest().await;
    forgets(&site, "A secret").await;
    assert_eq!(tables_with(&site, &["comments"], "author_id = 'author'").await, [""; 0]);
    let written =
        "receiver = 'author' OR (actor = 'author' AND (action = 'comment' OR footing = 3))";
    assert_eq!(tables_with(&site, &["deeds"], written).await, [""; 0]);
    assert_eq!(site.standings("all-time", "").await, [("bo".into(), 3.0)]);
    assert!(!site.export(&[]).await.contains("VOTE_CLASS_OWN"));
    site.verify().await;
}

async fn a_purged_topic_leaves_only_its_id(site: Site) {
    let experiment = "default = 'best'\n[[experiments]]\nkey = 'x'\nkind = 'interleaving'\narms = [{ strategy = 'top' }, { strategy = 'newest' }]";
    site.edit("traffic.toml", experiment).await;
    let history = || {
        [
            titled(TOPIC, "A secret title"),
            topic_author("ann"),
            post("a").by("ann").saying(TEXT).at(10),
            reply("b", "a").by("bo").saying("A secret reply"),
            like("a", "bo"),
            like("", "bo"),
            report("a", "cy", false),
            award("cy", "code_review", |_| ()),
            view("bo", "s", 30.0),
        ]
    };
    site.publish(history()).await;
    let page = site.page(request_for("cy", "")).await;
    site.publish([seen("cy", &page), post("copy").by("dee").saying(TEXT).at(20).in_topic("other")])
        .await;
    site.comes_to_rest().await;
    let tables = [
        "comments",
        "texts",
        "text_sketches",
        "text_bands",
        "votes",
        "reports",
        "seen",
        "awards",
        "picks",
        "views",
        "activity",
        "deeds",
        "changes",
    ];
    assert_eq!(tables_with(&site, &tables, "topic_id = 't'").await.len(), tables.len());
    assert_eq!(site.standings("trending", "").await.len(), 1);
    assert_eq!(site.standings("all-time", "").await.len(), 3);

    site.publish([like("b", "cy"), purge("").at(1), like("b", "dee")]).await;
    for _ in 0..2 {
        assert_eq!(site.tree(TOPIC, "ann", "top").await, []);
        site.comes_to_rest().await;
        assert_eq!(tables_with(&site, &tables, "topic_id = 't'").await, [""; 0]);
        assert_eq!(tables_with(&site, &["entries"], "member = 't' AND board <> ''").await, [""; 0]);
        assert_eq!(site.standings("trending", "").await, []);
        // The copy is an original now, and earns its points.
        assert_eq!(site.standings("all-time", "").await, [("dee".into(), 3.0)]);
        site.publish(
            history().into_iter().chain([seen("cy", &page), status("", v1::Status::Visible)]),
        )
        .await;
    }
    for text in ["A secret title", "A secret reply"] {
        forgets(&site, text).await;
    }
    if let Some(stores) = &site.stores {
        assert_eq!(stores.command::<Vec<String>>(&["KEYS", "*{t}*"]).await, [""; 0]);
    }
    let export = lines(&site.export(&["--topic", TOPIC]).await);
    assert_eq!(export[1..], [json!({"topicId": "t", "purge": {}}), json!({"end": {}})]);
}

async fn a_purge_reaches_boards_that_are_turned_off(site: Site) {
    let events =
        [post("a").by("ann").saying("Some words"), like("a", "bo"), reply("b", "a").by("bo")];
    site.publish(events.clone().into_iter().chain(events.map(|event| event.in_topic("other"))))
        .await;
    site.comes_to_rest().await;
    site.edit("boards.toml", "").await;
    site.publish([purge("a"), purge("").in_topic("other")]).await;
    let named = "'ann' IN (actor, receiver) OR topic_id = 'other'";
    eventually("no action", async || tables_with(&site, &["deeds"], named).await.is_empty()).await;
}

async fn deleted_days_purges_only_what_has_been_deleted_that_long(site: Site) {
    let days_ago = |days: i64| now() - days * 24 * HOUR;
    let ids = ["old", "recent", "restored", "kept"];
    site.publish(ids.map(|id| post(id).saying(&format!("The {id} text")).at(1))).await;
    site.publish([
        delete("old").at(days_ago(31)),
        delete("recent").at(days_ago(29)),
        delete("restored").at(days_ago(40)),
        status("restored", v1::Status::Visible).at(days_ago(35)),
        post("a").saying("The hidden text").in_topic("hidden"),
        delete("").at(days_ago(31)).in_topic("hidden"),
    ])
    .await;
    // Off by default: this process has run the same chores as the next.
    let _plain = site.process("rescore").await;
    site.comes_to_rest().await;
    assert_eq!(site.sql("SELECT comment_id FROM texts").await.len(), 5);

    let _purging = site.process_with(&["--roles=rescore", "--deleted-days=30"]).await;
    forgets(&site, "The old text").await;
    forgets(&site, "The hidden text").await;
    assert_eq!(
        site.sql("SELECT comment_id FROM texts ORDER BY 1").await,
        ["kept", "recent", "restored"]
    );
    let mut decisions = lines(&site.export(&["--decisions"]).await);
    decisions.retain(|event| event.get("purge").is_some());
    assert_eq!(decisions.len(), 2);
}
