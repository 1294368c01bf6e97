//! Counts, filters and searches.

use serde_json::{Value, json};

use crate::harness::*;

on_both!(
    a_queue_is_counted_and_narrowed_and_loses_a_banned_author_at_once,
    the_likeliest_removals_come_first_whenever_they_were_posted,
    whoever_has_done_anything_is_found_in_any_case
);

async fn listed(site: &Site, mut request: Value) -> Vec<String> {
    request["pageSize"] = 2.into();
    let first = site.call("AdminService/FindComments", request.clone()).await;
    let all = site.all("AdminService/FindComments", request, "comments").await;
    assert_eq!(first["totalSize"].as_u64().unwrap_or(0), all.len() as u64);
    all.iter().map(|one| one["commentId"].as_str().unwrap().to_owned()).collect()
}

async fn a_queue_is_counted_and_narrowed_and_loses_a_banned_author_at_once(site: Site) {
    site.publish([
        post("a").by("ann").saying("Ｆree pills").pending().at(10),
        post("b").by("bo").saying("free speech").pending().at(20).in_topic("u"),
        post("c").by("ann").saying("Hello").pending().at(30),
        post("d").saying("FREE!").pending().at(40),
        report("c", "x", false),
        post("e"),
        post("f"),
        delete("f"),
        delete("e"),
    ])
    .await;
    let pending = async |field: &str, value: &str| {
        listed(&site, json!({"filter": "FILTER_PENDING", field: value})).await
    };
    assert_eq!(pending("query", "free").await, ["a", "b", "d"]);
    assert_eq!(pending("userId", "ann").await, ["a", "c"]);
    assert_eq!(pending("topicId", "u").await, ["b"]);
    assert_eq!(listed(&site, json!({"filter": "FILTER_DELETED"})).await, ["e", "f"]);

    site.publish([standing("ann", Standing::Banned)]).await;
    assert_eq!(pending("query", "").await, ["b", "d"]);
    assert_eq!(listed(&site, json!({"filter": "FILTER_REPORTED"})).await, [""; 0]);
    site.publish([standing("ann", Standing::Active)]).await;
    eventually("their return", async || {
        let request = json!({"filter": "FILTER_PENDING"});
        site.call("AdminService/FindComments", request).await["totalSize"] == 4
    })
    .await;
}

async fn the_likeliest_removals_come_first_whenever_they_were_posted(site: Site) {
    let by_risk = json!({"filter": "FILTER_PENDING", "byRisk": true});
    let (_, untrained) = site.server.json("AdminService/FindComments", &by_risk.to_string()).await;
    assert_eq!(untrained["code"], "failed_precondition");

    let waiting = |id, text| post(id).saying(text).pending();
    site.publish([waiting("fine", "a lovely view"), waiting("old", "cheap pills")]).await;
    let rows = (0..150).map(|n| format!("cheap pills {n},true\na lovely view {n},false\n"));
    let examples = site.path("examples.csv");
    std::fs::write(&examples, format!("text,label\n{}", String::from_iter(rows))).unwrap();
    let examples = format!("--examples={}", examples.display());
    let printed = site.run(&["learn", &examples, "--only-examples", "--save"]).await;
    assert!(printed.succeeded, "{}", printed.stderr);
    site.publish([waiting("mixed", "a lovely view of cheap pills")]).await;
    assert_eq!(listed(&site, by_risk).await, ["old", "mixed", "fine"]);
}

async fn whoever_has_done_anything_is_found_in_any_case(site: Site) {
    site.publish([
        post("c").by("Émile-1").in_topic("News/Today"),
        like("c", "ÉMILE-2"),
        report("c", "émile", false),
        like("c", "Emma"),
        user("u9", |user| user.name = Some("Saint-Émile".into())),
    ])
    .await;
    let users =
        site.call("AdminService/FindUsers", json!({"query": "émile"})).await["users"].take();
    let users = users.as_array().unwrap();
    let ids = Vec::from_iter(users.iter().map(|user| user["userId"].as_str().unwrap()));
    assert_eq!(ids, ["émile", "u9", "ÉMILE-2", "Émile-1"]);
    let counts = [&users[0]["reportCount"], &users[2]["voteCount"], &users[3]["commentCount"]];
    assert_eq!(counts, [1, 1, 1]);
    let topics = site.call("AdminService/FindTopics", json!({"query": "news/t"})).await;
    assert_eq!(topics["topics"][0]["topicId"], "News/Today");
}
