//! Today's binary opens what a released one wrote, and gives the same answers.
//! `tests/fixtures/format-1/README.md` says what is in those databases.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection, sqlite::SqliteConnectOptions};

use crate::harness::*;

macro_rules! on_both_fixtures {
    ($($test:ident),+ $(,)?) => {
        mod embedded {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test(super::upgraded(super::SetUp::Embedded).await).await;
            }
        )+}
        mod production {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL and Redis; use tests/run"]
            async fn $test() {
                super::$test(super::upgraded(super::SetUp::Production).await).await;
            }
        )+}
    };
}

mod built_in;
mod hashes;

on_both_fixtures!(
    old_comments_are_read_again,
    comments_catch_up_with_old_bans_and_erasures,
    the_answers_are_the_same_and_old_page_tokens_go_on,
    new_events_act_on_old_comments_and_experiments,
    old_devices_networks_and_visitors_are_recognised,
    boards_catch_up_with_old_bans_and_erasures,
);

/// 2025-03-03T12:00Z, from which the fixtures' events are dated.
const MONDAY: i64 = 1_741_003_200;

/// The columns by which rows expire.
const EXPIRY_COLUMNS: [(&str, &str); 6] = [
    ("board_feed", "received_at"),
    ("views", "received_at"),
    ("view_marks", "seen_at"),
    ("picks", "received_at"),
    ("event_ids", "seen_at"),
    ("event_ids", "expires_at"),
];

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(path)
}

fn recorded(site: &Site, file: &str) -> String {
    let folder = fixture(if site.stores.is_some() { "postgres" } else { "sqlite" });
    fs::read_to_string(folder.join(file)).unwrap()
}

/// Today's server on a copy of the fixture, once it has done the work that was queued.
async fn upgraded(set_up: SetUp) -> Site {
    let (folder, stores) = copied(set_up).await;
    let site = Site::open(folder, stores).await;
    finish_queued_work(&site).await;
    site
}

async fn copied(set_up: SetUp) -> (tempfile::TempDir, Option<Stores>) {
    // As if the old server had stopped an hour ago, so that nothing expires as the fixtures age.
    let stopped = MONDAY + 48 * HOUR;
    let shift = (now() - HOUR - stopped) * 1_000_000_000;
    let updates = EXPIRY_COLUMNS
        .map(|(table, column)| format!("UPDATE {table} SET {column} = {column} + {shift};"));
    let refresh = sqlx::raw_sql(AssertSqlSafe(updates.concat()));

    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture("policy"), &folder.path().join("formulas"));
    let stores = match set_up {
        SetUp::Embedded => {
            copy_folder(&fixture("sqlite"), &folder.path().join("data"));
            let file = SqliteConnectOptions::new().filename(folder.path().join("data/upthread.db"));
            let mut database = SqliteConnection::connect_with(&file).await.unwrap();
            refresh.execute(&mut database).await.unwrap();
            database.close().await.unwrap();
            None
        }
        SetUp::Citus => unreachable!("no release that is kept here ran on Citus"),
        SetUp::Production => {
            let stores = Stores::create().await;
            let dump = fs::read_to_string(fixture("postgres/dump.sql")).unwrap();
            sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut stores.connect().await).await.unwrap();
            refresh.execute(&mut stores.connect().await).await.unwrap();
            Some(stores)
        }
    };
    (folder, stores)
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_folder(&from, &to);
        } else {
            fs::write(to, fs::read(from).unwrap()).unwrap();
        }
    }
}

async fn finish_queued_work(site: &Site) {
    eventually("every queue is empty", async || {
        let health = site.server.admin().get_health(v1::GetHealthRequest {}).await.unwrap();
        let queues = health.into_inner().queues;
        !queues.is_empty() && queues.iter().all(|queue| queue.queued + queue.running == 0)
    })
    .await;
}

async fn call(site: &Site, method: &str, request: &Value) -> Value {
    let (status, answer) = site.server.json(method, &request.to_string()).await;
    assert_eq!(status, 200, "{method} {request}: {answer}");
    answer
}

/// A call, and what the released binary answered.
#[derive(Deserialize)]
struct Recorded {
    method: String,
    request: Value,
    /// Fields that depend on the date, or that it got wrong.
    ignored: Vec<String>,
    response: Value,
}

fn add_field_names<'a>(value: &'a Value, names: &mut BTreeSet<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_field_names(item, names)),
        Value::Object(fields) => {
            names.extend(fields.keys().map(String::as_str));
            fields.values().for_each(|field| add_field_names(field, names));
        }
        _ => {}
    }
}

/// Keeps only these fields. Of an opaque token, it keeps only that there is one.
fn comparable(value: &Value, names: &BTreeSet<&str>) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| comparable(item, names)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| names.contains(name.as_str()));
            kept.map(|(name, field)| {
                let is_opaque = name.ends_with("PageToken") || name == "servingId";
                (name.clone(), if is_opaque { Value::Null } else { comparable(field, names) })
            })
            .collect()
        }
        // The last digits of `ln` and `exp` differ between systems.
        Value::Number(number) => format!("{:.11e}", number.as_f64().unwrap()).into(),
        other => other.clone(),
    }
}

async fn the_answers_are_the_same_and_old_page_tokens_go_on(mut site: Site) {
    let answers = recorded(&site, "answers.jsonl");
    let calls: Vec<Recorded> =
        answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(calls.iter().any(|call| call.request.get("pageToken").is_some()));
    assert_answers(&site, &calls).await;
    site.verify().await;

    // What a migration does at start, it does only once.
    site.restart().await;
    finish_queued_work(&site).await;
    assert_answers(&site, &calls).await;
}

async fn assert_answers(site: &Site, calls: &[Recorded]) {
    for Recorded { method, request, ignored, response } in calls {
        // Answers may gain fields, so only those that this method used to have are compared.
        let mut names = BTreeSet::from(["degraded"]);
        for other in calls.iter().filter(|other| other.method == *method) {
            add_field_names(&other.response, &mut names);
        }
        names.retain(|name| !ignored.iter().any(|field| field == name));

        let (expected, mut last) = (comparable(response, &names), Value::Null);
        eventually(&format!("{method} {request} gives\n{expected}"), async || {
            let answer = comparable(&call(site, method, request).await, &names);
            if answer != expected && answer != last {
                println!("{method} {request} gives\n{answer}");
            }
            last = answer;
            last == expected
        })
        .await;
    }
}

async fn new_events_act_on_old_comments_and_experiments(site: Site) {
    let factor = async |comment: &str, name: &str| {
        let request = json!({"topicId": "thread", "commentId": comment, "strategy": "house"});
        let answer = call(&site, "RerankService/ExplainComment", &request).await;
        answer["factors"][name].as_f64().unwrap()
    };
    let events = [
        vote("c3", "v0", 0),
        like("c4", "v0"),
        vote("c2", "v0", 0).at(MONDAY),
        report("c3", "v1", true),
        exposure("seen-once", &["c0"]),
        exposure("new", &["c1"]),
        post("c7").by("di").saying("CHECK OUT MY CHANNEL").at(now()),
        post("another").by("cy").saying("Comment c6 in thread"),
        status("pending", v1::Status::Visible),
        post("ghost").by("erased"),
        like("c6", "banned"),
    ];
    site.publish(events.map(|event| event.in_topic("thread"))).await;
    site.publish([user_signal("ann", "karma", 8.0)]).await;
    finish_queued_work(&site).await;
    for (comment, name, expected, why) in [
        ("c3", "likes", 3.0, "an old like is taken back"),
        ("c4", "likes", 2.0, "an old like is not counted again"),
        ("c2", "likes", 1.0, "an old like beats an unlike from before it"),
        ("c3", "reports", 1.0, "an old report is withdrawn"),
        ("c0", "impressions", 1.0, "an old event id is remembered"),
        ("c1", "impressions", 2.0, "a new exposure adds to an old one"),
        ("c7", "length", 20.0, "an old text is edited"),
        ("another", "is_duplicate", 1.0, "an old text is the original"),
        ("c6", "likes", 43.0, "an old ban stands"),
        ("c0", "author.karma", 8.0, "an old signal is replaced"),
    ] {
        eventually(why, async || factor(comment, name).await == expected).await;
    }
    let listed = site.walk(Request { topic_id: "thread".into(), ..request("oldest") }).await;
    assert_eq!(ids(&listed)[8..], ["pending", "placeholder", "original", "copy", "another"]);

    // A page that the old binary served enrols its reader in the phase that is still running.
    let late = v1::ListCommentsResponse {
        serving_id: recorded(&site, "serving-id.txt").trim().into(),
        ..site.page(Request { topic_id: "tech".into(), ..request("top") }).await
    };
    site.publish([seen("latecomer", &late).in_topic("tech")]).await;
    let running = json!({"experiment": "running-interleaved"});
    let report = call(&site, "ExperimentService/GetReport", &running).await;
    assert_eq!((&report["phase"], &report["arms"][0]["users"]), (&json!(1), &json!(9)));
    site.verify().await;
}

async fn old_devices_networks_and_visitors_are_recognised(site: Site) {
    let score = async |board: &str, topic: &str| {
        let request = json!({"board": board, "aroundId": topic, "pageSize": 1});
        let page = call(&site, "BoardService/ListEntries", &request).await;
        page["entries"][0]["score"].as_f64().unwrap()
    };
    for (board, expected) in [("views", 6.0), ("visitors", 6.0)] {
        eventually("the queued views", async || score(board, "garden").await == expected).await;
    }

    let events = [
        like("family", "family2").via("family", ""),
        like("office", "office3").via("office", ""),
        like("burst", "b4").via("", "198.51.100.0").at(MONDAY + 91 * 60),
        // An old visitor in an old session, an old anonymous one, and an old network's burst.
        view("f0", "s0", 20.0),
        view("", "s1", 20.0),
        view("n3", "", 20.0).via("", "192.0.2.0").at(MONDAY + 33 * 60),
        // Only these two are page views, and only the second is a new visitor.
        view("f2", "", 20.0),
        view("stranger", "", 20.0),
    ];
    let again = (0..200).map(|n| view(&format!("u{n}"), "", 20.0).in_topic("viral"));
    site.publish(events.map(|event| event.in_topic("garden")).into_iter().chain(again)).await;
    finish_queued_work(&site).await;

    eventually("the new views", async || score("views", "viral").await == 1230.0).await;
    eventually("two more page views", async || score("views", "garden").await == 8.0).await;
    eventually("one more visitor", async || score("visitors", "garden").await == 7.0).await;
    let now = score("visitors", "viral").await;
    // Each run draws new keys, so the estimate has a standard error of 3. Counted anew, they would add 200.
    assert!((now - 1030.0).abs() <= 20.0, "1,030 visitors became {now}");

    let reviews = call(&site, "BoardAdminService/ListReviews", &json!({"pageSize": 100})).await;
    let held = |comment: &str| {
        let actions = reviews["actions"].as_array().unwrap().iter();
        actions.filter(|action| action["commentId"] == comment).count()
    };
    assert_eq!(["family", "office", "burst"].map(held), [3, 0, 5], "{reviews}");
}

async fn boards_catch_up_with_old_bans_and_erasures(site: Site) {
    let traces = "SELECT action FROM deeds WHERE 'erased' IN (user_id, actor, receiver)
        UNION SELECT week FROM weeks WHERE user_id = 'erased'
        UNION SELECT board FROM entries WHERE member = 'erased' AND board <> ''";
    eventually("no trace of the erased user", async || site.sql(traces).await.is_empty()).await;
    let counted = "SELECT action FROM deeds WHERE actor = 'banned' AND factor <> ''";
    eventually("no award of the banned user", async || site.sql(counted).await.is_empty()).await;
    eventually("a ledger that names nobody hidden", async || {
        let ledger = call(&site, "LedgerService/GetLedger", &json!({"userId": "host"})).await;
        let lines = ledger["lines"].as_array().unwrap();
        let mut names = lines.iter().flat_map(|line| [&line["otherId"], &line["commentId"]]);
        !names.any(|name| name == "banned" || name == "erased" || name == "waiting")
    })
    .await;

    // Old audit records name their user only in their text.
    site.publish(["shared0", "ivy"].map(|user| standing(user, Standing::Erased))).await;
    eventually("an audit log without them", async || {
        let log = call(&site, "BoardAdminService/ListAudit", &json!({})).await.to_string();
        ["shared0", "ivy", "shared1"].map(|user| log.contains(user)) == [false, false, true]
    })
    .await;
}

async fn comments_catch_up_with_old_bans_and_erasures(site: Site) {
    site.set_score("reported", "reports").await;
    let top = Request { topic_id: "aside".into(), ..request("reported") };
    assert!(site.scores(top).await.iter().all(|(_, reports)| *reports == 0.0));
    assert!(site.sql("SELECT topic_id FROM topics WHERE author_id = 'erased'").await.is_empty());
    assert_eq!(site.sql("SELECT user_id FROM reports WHERE void = 1").await, ["banned"]);
}

async fn old_comments_are_read_again(site: Site) {
    let stored = site.sql("SELECT comment_id FROM comments").await.len();
    assert_eq!(site.server.metric("upthread_comments_reread_total").await, stored as f64);
    assert!(site.sql("SELECT topic_id FROM reread_progress").await.is_empty());

    site.set_score("s", "word_count + similarity").await;
    site.publish([post("near").saying("Comment c6 in threads").in_topic("thread")]).await;
    let scores = site.scores(Request { topic_id: "thread".into(), ..request("s") }).await;
    let score = |id: &str| scores.iter().find(|(other, _)| other == id).unwrap().1;
    assert_eq!(score("c6").floor(), 4.0, "an old text's words are counted");
    assert!(score("near") > 4.9, "an old text is the original of a near copy: {scores:?}");
    let imported = "SELECT topic_id FROM topics WHERE imported_comments > 0";
    assert!(site.sql(imported).await.contains(&"thread".into()), "old likes are summed up");
    site.verify().await;
}
