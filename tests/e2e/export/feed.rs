//! The change feed misses nothing, and gives nothing that is erased.

use std::time::Duration;

use upthread_domain::{CommentId, FactKey, TopicId};
use upthread_store::Store;

use super::*;

on_both!(
    each_kind_of_fact_comes_as_it_is_now,
    decisions_are_those_of_moderators,
    nothing_of_an_erased_user_comes_but_the_erasure,
    a_cursor_that_would_miss_something_says_what_to_do,
    a_follower_misses_none_of_many_writers_likes,
);

#[derive(Default)]
struct Follower {
    cursor: String,
    decisions_only: bool,
}

impl Follower {
    async fn read(&mut self, site: &Site) -> Vec<Value> {
        let mut events = Vec::new();
        loop {
            let request = json!({"cursor": self.cursor, "decisionsOnly": self.decisions_only});
            let page = site.call("ExportService/ListChanges", request).await;
            events.extend(page["events"].as_array().into_iter().flatten().cloned());
            self.cursor = page["cursor"].as_str().unwrap().into();
            if page.get("hasMore").is_none() {
                return events;
            }
        }
    }

    async fn refusal(&self, site: &Site) -> String {
        let request = json!({"cursor": self.cursor}).to_string();
        let (status, error) = site.server.json("ExportService/ListChanges", &request).await;
        assert_eq!((status, &error["code"]), (400, &json!("failed_precondition")), "{error}");
        error["message"].as_str().unwrap().into()
    }
}

fn as_json(events: impl IntoIterator<Item = v1::Event>) -> Vec<Value> {
    let text = |event| upthread_proto::json::to_string(&event).unwrap();
    events.into_iter().map(|event| serde_json::from_str(&text(event)).unwrap()).collect()
}

fn decided(id: &str, actor: &str, reason: &str) -> v1::Event {
    let (comment_id, actor_id, reason) = (id.into(), actor.into(), reason.into());
    let status = v1::Status::Deleted.into();
    event(v1::event::Kind::Status(v1::StatusEvent { comment_id, status, actor_id, reason }))
}

async fn each_kind_of_fact_comes_as_it_is_now(mut site: Site) {
    let events = [
        titled(TOPIC, "Noodles"),
        post("a").by("ann").saying("First"),
        like("a", "bo"),
        vote("", "bo", -1),
        tally("a", 3, 1),
        tally("", 5, 0),
        pin("a", true),
        signal("a", "s", 0.5),
        report("a", "", true),
        report("a", "cy", false),
        decided("a", "", "spam"),
        user("ann", |user| user.name = Some("Ann".into())),
        tie("ann", Tie::Follow, "bo"),
        award("ann", "share", |award| award.source_id = "x".into()),
    ];
    let mut follower = Follower::default();
    for (at, event) in (1..).zip(events) {
        site.publish([
            event.clone().at(at),
            view("ann", "", 9.0),
            exposure(&at.to_string(), &["a"]),
        ])
        .await;
        assert_eq!(follower.read(&site).await, as_json([event.at(at)]));
    }
    site.restart().await;
    assert_eq!(follower.read(&site).await, as_json([]));

    // A vote that lost comes as the one that won. An edit that is held comes behind its status.
    let edit = |at| post("b").by("bo").saying("Second").at(at);
    site.publish([
        post("b").by("bo").saying("First").at(20),
        edit(30).pending(),
        vote("a", "bo", -1).at(1),
    ])
    .await;
    let mut events = follower.read(&site).await;
    assert_eq!(events.remove(3)["history"]["commentId"], "b");
    let held = status("b", v1::Status::Pending).at(30);
    assert_eq!(
        events,
        as_json([held, edit(20).pending(), edit(30).pending(), like("a", "bo").at(3)])
    );
}

async fn decisions_are_those_of_moderators(site: Site) {
    site.publish(["a", "b", "c"].map(|id| post(id).by("ann").saying(id).at(1))).await;
    site.publish((0..1200).map(|n| like("a", &format!("u{n}")))).await;
    let by_moderators = [
        pin("c", true).at(2),
        report("c", "", true).at(2),
        standing("bo", Standing::Banned).at(2),
        purge("c"),
    ];
    site.publish([decided("a", "ann", "").at(2), decided("b", "mod", "spam").at(2)]).await;
    let mut follower = Follower { decisions_only: true, ..Follower::default() };
    assert_eq!(follower.read(&site).await, as_json([decided("b", "", "spam").at(2)]));
    // An edit that is held since must not hide that the comment was restored.
    site.publish([status("b", v1::Status::Visible).at(3), post("b").saying("New").pending().at(4)])
        .await;
    assert_eq!(follower.read(&site).await, as_json([status("b", v1::Status::Pending).at(4)]));
    for event in by_moderators.into_iter().chain([purge("")]) {
        site.publish([event.clone()]).await;
        assert_eq!(follower.read(&site).await, as_json([event]));
    }
}

async fn nothing_of_an_erased_user_comes_but_the_erasure(mut site: Site) {
    site.publish([
        user("ann", |user| user.name = Some("Ann's name".into())),
        topic_author("ann"),
        titled(TOPIC, "Ann's title"),
        post("a").by("ann").saying("Ann's text"),
        post("b").by("bo").saying("Bo's text"),
        decided("a", "ann", "Ann's reason"),
        like("b", "ann"),
        report("b", "ann", false),
        tie("ann", Tie::Follow, "bo"),
        tie("bo", Tie::Block, "ann"),
        award("ann", "share", |_| ()),
    ])
    .await;
    // As if the erasure had just committed, and its job had not begun.
    site.server.kill().await;
    site.sql("UPDATE users SET standing = 3, standing_at = 1 WHERE user_id = 'ann'").await;
    site.restart().await;
    let unfinished = json!(Follower::default().read(&site).await).to_string();
    assert!(
        !unfinished.to_lowercase().contains("ann") && unfinished.contains("Bo's text"),
        "{unfinished}"
    );

    site.publish([standing("ann", Standing::Erased)]).await;
    let mut events = Follower::default().read(&site).await;
    assert_eq!(
        events.pop().unwrap()["user"],
        json!({"userId": "ann", "standing": "STANDING_ERASED"})
    );
    assert_eq!(json!(events).to_string(), unfinished);

    // The log's own keys go too, and a follower gets past the gaps.
    site.publish([like("a", "bo"), standing("bo", Standing::Erased)]).await;
    eventually("only the erasure names them", async || {
        let log = site.sql("SELECT facts FROM change_log").await.concat();
        log.matches("\"bo\"").count() == 1
    })
    .await;
    let events = Follower::default().read(&site).await;
    assert_eq!(events.last().unwrap()["user"]["userId"], "bo");
}

async fn a_cursor_that_would_miss_something_says_what_to_do(site: Site) {
    let (store, mut away, mut idle) =
        (Store::new(site.database().await), Follower::default(), Follower::default());
    site.publish([post("a")]).await;
    away.read(&site).await;
    site.publish([post("b")]).await;
    idle.read(&site).await;
    eventually("the log expires", async || {
        store.purge_old_log(Duration::ZERO, 10).await.unwrap();
        site.sql("SELECT facts FROM change_log").await.is_empty()
    })
    .await;
    site.publish([post("c")]).await;
    assert!(away.refusal(&site).await.contains("Take a new export"));
    assert_eq!(idle.read(&site).await.len(), 1);

    // A restore takes away the entry that the cursor stands at.
    site.sql("DELETE FROM change_log").await;
    site.publish([post("d")]).await;
    assert!(idle.refusal(&site).await.contains("restored"));
    assert!(idle.refusal(&Site::start(SetUp::Embedded).await).await.contains("another database"));
    let (status, _) = site.server.json("ExportService/ListChanges", r#"{"cursor": "junk"}"#).await;
    assert_eq!(status, 400);
}

async fn a_follower_misses_none_of_many_writers_likes(site: Site) {
    let writer = async |topic: usize| {
        for round in 0..15 {
            let likes = (0..[1, 30, 600][round % 3]).map(|n| like("a", &format!("u{round}-{n}")));
            site.publish(likes.map(|event| event.in_topic(&topic.to_string()))).await;
        }
    };
    let follower = async || {
        let (mut follower, mut votes) = (Follower::default(), std::collections::HashSet::new());
        while votes.len() < 3 * 5 * 631 {
            let before = votes.len();
            eventually("more likes", async || {
                votes.extend(follower.read(&site).await.iter().map(Value::to_string));
                votes.len() > before
            })
            .await;
        }
    };
    tokio::join!(writer(0), writer(1), writer(2), follower(), follower());
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_slow_transaction_is_not_skipped_and_holds_up_no_other() {
    let (site, mut follower) = (Site::start(SetUp::Production).await, Follower::default());
    site.publish([post("slow").at(1)]).await;
    follower.read(&site).await;

    let mut slow = Store::new(site.database().await).begin().await.unwrap();
    let key = FactKey::Comment(TopicId::new(TOPIC).unwrap(), CommentId::new("slow").unwrap());
    slow.log_changes(&[key], &[]).await.unwrap();
    site.publish([post("quick").at(2)]).await;
    assert_eq!(follower.read(&site).await, as_json([post("quick").at(2)]));
    slow.commit().await.unwrap();
    assert_eq!(follower.read(&site).await, as_json([post("slow").at(1)]));
}
