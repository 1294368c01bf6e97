//! Previewing, saving and rolling back.

use std::{fs, os::unix::fs::PermissionsExt};

use tonic::{Code, Status};

use crate::harness::*;

on_both!(
    a_preview_is_the_order_that_saving_serves_and_rolling_back_undoes,
    a_save_is_refused_whole_if_it_is_faulty_or_the_folder_has_changed,
    a_read_only_folder_or_none_hands_back_the_files,
);

fn file(path: &str, text: &str) -> v1::PolicyFile {
    v1::PolicyFile { path: path.into(), text: text.into(), deleted: false }
}

async fn etag(server: &Process) -> String {
    server.policy().get_policy(v1::GetPolicyRequest::default()).await.unwrap().into_inner().etag
}

async fn save(
    server: &Process,
    etag: &str,
    edits: Vec<v1::PolicyFile>,
) -> Result<v1::PolicyChange, Status> {
    let request = v1::SavePolicyRequest { edits, etag: etag.into(), note: "Why not".into() };
    server.policy().save_policy(request).await.map(|saved| saved.into_inner().change.unwrap())
}

async fn preview(site: &Site, text: &str) -> v1::PreviewStrategyResponse {
    let edits = vec![file("strategies/top.toml", text)];
    let request = v1::PreviewStrategyRequest {
        topic_id: TOPIC.into(),
        edits,
        strategy: "top".into(),
        page_size: 4,
        ..Default::default()
    };
    site.server.policy().preview_strategy(request).await.unwrap().into_inner()
}

async fn a_preview_is_the_order_that_saving_serves_and_rolling_back_undoes(site: Site) {
    const EDIT: &str = "score = '-likes'\nrerank = '(rank == 3) - rank / 1000'\n";
    site.publish(thread(300, |n| n).chain([pin("c100", true)])).await;
    let (path, before) = (site.path("formulas/strategies/top.toml"), site.order("top").await);
    let original = fs::read_to_string(&path).unwrap();

    let faulty = preview(&site, "\nscore = 'lieks'").await;
    assert_eq!(
        (&*faulty.faults[0].path, faulty.faults[0].line, faulty.entries.len()),
        ("strategies/top.toml", 2, 0)
    );
    let previewed = preview(&site, EDIT).await;
    let moves = |entries: &[v1::PreviewEntry]| {
        Vec::from_iter(
            entries
                .iter()
                .map(|one| format!("{} {}>{}", one.comment_id, one.baseline_rank, one.rank)),
        )
    };
    assert_eq!(moves(&previewed.entries), ["c100 1>1", "c2 298>2", "c0 300>3", "c1 299>4"]);
    assert_eq!(moves(&previewed.dropped), ["c297 4>298", "c298 3>299", "c299 2>300"]);
    assert_eq!((previewed.total_size, previewed.moved), (300, 298));
    assert_eq!(site.order("top").await, before);

    let edits = vec![file("strategies/top.toml", EDIT), file("words/new.txt", "hello")];
    assert_eq!(save(&site.server, &etag(&site.server).await, edits).await.unwrap().revision, 2);
    assert_eq!(site.order("top").await[..4], ["c100", "c2", "c0", "c1"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), EDIT);

    assert_eq!(site.run(&["rollback", "1"]).await.stdout, "Revision 3 is in force.\n");
    assert_eq!((site.order("top").await, fs::read_to_string(&path).unwrap()), (before, original));
    assert!(!site.path("formulas/words/new.txt").exists());

    site.set_score("top", "likes").await;
    let (mut request, mut history) =
        (v1::ListRevisionsRequest { page_size: 3, ..Default::default() }, Vec::new());
    for _ in 0..2 {
        let page = site.server.policy().list_revisions(request.clone()).await.unwrap().into_inner();
        history.extend(page.revisions);
        request.page_token = page.next_page_token;
    }
    let summary = Vec::from_iter(
        history.iter().map(|one| (one.revision, &*one.author, &*one.note, one.differences.len())),
    );
    assert_eq!(
        summary,
        [
            (4, "", "", 1),
            (3, "(no key)", "Roll back to revision 1", 2),
            (2, "(no key)", "Why not", 2),
            (1, "", "", 0)
        ]
    );
    assert!(
        history[2].differences[0].diff.contains("\n+score = '-likes'\n")
            && request.page_token.is_empty()
    );
}

async fn a_save_is_refused_whole_if_it_is_faulty_or_the_folder_has_changed(site: Site) {
    let (good, stale) = (file("strategies/new.toml", "score = 'likes'"), etag(&site.server).await);
    let deletion = v1::PolicyFile { deleted: true, ..file("strategies/best.toml", "") };
    let outside = site.path("outside.toml");
    for bad in [
        file("strategies/top.toml", "score = 'lieks'"),
        deletion,
        file("../outside.toml", ""),
        file(outside.to_str().unwrap(), ""),
        file("strategies/../../outside.toml", ""),
    ] {
        let refusal = save(&site.server, &stale, vec![good.clone(), bad]).await.unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument);
    }
    // Someone is in the middle of an edit, which is not in force.
    site.save("strategies/hot.toml", "score = ");
    assert_eq!(save(&site.server, &stale, vec![good]).await.unwrap_err().code(), Code::Aborted);
    assert!(site.run(&["rollback", "1"]).await.stderr.contains("has changed"));
    assert!(!site.path("formulas/strategies/new.toml").exists() && !outside.exists());
    assert_eq!(site.run(&["rollback", "1", "--force"]).await.stdout, "Revision 1 is in force.\n");

    let base = etag(&site.server).await;
    let rivals = (0..8).map(|n| {
        save(&site.server, &base, vec![file("strategies/top.toml", &format!("score = '{n}'"))])
    });
    let outcomes = futures_util::future::join_all(rivals).await;
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
}

async fn a_read_only_folder_or_none_hands_back_the_files(site: Site) {
    let (folder, edit) =
        (site.path("formulas/strategies"), file("strategies/top.toml", "score = 'likes'"));
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o555)).unwrap();
    for server in [&site.server, &site.process("admin").await] {
        let change = save(server, &etag(server).await, vec![edit.clone()]).await.unwrap();
        assert_eq!((change.revision, change.files_to_commit), (0, vec![edit.clone()]));
    }
    assert_eq!(site.policy_status().await.revision, 1);
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn a_revision_names_the_key_that_saved_it() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name).display().to_string();
    fs::write(
        path("keys.toml"),
        "[[keys]]\nname = 'ranking team'\nsecret = 's3cret'\nscope = 'admin'",
    )
    .unwrap();
    fs::write(path("mine.toml"), "\u{feff}score = 'likes'\r\n").unwrap();
    upthread(&["init", &path("formulas")]).await;
    let server = Process::start(&[
        "serve",
        "--data",
        &path("data"),
        "--formulas",
        &path("formulas"),
        "--keys",
        &path("keys.toml"),
    ])
    .await;
    let run = async |words: &[&str]| {
        upthread(&[words, &["--server", &server.address, "--key=s3cret"]].concat()).await.stdout
    };

    let publish = r#"{"events": [{"topicId": "t", "comment": {"commentId": "c"}}]}"#;
    let headers = "content-type: application/json\r\nauthorization: Bearer s3cret";
    server.http_with("POST /upthread.v1.RescoreService/Publish", headers, publish.as_bytes()).await;
    assert!(run(&["preview", "t", &path("mine.toml")]).await.starts_with("Against best, 0 of 1"));
    assert_eq!(run(&["preview", "mistyped", &path("mine.toml")]).await, "");
    assert_eq!(
        run(&["save", &path("mine.toml"), "--note=A try"]).await,
        "Revision 2 is in force.\n"
    );
    fs::write(path("mine.toml"), "score = 'replies'").unwrap();
    for (base, said) in
        [("--note=No base", ""), ("--base=1", ""), ("--base=2", "Revision 3 is in force.\n")]
    {
        assert_eq!(run(&["save", &path("mine.toml"), base]).await, said);
    }
    let history = run(&["revisions"]).await;
    assert!(
        history.contains("by ranking team: A try\n  strategies/mine.toml\n")
            && history.contains("+score = 'likes'\n"),
        "{history}"
    );
}
