//! A decision covers what its moderator saw, can be undone, and is audited.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

on_both!(
    of_rival_decisions_one_is_done_and_a_retry_is_the_same_one,
    a_decision_covers_only_what_was_seen,
    a_restoration_returns_a_comment_to_what_it_was,
    what_an_author_did_before_a_decision_counts_though_it_comes_after,
    every_decision_is_undone_by_its_undo,
    the_audit_log_forgets_the_erased_and_the_purged,
    a_malformed_call_names_its_field
);

async fn find(site: &Site, id: &str) -> Value {
    let request = json!({"filter": "FILTER_ONE", "topicId": TOPIC, "commentId": id});
    site.call("AdminService/FindComments", request).await["comments"][0].take()
}

fn decision(action: &str, seen: &Value) -> Value {
    json!({
        "action": format!("MODERATION_ACTION_{}", action.trim_start_matches("MODERATION_ACTION_")),
        "topicId": seen["topicId"], "commentId": seen["commentId"], "userId": seen["userId"],
        "seenState": seen["state"],
    })
}

async fn send(site: &Site, decision: Value) -> Value {
    let request = json!({"decisions": [decision], "reason": "Says ann's name"});
    site.call("ModerationService/Decide", request).await["results"][0].take()
}

async fn outcome(site: &Site, action: &str, seen: &Value) -> String {
    let result = send(site, decision(action, seen)).await;
    result["outcome"].as_str().unwrap().trim_start_matches("OUTCOME_").to_owned()
}

async fn audit(site: &Site) -> Vec<Value> {
    site.all("ModerationService/ListDecisions", json!({"pageSize": 2}), "decisions").await
}

async fn of_rival_decisions_one_is_done_and_a_retry_is_the_same_one(site: Site) {
    site.publish([post("c").by("ann").pending(), post("d").pending()]).await;
    let seen = find(&site, "c").await;
    let mut outcomes =
        join_all(["APPROVE", "DELETE"].repeat(4).into_iter().map(|one| outcome(&site, one, &seen)))
            .await;
    outcomes.sort();
    assert_eq!(outcomes, [&["CHANGED"; 7][..], &["DONE"]].concat());

    let mut retried = decision("DELETE", &find(&site, "d").await);
    retried["id"] = "once".into();
    for result in join_all([0; 3].map(|_| send(&site, retried.clone()))).await {
        assert_eq!(result["outcome"], "OUTCOME_DONE");
    }
    retried["action"] = "MODERATION_ACTION_APPROVE".into();
    assert_eq!(send(&site, retried).await["outcome"], "OUTCOME_NOT_POSSIBLE");
    assert_eq!(audit(&site).await.len(), 2);

    let ann = site.call("AdminService/FindUsers", json!({"query": "ann"})).await["users"][0].take();
    assert_eq!(
        [outcome(&site, "BAN", &ann).await, outcome(&site, "BAN", &ann).await],
        ["DONE", "CHANGED"]
    );
    let feed = site.call("ExportService/ListChanges", json!({"decisionsOnly": true})).await;
    assert_eq!(feed["events"].as_array().unwrap().len(), 3, "{feed}");
}

async fn a_decision_covers_only_what_was_seen(site: Site) {
    let long = "word ".repeat(1000) + "spam";
    site.publish([post("long").saying(&long).pending(), post("c").saying("Fine")]).await;
    let listed = site.call("AdminService/FindComments", json!({"filter": "FILTER_PENDING"})).await;
    assert_eq!(outcome(&site, "APPROVE", &listed["comments"][0]).await, "NOT_ALL_SEEN");
    let whole = find(&site, "long").await;
    assert_eq!(whole["text"], long);
    assert_eq!(outcome(&site, "APPROVE", &whole).await, "DONE");

    let seen = find(&site, "c").await;
    site.publish([post("c").saying("Spam")]).await;
    assert_eq!(outcome(&site, "PIN", &seen).await, "CHANGED");

    site.publish([report("c", "x", false).at(now() - 60)]).await;
    let seen = find(&site, "c").await;
    site.publish([report("c", "y", false).at(now() - 50), like("c", "y")]).await;
    assert_eq!(outcome(&site, "DISMISS_REPORTS", &seen).await, "CHANGED");
    assert_eq!(outcome(&site, "DISMISS_REPORTS", &find(&site, "c").await).await, "DONE");
    // Whoever would delete it has not seen that a colleague found it fine.
    assert_eq!(outcome(&site, "DELETE", &seen).await, "CHANGED");

    // This one was on its way. Votes and further reports hold up no deletion.
    let seen = find(&site, "c").await;
    site.publish([report("c", "z", false).at(now() - 30), like("c", "z")]).await;
    assert_eq!(find(&site, "c").await["reports"], 1);
    assert_eq!(outcome(&site, "DELETE", &seen).await, "DONE");
}

async fn a_restoration_returns_a_comment_to_what_it_was(site: Site) {
    use v1::Status::{Pending, Visible};
    site.publish([
        post("plain").at(10),
        post("pending").pending().at(10),
        post("approved").pending().at(10),
        status("approved", Visible).at(20),
        post("held-again").pending().at(10),
        status("held-again", Visible).at(20),
        post("edited").saying("Fine").at(10),
    ])
    .await;
    let ids = ["plain", "approved", "pending", "held-again", "edited"];
    site.publish(ids.map(|id| delete(id).at(40))).await;
    site.publish([
        status("held-again", Pending).at(30),
        post("edited").saying("Spam").pending().at(50),
    ])
    .await;

    let moved = Site::start(SetUp::Embedded).await;
    moved.import_text(&site.export(&[]).await, &[]).await;
    for site in [site, moved] {
        for id in ids {
            assert_eq!(outcome(&site, "RESTORE", &find(&site, id).await).await, "DONE");
        }
        assert_eq!(site.order("oldest").await, ["approved", "plain"]);
    }
}

async fn what_an_author_did_before_a_decision_counts_though_it_comes_after(site: Site) {
    let decide = async |action, id| outcome(&site, action, &find(&site, id).await).await;
    site.publish(
        ["edited", "withdrawn"]
            .map(|id| post(id).by("ann").saying("Fine").pending().at(now() - 60)),
    )
    .await;
    for (action, id) in [("APPROVE", "edited"), ("DELETE", "edited"), ("APPROVE", "withdrawn")] {
        assert_eq!(decide(action, id).await, "DONE");
    }
    let withdrawal = event(v1::event::Kind::Status(v1::StatusEvent {
        comment_id: "withdrawn".into(),
        status: v1::Status::Deleted.into(),
        actor_id: "ann".into(),
        ..Default::default()
    }));
    let late = [post("edited").saying("Spam").pending(), withdrawal];
    site.publish(late.map(|event| event.at(now() - 30))).await;
    assert_eq!(
        [decide("RESTORE", "edited").await, decide("RESTORE", "withdrawn").await],
        ["DONE", "NOT_POSSIBLE"]
    );
    assert_eq!(site.order("top").await, [""; 0]);

    // A report from a fast clock doesn't make its dismissal cover the next ones.
    site.publish([report("edited", "x", false).at(now() + 120)]).await;
    assert_eq!(decide("DISMISS_REPORTS", "edited").await, "DONE");
    site.publish([report("edited", "y", false).at(now() + 2)]).await;
    assert_eq!(find(&site, "edited").await["reports"], 1);
}

async fn every_decision_is_undone_by_its_undo(site: Site) {
    site.publish([post("c").pending(), report("c", "x", false), report("c", "y", true)]).await;
    let facts = |found: &Value| ["status", "reports", "pinned"].map(|name| found[name].clone());
    for action in [
        "APPROVE",
        "DISMISS_REPORTS",
        "REOPEN_REPORTS",
        "PIN",
        "UNPIN",
        "HOLD",
        "DELETE",
        "RESTORE",
    ] {
        let before = find(&site, "c").await;
        let after = send(&site, decision(action, &before)).await["comment"].take();
        assert_ne!(facts(&after), facts(&before), "{action}");
        let undo = after["undo"].as_str().unwrap();
        let undone = send(&site, decision(undo, &after)).await["comment"].take();
        assert_eq!(facts(&undone), facts(&before), "{action}");
        assert_eq!(outcome(&site, action, &undone).await, "DONE");
    }
}

async fn the_audit_log_forgets_the_erased_and_the_purged(site: Site) {
    site.publish([post("a").by("ann"), post("b").by("bo"), post("c").by("cy")]).await;
    for id in ["a", "b", "c"] {
        assert_eq!(outcome(&site, "DELETE", &find(&site, id).await).await, "DONE");
    }
    let of_bo =
        site.all("ModerationService/ListDecisions", json!({"userId": "bo"}), "decisions").await;
    assert_eq!((of_bo.len(), &of_bo[0]["reason"]), (1, &json!("Says ann's name")));
    assert!(site.export(&["--user", "bo"]).await.contains("MODERATION_ACTION_DELETE"));

    let seen = find(&site, "a").await;
    site.publish([standing("ann", Standing::Erased), purge("b")]).await;
    assert_eq!(outcome(&site, "RESTORE", &seen).await, "NOT_POSSIBLE");
    let users = Vec::from_iter(audit(&site).await.iter().map(|record| record["userId"].clone()));
    assert_eq!(users, [json!("cy"), Value::Null, Value::Null]);
    let named = "SELECT user_id FROM decisions WHERE user_id <> '' OR length(reason) > 0";
    eventually("the erasure", async || site.sql(named).await.len() == 1).await;

    site.publish([purge("")]).await;
    assert!(audit(&site).await.is_empty());
    eventually("the purge", async || site.sql("SELECT action FROM decisions").await.is_empty())
        .await;
}

async fn a_malformed_call_names_its_field(site: Site) {
    site.publish([post("c")]).await;
    let good = decision("DELETE", &find(&site, "c").await);
    let with = |field: &str, value: &str| {
        let mut bad = good.clone();
        bad[field] = value.into();
        vec![bad]
    };
    for (decisions, start) in [
        (with("seenState", ""), "decisions[0].seen_state"),
        (with("commentId", ""), "decisions[0].comment_id"),
        (with("action", "MODERATION_ACTION_BAN"), "decisions[0].user_id"),
        (vec![good.clone(); 2], "decisions[1] has"),
        (vec![good.clone(); 101], "decisions has 101"),
    ] {
        let request = json!({"decisions": decisions}).to_string();
        let (code, error) = site.server.json("ModerationService/Decide", &request).await;
        assert!(code == 400 && error["message"].as_str().unwrap().starts_with(start), "{error}");
    }
    assert_eq!(
        send(&site, with("topicId", "unknown").remove(0)).await["outcome"],
        "OUTCOME_NOT_POSSIBLE"
    );
    assert_eq!(site.order("top").await, ["c"]);
}
