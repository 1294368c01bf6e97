//! A site that moves by export and import serves what it did before.

use fastrand::Rng;

use super::*;
use crate::{histories::random_event, real_data};

const TOPICS: [&str; 3] = ["t", "second", "第三"];
const DAY: i64 = 24 * HOUR;

fn boards(closing: &str) -> String {
    format!(
        "[boards.all]\nof = 'users'\n[boards.weekly]\nof = 'users'\nperiod = 'week'\n{closing}
         [boards.hot]\nof = 'topics'\nscore = 'views + visitors + dwell_seconds + likes + comments'
         [boards.read]\nof = 'topics'\nperiod = 'week'\nscore = 'views + comments'\n{closing}
         [rules]\ntopic.points = 5\ncomment.points = 3\nlike.points = 1\nlike_received.points = 2
         share.points = 'signal.points'
         [fair_play]\naccounts_per_device = 2\nallowed_devices = ['kiosk']"
    )
}

fn users() -> Vec<String> {
    let authors = (0..3).flat_map(|seed| (0..5).map(move |n| format!("u{n}-{seed}")));
    authors.chain((0..12).map(|n| format!("reader{n}"))).collect()
}

/// Three weeks of shuffled history, and then readers who see pages of an experiment and like some.
async fn live_a_while(site: &Site, seed: u64) {
    let (mut random, start) = (Rng::with_seed(seed), now() - 21 * DAY);
    site.edit("boards.toml", &boards("")).await;
    for (number, topic) in TOPICS.into_iter().enumerate() {
        let mut events =
            vec![titled(topic, "A title").at(start), topic_author("reader0").at(start)];
        for step in 0..300 {
            let (event, user) =
                (random_event(&mut random, 30, number), format!("reader{}", step % 12));
            let device = random.choice(["", "", "kiosk", "family"]).unwrap();
            let at = start + step * 5000 + number as i64;
            events.push(if step % 7 == 0 { event } else { event.at(at).via(device, "") });
            events.push(match step % 3 {
                0 => award(&user, "share", |one| one.signals = [("points".into(), 0.5)].into())
                    .at(at),
                _ => view(&user, &format!("s{}", step % 40), 20.0).at(at).via("", "office"),
            });
        }
        random.shuffle(&mut events);
        let in_topic = |event: v1::Event| match event.topic_id.is_empty() {
            true => event,
            false => event.in_topic(topic),
        };
        site.publish(events.into_iter().map(in_topic)).await;
    }

    for design in [
        "arms = [{ strategy = 'best', weight = 0.5 }, { strategy = 'top', weight = 0.5 }]",
        "kind = 'interleaving'\narms = [{ strategy = 'best' }, { strategy = 'newest' }]",
    ] {
        site.edit(
            "traffic.toml",
            &format!("default = 'best'\n[[experiments]]\nkey = 'x'\n{design}"),
        )
        .await;
        for reader in (0..12).map(|n| format!("reader{n}")) {
            // Some readers have a cookie.
            let cookie = if reader.ends_with(['0', '3', '6', '9']) { &*reader } else { "" };
            let page =
                site.page(Request { visitor_id: cookie.into(), ..request_for(&reader, "") }).await;
            let liked = page.comments.iter().filter(|_| random.u32(..3) == 0);
            let likes = Vec::from_iter(liked.map(|one| like(&one.comment_id, &reader)));
            let exposure = random.bool().then(|| seen(&reader, &page));
            let views = [view(&reader, "", 9.0), view("", "", 4.0)];
            let events = exposure.into_iter().chain(likes).chain(views);
            site.publish(events.map(|event| event.with_visitor(cookie))).await;
        }
    }
    site.publish([
        user("mob", |user| user.name = Some("Mob".into())),
        post("edited").by("reader1").saying("The first wording"),
        post("edited").by("reader1").saying("Quite another, held").pending(),
        post("gone").by("reader2").saying("To be purged"),
        reply("orphan", "gone").by("reader3").saying("Still here"),
        purge("gone"),
        tally("orphan", 1, 0),
        tally("orphan", 4, 0),
        post("lost").in_topic("purged"),
        purge("").in_topic("purged"),
    ])
    .await;
    site.comes_to_rest().await;

    let held = site.all("BoardAdminService/ListReviews", json!({}), "actions").await;
    let (first, second) = (&held[0]["actionId"], &held[1]);
    let review =
        json!({"actionIds": [first], "decision": "DECISION_ACCEPT", "reason": "A household"});
    site.call("BoardAdminService/Review", review).await;
    let appeal = json!({"userId": second["userId"], "actionId": second["actionId"], "text": "Me"});
    site.call("LedgerService/Appeal", appeal).await;
    let adjustment = json!({"userId": "reader4", "points": 7.25, "reason": "For the meet-up"});
    site.call("BoardAdminService/AdjustPoints", adjustment).await;
    site.comes_to_rest().await;

    // The closed weeks then say something that the facts no longer do.
    site.edit("boards.toml", &boards("close_after = '1h'")).await;
    site.comes_to_rest().await;
    site.publish((0..10).map(|n| delete(&format!("c{n}")).in_topic("second"))).await;
    site.comes_to_rest().await;
}

/// Boards, ledgers, reviews and reports.
async fn accounts(site: &Site) -> Vec<(String, Value)> {
    let (mut all, mut weeks) = (Vec::new(), std::collections::BTreeSet::new());
    for user in users() {
        let latest = site.call("LedgerService/GetLedger", json!({"userId": user})).await;
        for week in latest["weeks"].as_array().into_iter().flatten() {
            let request = json!({"userId": user, "week": week, "pageSize": 100});
            let lines = site.all("LedgerService/GetLedger", request, "lines").await;
            all.extend(lines.into_iter().map(|line| (format!("{user} in {week}"), line)));
            weeks.insert(week.as_str().unwrap().to_owned());
        }
    }
    let lists = weeks.iter().flat_map(|week| [("weekly", &**week), ("read", week)]);
    for (board, period) in lists.chain([("all", ""), ("hot", "")]) {
        all.push((format!("{board} {period}"), json!(site.standings(board, period).await)));
    }
    for (method, field) in [("ListReviews", "actions"), ("ListAudit", "records")] {
        let items = site.all(&format!("BoardAdminService/{method}"), json!({}), field).await;
        all.extend(items.into_iter().map(|item| (method.into(), item)));
    }
    for phase in [1, 2] {
        let request = json!({"experiment": "x", "phase": phase});
        let mut report = site.call("ExperimentService/GetReport", request).await;
        assert!(report["arms"][0]["users"].as_u64() > Some(0) || phase == 1, "{report}");
        // Its points are spaced up to the present moment.
        report["history"].take();
        all.push((format!("phase {phase}"), report));
    }
    all
}

async fn assert_same_pages(old: &Site, new: &Site, topics: &[&str], viewers: &[&str]) {
    for (topic, strategy) in
        topics.iter().flat_map(|topic| ["best", "top", "active"].map(|s| (topic, s)))
    {
        for viewer in viewers {
            let (before, after) =
                tokio::join!(old.tree(topic, viewer, strategy), new.tree(topic, viewer, strategy));
            assert!(!before.is_empty(), "{topic}");
            assert_same(&before, &after, &format!("{topic} by {strategy} for {viewer:?}"));
        }
    }
}

/// The events of an export, in an order that does not depend on when comments were first named.
fn facts(export: &str) -> Vec<&str> {
    let is_event =
        |line: &&str| !["{\"export", "{\"row"].iter().any(|start| line.starts_with(start));
    let mut facts: Vec<_> = export.lines().filter(is_event).collect();
    // What a reader has seen is dated from its arrival.
    facts
        .iter_mut()
        .filter(|line| line.contains("\"exposure\""))
        .for_each(|line| *line = line.split_once(',').unwrap().1);
    facts.sort_unstable();
    facts
}

async fn moves_whole(seed: u64, from: SetUp, to: SetUp) {
    let (old, new) = tokio::join!(Site::start(from), empty_site(to));
    live_a_while(&old, seed).await;
    let (export, before) = (old.export(&[]).await, accounts(&old).await);
    for table in [
        "actions",
        "activity",
        "views",
        "picks",
        "enrolments",
        "sign_ins",
        "guest_views",
        "topic_entries",
        "audit",
    ] {
        assert!(export.contains(&format!("\"table\":\"{table}\"")), "{table}");
    }
    assert!(export.contains("expectedLikes") && export.contains("VOTE_CLASS_LIVE"));

    // A second import changes nothing, and nor does one into the site that it came from.
    for site in [&new, &new, &old] {
        site.import_text(&export, &[]).await;
        site.comes_to_rest().await;
        assert_same(&facts(&export), &facts(&site.export(&[]).await), "the facts");
        assert_same(&before, &accounts(site).await, "the accounts");
    }
    assert_same_pages(&old, &new, &TOPICS, &["", "reader1", "u1-0"]).await;
    let notes =
        |site: Vec<v1::PolicyRevision>| Vec::from_iter(site.into_iter().map(|one| one.revision));
    assert_eq!(notes(old.revisions().await), notes(new.revisions().await)[1..]);

    // A visitor is known again, and an event that is sent again counts once.
    let again = [view("reader0", "", 9.0).at(1), exposure("retried", &["orphan"])];
    let hot = new.standings("hot", "").await;
    for site in [&old, &new] {
        site.publish(again.clone()).await;
        site.comes_to_rest().await;
    }
    assert_ne!(new.standings("hot", "").await, hot);
    assert_eq!(old.standings("hot", "").await, new.standings("hot", "").await);
    new.verify().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn from_sqlite_to_postgres_and_back_nothing_changes() {
    moves_whole(1, SetUp::Embedded, SetUp::Production).await;
    moves_whole(2, SetUp::Production, SetUp::Embedded).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs UPTHREAD_REAL_DATA, PostgreSQL and Redis; use tests/run"]
async fn real_data_moves_from_sqlite_to_postgres() {
    let (old, new) = tokio::join!(Site::start(SetUp::Embedded), empty_site(SetUp::Production));
    real_data::import_bilibili(&old, "video").await;
    for file in ["reddit/thread.json", "reddit/thread-with-downvotes.json"] {
        real_data::import(&old, file, &[]).await;
    }
    old.comes_to_rest().await;
    let export = old.export(&[]).await;
    new.import_text(&export, &[]).await;
    new.comes_to_rest().await;
    assert_same(&facts(&export), &facts(&new.export(&[]).await), "the facts");
    assert_same_pages(&old, &new, &["video", "n49rw", "1f5mo7"], &[""]).await;
    let points = old.standings("all-time", "").await;
    assert!(points.len() > 300);
    assert_same(&points, &new.standings("all-time", "").await, "the leaderboard");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_export_and_the_changes_since_make_a_copy_though_writes_went_on() {
    let (old, new) = tokio::join!(Site::start(SetUp::Embedded), empty_site(SetUp::Embedded));
    let mut random = Rng::with_seed(3);
    let mut events = (1..).map(|at| random_event(&mut random, 1500, 0).at(at));
    // Exposures are counts, which the feed leaves out.
    let mut events =
        events.by_ref().filter(|one| !matches!(one.kind, Some(v1::event::Kind::Exposure(_))));
    old.publish(events.by_ref().take(4000)).await;

    // After each page, things change both behind the export and ahead of it.
    let mut client =
        v1::export_service_client::ExportServiceClient::new(old.server.channel.clone());
    let (mut request, mut export, mut cursor) =
        (v1::ExportRequest::default(), String::new(), String::new());
    loop {
        let page = client.export(request.clone()).await.unwrap().into_inner();
        for line in page.lines {
            use {upthread_proto::json::to_string, v1::export_line::Kind};
            if let Some(Kind::Export(header)) = &line.kind {
                cursor.clone_from(&header.cursor);
            }
            let text = if let Some(Kind::Event(event)) = &line.kind {
                to_string(event)
            } else {
                to_string(&line)
            };
            export += &(text.unwrap() + "\n");
        }
        old.publish(events.by_ref().take(20)).await;
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    old.publish([
        post("redated").by("ann").saying("Sent with no time first"),
        post("redated").by("ann").saying("Sent with no time first").at(9),
        post("edited").by("ann").saying("One").pending().at(10),
        status("edited", v1::Status::Visible).at(11),
        post("edited").saying("Two").at(12),
        reply("purged", "edited").by("bo").saying("Three").at(13),
        reply("erased", "purged").by("cy").saying("Four").at(14),
        reply("kept", "erased").by("dee").saying("Five").at(15),
        tally("erased", 9, 0),
        purge("purged"),
        standing("cy", Standing::Erased),
    ])
    .await;
    let file = old.path("cursor");
    fs::write(&file, cursor).unwrap();
    let changes = old.export(&["--cursor-file", file.to_str().unwrap()]).await;
    new.import_text(&export, &[]).await;
    assert_ne!(old.tree(TOPIC, "", "top").await, new.tree(TOPIC, "", "top").await);
    new.import_text(&changes, &[]).await;
    tokio::join!(old.comes_to_rest(), new.comes_to_rest());
    assert_same(
        &old.tree(TOPIC, "u1-0", "top").await,
        &new.tree(TOPIC, "u1-0", "top").await,
        "the copy",
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_export_that_cannot_be_taken_whole_says_so() {
    let (old, watching) = tokio::join!(Site::start(SetUp::Embedded), Site::start(SetUp::Embedded));
    old.set_score("mine", "likes").await;
    old.publish(thread(3, |n| n)).await;
    let export = old.export(&[]).await;

    let refused = watching.try_import(&export, &[]).await;
    assert!(!refused.succeeded && refused.stderr.contains("--formulas"), "{}", refused.stderr);
    assert_eq!(watching.order("top").await, [""; 0]);
    let refused = watching.try_import(&export, &["--topic", "one"]).await;
    assert!(!refused.succeeded && refused.stderr.contains("one topic"), "{}", refused.stderr);

    // With data of its own, a server keeps its policy.
    watching.publish([post("own")]).await;
    let cut_short = export.trim_end().rsplit_once('\n').unwrap().0;
    let printed = watching.try_import(cut_short, &[]).await;
    assert!(!printed.succeeded && printed.stderr.contains("cut short"), "{}", printed.stderr);
    assert!(watching.import_text(&export, &[]).await.contains("keeps its own policy"));
    assert_eq!(watching.order("top").await, ["c2", "c1", "c0", "own"]);
    assert_eq!(watching.revisions().await.len(), 1);

    let newer = export.replacen("\"format\":1", "\"format\":2", 1);
    assert!(watching.try_import(&newer, &[]).await.stderr.contains("format 2"));
}
