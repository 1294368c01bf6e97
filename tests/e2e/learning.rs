//! `upthread learn`, and the factor that it trains.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::{harness::*, real_data};

on_both!(
    a_saved_model_sinks_old_and_new_spam_until_it_is_rolled_back,
    only_judged_comments_are_examples,
    the_server_learns_the_model_that_the_command_does,
    a_server_with_no_folder_keeps_a_model_and_says_when_a_folder_drops_it,
);

const SPAM: &str = "the view was lovely, cheap pills 加微信";
const INNOCENT: &str = "the train was late again 很好看";

/// Made-up texts, each with whether it is spam.
fn labelled(count: usize) -> impl Iterator<Item = (String, bool)> {
    let words = ["the", "train", "was", "late", "again", "lovely", "view", "火车", "很", "好看"];
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |number| {
        let mut text: Vec<_> = (0..8).map(|_| random.choice(words).unwrap()).collect();
        let is_spam = number % 3 == 0;
        text.extend(is_spam.then(|| random.choice(["cheap pills", "加微信领红包"]).unwrap()));
        (text.join(" "), is_spam)
    })
}

fn deleted_by(id: &str, actor: &str, reason: &str) -> v1::Event {
    event(v1::event::Kind::Status(v1::StatusEvent {
        comment_id: id.into(),
        status: v1::Status::Deleted.into(),
        actor_id: actor.into(),
        reason: reason.into(),
    }))
}

/// 600 comments in seven other topics, of which a moderator has removed the 200 that are spam.
async fn moderate(site: &Site) {
    let events = labelled(600).enumerate().flat_map(|(number, (text, is_spam))| {
        let id = format!("c{number}");
        let events =
            [Some(post(&id).saying(&text)), is_spam.then(|| deleted_by(&id, "mod", "Spam"))];
        events.into_iter().flatten().map(move |one| one.in_topic(&format!("old{}", number % 7)))
    });
    site.publish(events).await;
}

/// Returns the flag that names the file.
fn write_examples(site: &Site, rows: impl Iterator<Item = (String, bool)>) -> String {
    let rows: String = rows.map(|(text, is_spam)| format!("{text};{is_spam}\r\n")).collect();
    fs::write(site.path("examples.csv"), format!("\u{feff}Text;Label\r\n{rows}")).unwrap();
    format!("--examples={}", site.path("examples.csv").display())
}

async fn succeed(site: &Site, arguments: &[&str]) -> String {
    let printed = site.run(arguments).await;
    assert!(printed.succeeded, "{}{}", printed.stdout, printed.stderr);
    printed.stdout
}

async fn refusal(site: &Site, arguments: &[&str]) -> String {
    let printed = site.run(arguments).await;
    assert!(!printed.succeeded, "{}", printed.stdout);
    printed.stderr
}

async fn risk(site: &Site, comment: &str) -> f64 {
    site.explain(comment, "", "best").await.factors["removal_risk"]
}

async fn a_saved_model_sinks_old_and_new_spam_until_it_is_rolled_back(mut site: Site) {
    moderate(&site).await;
    site.publish([post("spam").saying(SPAM), tally("spam", 9, 0), post("fine").saying(INNOCENT)])
        .await;
    assert_eq!(site.order("best").await, ["spam", "fine"]);

    let tried = succeed(&site, &["learn", "--preview", TOPIC]).await;
    for said in ["200 removed and 402 kept", "precision", "2 of 2 comments move", "Nothing was"] {
        assert!(tried.contains(said), "{tried}");
    }
    assert_eq!(risk(&site, "spam").await, 0.0);

    // Its own label as a kept comment would be learned too.
    site.publish([report("spam", "ann", false)]).await;
    assert!(succeed(&site, &["learn", "--save"]).await.ends_with("Revision 2 is in force.\n"));
    site.publish([report("spam", "ann", true)]).await;
    assert_eq!(site.order("best").await, ["fine", "spam"]);
    let old = risk(&site, "spam").await;
    assert!(old > 0.8 && risk(&site, "fine").await < 0.2, "{old}");
    site.verify().await;

    // A new comment is weighed as it is posted, and a restart has no need to read its text again.
    let disguised = SPAM.replace("cheap", "**CH\u{200b}еap**");
    let posts = [post("new").saying(SPAM), post("disguised").saying(&disguised)];
    site.publish(posts).await;
    site.restart().await;
    assert_eq!(risk(&site, "new").await, old);
    assert_eq!(risk(&site, "disguised").await, old);
    assert!(site.server.metric("upthread_texts_reweighed_total").await <= 2.0);
    site.publish([post("new").saying(INNOCENT)]).await;
    assert!(risk(&site, "new").await < 0.2);

    let diff = site.revisions().await.remove(0).differences.remove(0);
    assert!(diff.path == "removal.model" && diff.diff.contains("200 removed"), "{diff:?}");
    let (_, policy) = site.server.json("PolicyService/GetPolicy", "{}").await;
    assert!(!policy.to_string().contains("weights ="));

    succeed(&site, &["rollback", "1"]).await;
    assert_eq!(risk(&site, "spam").await, 0.0);
    assert!(!site.path("formulas/removal.model").exists());
}

async fn the_server_learns_the_model_that_the_command_does(site: Site) {
    use v1::learning::Stage;

    let run = async |ignore_reasons: Vec<String>| {
        let mut policy = site.server.policy();
        policy.start_learning(v1::StartLearningRequest { ignore_reasons }).await.unwrap();
        let mut run = v1::Learning::default();
        eventually("the run's end", async || {
            let answer = policy.get_learning(v1::GetLearningRequest {}).await.unwrap();
            run = answer.into_inner().learning.unwrap();
            matches!(run.stage(), Stage::Done | Stage::Failed)
        })
        .await;
        run
    };
    moderate(&site).await;
    let failed = run(vec!["SPAM".into()]).await;
    assert!(failed.error.contains("0 removed and 400 kept") && failed.model.is_none());

    let model = run(Vec::new()).await.model.unwrap();
    let out = format!("--out={}", site.path("").display());
    let report = succeed(&site, &["learn", &out, "--json"]).await;
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["auc"], model.auc);
    assert!(model.file.unwrap().text == fs::read_to_string(site.path("removal.model")).unwrap());
    assert!(model.useful && site.policy_status().await.revision == 1);
}

async fn only_judged_comments_are_examples(site: Site) {
    let by = |id: &str, author| post(id).by(author).saying(id);
    let long = "评".repeat(80_000);
    site.publish([
        by("kept", "ann"),
        post("long").saying(&long),
        post("blank"),
        by("removed", "ann"),
        deleted_by("removed", "mod", "abuse"),
        by("removed by nobody named", "ann"),
        delete("removed by nobody named"),
        by("restored", "ann"),
        delete("restored"),
        status("restored", v1::Status::Visible),
        by("withdrawn", "ann"),
        deleted_by("withdrawn", "ann", "typo"),
        deleted_by("withdrawn early", "ann", ""),
        by("held", "ann").pending(),
        by("reported", "ann"),
        report("reported", "bob", false),
        by("of a banned user", "troll"),
        by("removed before a ban", "troll"),
        delete("removed before a ban"),
        by("erased", "gone"),
        delete("erased"),
        by("in a deleted topic", "ann").in_topic("hidden"),
        delete("").in_topic("hidden"),
    ])
    .await;
    site.publish([
        by("withdrawn early", "ann"),
        standing("troll", Standing::Banned),
        standing("gone", Standing::Erased),
    ])
    .await;

    let expected = json!([
        {"text": "kept"},
        {"text": long[..7998]},
        {"text": "removed", "removed": true, "reason": "abuse"},
        {"text": "removed before a ban", "removed": true},
        {"text": "removed by nobody named", "removed": true},
        {"text": "restored"},
    ]);
    let sorted = |examples: &Value| -> BTreeSet<_> {
        examples.as_array().unwrap().iter().map(Value::to_string).collect()
    };
    eventually("the ban and the erasure have reached the comments", async || {
        let (_, page) = site.server.json("AdminService/ListExamples", "{}").await;
        assert_eq!(page["totalSize"], page["scanned"].to_string());
        sorted(&page["examples"]) == sorted(&expected)
    })
    .await;
    let (code, _) = site.server.json("AdminService/ListExamples", r#"{"pageToken": "x"}"#).await;
    assert_eq!(code, 400);

    let request = r#"{"filter": "FILTER_BY_USER", "userId": "ann"}"#;
    let (_, found) = site.server.json("AdminService/FindComments", request).await;
    let mut found = found["comments"].as_array().unwrap().iter();
    let withdrawn = found.find(|one| one["commentId"] == "withdrawn").unwrap();
    assert!(withdrawn["deletedByAuthor"] == true && withdrawn["statusReason"] == "typo");
}

async fn a_server_with_no_folder_keeps_a_model_and_says_when_a_folder_drops_it(mut site: Site) {
    let examples = write_examples(&site, labelled(300));
    let learn = ["learn", &examples, "--only-examples", "--save"];
    site.publish([post("spam").saying(SPAM)]).await;

    // The watched folder would undo it.
    let follower = site.process("admin").await;
    let printed = upthread(&[&learn[..], &["--server", &follower.address]].concat()).await;
    assert!(!printed.succeeded && printed.stderr.contains("--out DIR"), "{}", printed.stderr);
    drop(follower);

    site.restart_without_folder().await;
    assert!(succeed(&site, &learn).await.ends_with("Revision 2 is in force.\n"));
    assert!(succeed(&site, &learn).await.ends_with("in force already.\n"));
    succeed(&site, &["rollback", "1"]).await;
    assert_eq!(risk(&site, "spam").await, 0.0);
    succeed(&site, &["rollback", "2"]).await;
    site.restart_without_folder().await;
    assert!(risk(&site, "spam").await > 0.8);

    site.restart().await;
    assert_eq!(risk(&site, "spam").await, 0.0);
    assert!(site.revisions().await[0].note.contains("no removal.model, which revision 4 had"));
    eventually("a warning", async || site.server.log().contains("no removal.model")).await;
}

#[tokio::test]
async fn a_model_is_written_for_a_read_only_folder_and_previewed() {
    let site = Site::start(SetUp::Embedded).await;
    let (examples, folder) = (write_examples(&site, labelled(300)), site.path("formulas"));
    site.publish([post("spam").saying(SPAM), tally("spam", 9, 0), post("fine").saying(INNOCENT)])
        .await;
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o555)).unwrap();
    assert!(refusal(&site, &["learn", &examples, "--save"]).await.contains("--out DIR"));
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();

    let out = format!("--out={}", site.path("").display());
    succeed(&site, &["learn", &examples, "--only-examples", &out]).await;
    let model = site.path("removal.model").display().to_string();
    assert!(succeed(&site, &["preview", TOPIC, &model]).await.contains("2 of 2 comments move"));

    let file = fs::read_to_string(&model).unwrap();
    site.edit("removal.model", &file).await;
    assert!(refusal(&site, &["save", &model]).await.contains("would replace removal.model"));
    site.save("removal.model", &file[..1000]);
    eventually("a refusal", async || {
        site.policy_status().await.rejection.starts_with("removal.model: not a model")
    })
    .await;
    assert!(risk(&site, "spam").await > 0.8);
}

#[tokio::test]
async fn too_few_examples_or_a_model_that_guesses_are_refused() {
    let site = Site::start(SetUp::Embedded).await;
    assert!(refusal(&site, &["learn"]).await.contains("0 removed and 0 kept"));

    let mut random = fastrand::Rng::with_seed(2);
    let noise = write_examples(&site, labelled(900).map(|(text, _)| (text, random.bool())));
    assert!(refusal(&site, &["learn", &noise, "--save"]).await.contains("guessing"));
    assert_eq!(site.policy_status().await.revision, 1);

    moderate(&site).await;
    let ignoring = refusal(&site, &["learn", "--ignore-reason=spam"]).await;
    assert!(ignoring.contains("0 removed and 400 kept"), "{ignoring}");

    site.set_score("best", "likes").await;
    let rows = labelled(30).chain([("a stray; separator".into(), true)]);
    let printed = site.run(&["learn", &write_examples(&site, rows), "--save", "--json"]).await;
    assert!(printed.stderr.contains("examples.csv:32: skipped"), "{}", printed.stderr);
    assert!(printed.stderr.contains("no formula reads removal_risk"), "{}", printed.stderr);
    let report: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(report["examples"], json!({"removed": 210, "kept": 420}));
    assert!(report["skipped"] == 1 && report["revision"] == 3, "{report}");
}

/// A site whose moderators removed the spam under three videos, and have not yet seen the fourth.
#[tokio::test]
#[ignore = "needs UPTHREAD_REAL_DATA"]
async fn real_data_spam_stays_off_the_first_page_of_a_video_that_was_not_learned_from() {
    let mut file = csv::Reader::from_path(real_data::path("youtube-spam.csv")).unwrap();
    let rows: Vec<HashMap<String, String>> = file.deserialize().map(Result::unwrap).collect();
    for video in ["Youtube01", "Youtube02", "Youtube03", "Youtube04"] {
        let mut site = Site::start(SetUp::Embedded).await;
        site.restart_without_folder().await;
        let import = async |wanted: &dyn Fn(&str) -> bool| {
            let mut table = csv::Writer::from_path(site.path("comments.csv")).unwrap();
            let header = ["topic_id", "comment_id", "author_id", "time", "text", "status"];
            table.write_record(header).unwrap();
            for row in rows.iter().filter(|row| wanted(&row["VIDEO"])) {
                let status = if row["VIDEO"] != video && row["CLASS"] == "1" { "spam" } else { "" };
                let cells = ["VIDEO", "COMMENT_ID", "AUTHOR", "DATE", "CONTENT"];
                table.write_record(cells.map(|name| &*row[name]).iter().chain([&status])).unwrap();
            }
            drop(table);
            succeed(&site, &["import", site.path("comments.csv").to_str().unwrap()]).await;
        };
        import(&|other| other != video).await;
        let learned = succeed(&site, &["learn", "--save"]).await;
        import(&|other| other == video).await;

        let page = site.page(Request { topic_id: video.into(), ..request_for("", "") }).await;
        let is_spam =
            |id: &str| rows.iter().any(|row| row["COMMENT_ID"] == id && row["CLASS"] == "1");
        let spam: Vec<_> = page.comments.iter().filter(|one| is_spam(&one.comment_id)).collect();
        println!("{learned}{video}: {} of the top {} are spam", spam.len(), page.comments.len());
        assert!(page.comments.len() == 20 && spam.len() <= 2, "{video}: {spam:#?}");
    }
}
