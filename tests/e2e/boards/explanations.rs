//! Why a topic stands where it does on a hot list.

use serde_json::{Value, json};
use tonic::Code;
use v1::explain_entry_response::Absence;

use super::*;

on_both!(an_explanation_adds_up_to_the_listed_score, each_absence_has_its_reason);

const HOT: &str = "hidden_topics = ['hidden']\n[boards.hot]\nof = 'topics'\n\
    score = 'views + 10 * likes + topic.boost'\nonly_if = 'visitors >= 2'\nhalf_life = '24h'\n";

async fn explain(site: &Site, path: &str, topic: &str) -> Result<v1::ExplainEntryResponse, Status> {
    let v1::ListEntriesRequest { board, period, channel, .. } = list(path);
    let request = v1::ExplainEntryRequest {
        board,
        period,
        channel,
        topic_id: topic.into(),
        ..Default::default()
    };
    let answer = BoardServiceClient::new(site.server.channel.clone()).explain_entry(request).await;
    answer.map(|answer| answer.into_inner())
}

fn read_twice(topic: &str) -> [v1::Event; 2] {
    ["ann", "bo"].map(|user| view(user, "", 9.0).in_topic(topic))
}

async fn an_explanation_adds_up_to_the_listed_score(site: Site) {
    site.set_boards(HOT).await;
    let described = [titled(TOPIC, "Noodles").at(now() - 48 * HOUR), topic_signal("boost", 4.0)];
    site.publish(described.into_iter().chain([like("", "cy")])).await;
    site.publish([titled("old", "Old news").at(now() - 2400 * HOUR)]).await;
    site.publish([TOPIC, "new", "old"].into_iter().flat_map(read_twice)).await;
    site.settle().await;

    let answer = explain(&site, "hot", TOPIC).await.unwrap();
    assert_eq!((&*answer.title, &*answer.summary), ("Noodles", "It is number 1 of 3."));
    assert_eq!(
        (&*answer.formula, &*answer.only_if),
        ("views + 10 * likes + topic.boost", "visitors >= 2")
    );
    let factors = answer.factors.iter().map(|(name, value)| (name.as_str(), *value));
    assert_eq!(
        Vec::from_iter(factors),
        [("likes", 1.0), ("topic.boost", 4.0), ("views", 2.0), ("visitors", 2.0)]
    );
    let decay = answer.decay.unwrap();
    assert_eq!(
        (answer.formula_value, decay.undecayed_score, decay.half_life_hours),
        (16.0, 16.0, 24.0)
    );
    assert_eq!(decay.age_hours.round(), 48.0);
    assert!(
        (answer.score - 16.0 * decay.multiplier).abs() < 1e-3 && (answer.score - 4.0).abs() < 0.01
    );

    let printed = site.run(&["board", "hot"]).await.stdout;
    let last = Vec::from_iter(printed.lines().last().unwrap().split_whitespace());
    assert_eq!(last.join(" "), "3. <0.01 2.00 100 d old Old news", "{printed}");
    let printed = site.run(&["board", "hot", "--explain", "old"]).await.stdout;
    for part in [
        "It is number 3 of 3.",
        "halved 100.0 times: every 24 h, for 100 d",
        "<0.0001",
        "visitors     2",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
}

/// One topic that is listed, and one for each reason not to be.
async fn publish_absentees(site: &Site) {
    site.set_boards(HOT).await;
    let read = [TOPIC, "deleted", "purged", "pending", "banned", "hidden"];
    site.publish(read.into_iter().flat_map(read_twice)).await;
    site.publish([
        view("ann", "", 9.0).in_topic("quiet"),
        delete("").in_topic("deleted"),
        purge("").in_topic("purged"),
        status("", v1::Status::Pending).in_topic("pending"),
        topic_author("troll").in_topic("banned"),
        standing("troll", Standing::Banned),
    ])
    .await;
    site.settle().await;
}

async fn each_absence_has_its_reason(site: Site) {
    publish_absentees(&site).await;
    for (path, topic, absence) in [
        ("hot", "deleted", Absence::Deleted),
        ("hot", "purged", Absence::Deleted),
        ("hot", "pending", Absence::Pending),
        ("hot", "banned", Absence::AuthorBanned),
        ("hot", "hidden", Absence::Hidden),
        ("hot", "unheard-of", Absence::NoActivity),
        ("hot//news", TOPIC, Absence::OtherChannel),
        ("hot", "quiet", Absence::Ineligible),
    ] {
        let answer = explain(&site, path, topic).await.unwrap();
        assert_eq!((answer.absence(), answer.rank), (absence, 0), "{topic}");
    }
    let quiet = explain(&site, "hot", "quiet").await.unwrap();
    assert_eq!((quiet.factors["visitors"], quiet.total_size), (1.0, 1));
}

#[tokio::test]
async fn a_read_key_learns_no_formula_and_cannot_tell_absences_apart() {
    let site = Site::start(SetUp::Embedded).await;
    publish_absentees(&site).await;
    let key = |scope| {
        format!("[[keys]]\nname = '{scope}'\nsecret = 's3cret-{scope}'\nscope = '{scope}'\n")
    };
    let keys = site.path("keys.toml");
    std::fs::write(&keys, ["read", "write", "moderate", "admin"].map(key).concat()).unwrap();
    let server = site.process_with(&["--keys", keys.to_str().unwrap()]).await;
    let ask = async |scope: &str, topic: &str| {
        let headers =
            format!("content-type: application/json\r\nauthorization: Bearer s3cret-{scope}");
        let body = json!({ "board": "hot", "topicId": topic }).to_string();
        let call = "POST /upthread.v1.BoardService/ExplainEntry";
        let (_, answer) = server.http_with(call, &headers, body.as_bytes()).await;
        serde_json::from_slice::<Value>(&answer).unwrap()
    };
    for scope in ["read", "write"] {
        let listed = ask(scope, TOPIC).await;
        assert_eq!((&listed["rank"], listed["factors"]["views"].as_f64()), (&json!(1), Some(2.0)));
        assert_eq!((listed.get("formula"), listed.get("onlyIf")), (None, None));
        let unknown = ask(scope, "unheard-of").await;
        assert_eq!(unknown["absence"], "ABSENCE_UNDISCLOSED");
        for topic in ["deleted", "purged", "pending", "banned", "hidden", "quiet"] {
            assert_eq!(ask(scope, topic).await, unknown, "{topic}");
        }
    }
    for scope in ["moderate", "admin"] {
        let banned = ask(scope, "banned").await;
        assert_eq!(
            (&banned["absence"], &banned["onlyIf"]),
            (&json!("ABSENCE_AUTHOR_BANNED"), &json!("visitors >= 2"))
        );
    }
}

#[tokio::test]
async fn a_closed_period_says_that_the_facts_have_moved_on() {
    let site = Site::start(SetUp::Embedded).await;
    let day = "[boards.day]\nof = 'topics'\nperiod = 'day'\nscore = 'likes'\n";
    let (path, then) = ("day/2026-03-03", time("2026-03-03T10:00Z"));
    site.set_boards(day).await;
    site.publish([like("", "ann").at(then)]).await;
    site.server.shows(path, &[(TOPIC, 1.0)]).await;
    site.set_boards(&format!("{day}close_after = '1h'")).await;
    site.settle().await;
    assert!(!explain(&site, path, TOPIC).await.unwrap().outdated);

    site.publish([like("", "bo").at(then), like("", "bo").at(then).in_topic("late")]).await;
    site.settle().await;
    let answer = explain(&site, path, TOPIC).await.unwrap();
    assert_eq!(
        (answer.score, answer.formula_value, answer.closed, answer.outdated),
        (1.0, 2.0, true, true)
    );
    assert_eq!(explain(&site, path, "late").await.unwrap().absence(), Absence::Closed);
}

#[tokio::test]
async fn odd_scores_and_bad_requests_are_answered_plainly() {
    let site = Site::start(SetUp::Embedded).await;
    site.set_boards(&format!("{PLAIN}[boards.odd]\nof = 'topics'\nscore = 'views / likes'")).await;
    site.publish(read_twice(TOPIC)).await;
    site.server.shows("odd", &[(TOPIC, 0.0)]).await;
    let answer = explain(&site, "odd", TOPIC).await.unwrap();
    assert_eq!((answer.non_finite, answer.formula_value, answer.outdated), (true, 0.0, false));

    for (path, topic, code) in [
        ("all", TOPIC, Code::InvalidArgument),
        ("odd", "", Code::InvalidArgument),
        ("odd/2026-03", TOPIC, Code::InvalidArgument),
        ("unknown", TOPIC, Code::NotFound),
    ] {
        assert_eq!(explain(&site, path, topic).await.unwrap_err().code(), code, "{path}");
    }
}
