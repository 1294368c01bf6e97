//! What edits of the policy do to experiments.

use v1::draft_traffic_request::{Change, Start, Stop};

use super::*;

on_both!(
    only_an_edit_that_every_arm_shares_keeps_the_phase,
    a_phase_that_was_stored_without_recipes_outlives_a_new_phrase,
    a_draft_starts_ramps_stops_and_ships_and_tells_the_real_share,
);

const DEMOTE: &str = "words/demote.txt";

fn file(path: &str, text: &str) -> v1::PolicyFile {
    v1::PolicyFile { path: path.into(), text: text.into(), ..Default::default() }
}

async fn endings(site: &Site, edits: Vec<v1::PolicyFile>, revision: i32) -> Vec<String> {
    let request = v1::PreviewPhasesRequest { edits, revision };
    let answer = site.server.experiments().preview_phases(request).await.unwrap().into_inner();
    answer.endings.into_iter().map(|ending| ending.summary).collect()
}

/// `best` reads both built-in word lists, and `plain` only one.
async fn run_best_against_plain(site: &Site) {
    site.set_score("plain", "likes - words.demote - removal_risk").await;
    run(site, "arms = [{ strategy = 'best', weight = 0.5 }, { strategy = 'plain', weight = 0.5 }]")
        .await;
}

async fn only_an_edit_that_every_arm_shares_keeps_the_phase(site: Site) {
    run_best_against_plain(&site).await;
    site.publish(thread(2, |_| 0)).await;
    let early = page_for(&site, "ann").await;
    assert!(endings(&site, vec![file(DEMOTE, "cheap pills")], 0).await.is_empty());
    site.edit(DEMOTE, "cheap pills").await;
    site.edit("words/unread.txt", "anything").await;
    site.publish([seen("ann", &early), seen("bo", &page_for(&site, "bo").await)]).await;
    let report = report_of(&site, 0).await;
    assert_eq!((report.phase, readers(&report)), (1, 2));
    let marks = report.details.unwrap().shared_edits;
    let marks: Vec<_> = marks.iter().map(|edit| (edit.revision, edit.sources.join(" "))).collect();
    assert_eq!(marks, [(4, DEMOTE.to_owned())]);
    assert!(
        site.run(&["report", "x"]).await.stdout.contains("revision 4 changed words/demote.txt")
    );

    assert_eq!(endings(&site, vec![], 1).await, ["x ends. Its report stays."]);
    assert!(endings(&site, vec![], 3).await.is_empty());
    assert!(endings(&site, vec![file("strategies/plain.toml", "faulty")], 0).await.is_empty());
    let edits = [
        (
            "words/boost.txt",
            "recipe",
            "words/boost.txt changes, and plain doesn't read it as another arm does",
        ),
        ("strategies/plain.toml", "score = 'likes - words.demote'", "the strategy plain changes"),
    ];
    for (phase, (path, text, reason)) in (2..).zip(edits) {
        let warning = format!("x starts again as phase {phase}: {reason}.");
        let local = site.path(path.rsplit('/').next().unwrap());
        std::fs::write(&local, text).unwrap();
        let printed = site.run(&["save", local.to_str().unwrap(), "--force"]).await;
        assert!(printed.succeeded && printed.stderr.contains(&warning), "{}", printed.stderr);
        assert_eq!(report_of(&site, 0).await.phase, phase);
    }
}

async fn a_phase_that_was_stored_without_recipes_outlives_a_new_phrase(mut site: Site) {
    run_best_against_plain(&site).await;
    site.sql("UPDATE phases SET recipes = '' RETURNING recipes").await;
    site.restart().await;
    site.edit(DEMOTE, "cheap pills").await;
    assert_eq!(report_of(&site, 0).await.phase, 1);
}

async fn a_draft_starts_ramps_stops_and_ships_and_tells_the_real_share(site: Site) {
    run(&site, &split(0.5)).await;
    let draft = async |key: &str, change| {
        let request = v1::DraftTrafficRequest { experiment: key.into(), change: Some(change) };
        site.server.experiments().draft_traffic(request).await.map(|draft| draft.into_inner())
    };
    let save = async |key: &str, change| {
        let v1::DraftTrafficResponse { edit, etag, .. } = draft(key, change).await.unwrap();
        let request =
            v1::SavePolicyRequest { edits: Vec::from_iter(edit), etag, ..Default::default() };
        site.server.policy().save_policy(request).await.unwrap();
        site.run(&["report"]).await.stdout
    };
    let start = |challenger: &str| {
        let (control, challenger) = ("best".into(), challenger.into());
        Change::Start(Start { control, challenger, coverage: 0.2, ..Default::default() })
    };
    assert!(save("y", start("hot")).await.contains("y gets 0.0% of readers, behind x."));
    assert!(save("x", Change::Coverage(0.25)).await.contains("y gets 15.0% of readers, behind x."));
    assert!(save("x", Change::Stop(Stop {})).await.contains("y gets 20.0% of readers."));
    for (key, change, code) in [
        ("x", start("hot"), Code::InvalidArgument),
        ("z", start("unknown"), Code::InvalidArgument),
        ("x", Change::Stop(Stop {}), Code::NotFound),
        ("y", Change::Coverage(f64::NAN), Code::InvalidArgument),
        ("y", Change::Ship("top".into()), Code::InvalidArgument),
    ] {
        assert_eq!(draft(key, change).await.unwrap_err().code(), code, "{key}");
    }
    save("y", Change::Ship("hot".into())).await;
    assert_eq!(page_for(&site, "").await.strategy, "hot");
}
