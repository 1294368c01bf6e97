//! Previewing, saving and rolling back.

use std::{fs, os::unix::fs::PermissionsExt};

use tonic::{Code, Status};

use crate::harness::*;

on_both!(
    a_preview_is_the_order_that_saving_serves_and_rolling_back_undoes,
    a_save_is_refused_whole_if_it_is_faulty_or_the_folder_has_changed,
    a_read_only_folder_or_none_hands_back_the_files,
    the_busiest_topics_are_summed_up_with_scores_that_are_not_finite,
    a_long_list_is_read_merged_and_compared_apart_from_the_other_files,
    an_explanation_gives_the_interleaved_place_and_names_a_block,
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

async fn the_busiest_topics_are_summed_up_with_scores_that_are_not_finite(site: Site) {
    let topic = |name: String, size| thread(size, |n| n).map(move |one| one.in_topic(&name));
    site.publish((1..=11).flat_map(|n| topic(format!("small{n}"), n))).await;
    site.publish(topic("hidden".into(), 40).chain([delete("").in_topic("hidden")])).await;
    site.publish(thread(30, |n| n)).await;

    // In each topic, the comment with two likes falls to the end, and the others turn round.
    const EDIT: &str = "# Mine\nscore = '-likes + 0 / (likes - 2)'";
    let edits = vec![file("strategies/top.toml", EDIT)];
    let request =
        v1::PreviewBusiestTopicsRequest { edits, strategy: "top".into(), ..Default::default() };
    let summed = site.server.policy().preview_busiest_topics(request).await.unwrap().into_inner();
    let sizes = Vec::from_iter(summed.topics.iter().map(|topic| topic.total_size));
    assert_eq!(sizes, [30, 11, 10, 9, 8, 7, 6, 5, 4, 3]);
    let (first, alone) = (&summed.topics[0], preview(&site, EDIT).await);
    assert_eq!((first.moved, first.mean_shift), (alone.moved, alone.mean_shift));
    assert_eq!((first.new_on_first_page, first.new_leader), (9, true));
    for (warnings, count) in [(summed.warnings, 10), (alone.warnings, 1)] {
        let [v1::PolicyFault { path, line, message }] = &warnings[..] else {
            panic!("{warnings:?}")
        };
        assert_eq!((&**path, *line), ("strategies/top.toml", 2));
        assert!(message.starts_with(&format!("`score` is not finite for {count} ")), "{message}");
    }
    let reranked = preview(&site, "score = 'likes'\nrerank = '1 / (rank - 1)'").await.warnings;
    assert!(reranked[0].message.starts_with("`rerank` is not finite for 1 "), "{reranked:?}");

    fs::write(site.path("top.toml"), EDIT).unwrap();
    let path = site.path("top.toml").display().to_string();
    let printed = site.run(&["preview", "small3", &path, "--busiest"]).await.stdout;
    for said in ["3.    ↓2  not finite", "small11", "for 10 of the comments"] {
        assert!(printed.contains(said), "{printed}");
    }
    site.edit("strategies/top.toml", EDIT).await;
    assert!(site.explain("c2", "", "top").await.non_finite);
}

async fn a_long_list_is_read_merged_and_compared_apart_from_the_other_files(site: Site) {
    // It comes before the other new file, and takes more than all the room for differences.
    const LIST: &str = "words/a.txt";
    let list: String = (0..6000).map(|n| format!("phrase{n}\t2\n")).collect();
    let edits = vec![file(LIST, &list), file("words/z.txt", "spam 2\n")];
    save(&site.server, &etag(&site.server).await, edits).await.unwrap();
    let mut policy = site.server.policy();

    let read = policy.get_policy(v1::GetPolicyRequest::default()).await.unwrap().into_inner();
    assert_eq!(read.omitted_paths, [LIST, "words/boost.txt", "words/demote.txt", "words/z.txt"]);
    let one = policy.get_policy_file(v1::GetPolicyFileRequest { path: LIST.into() }).await;
    assert_eq!(one.unwrap().into_inner().file, Some(file(LIST, &list)));
    let checked = policy.check_policy(v1::CheckPolicyRequest::default()).await.unwrap();
    assert_eq!(checked.get_ref().warnings[0].path, "words/z.txt");

    let base = list.replace("phrase7\t2", "phrase7\t1");
    for (from, to, conflicts) in [("phrase8\t2", "phrase8\t3", 0), ("phrase7\t1", "phrase7\t3", 1)]
    {
        let (edit, base) = (Some(file(LIST, &base.replace(from, to))), Some(file(LIST, &base)));
        let merged = policy.merge_policy_file(v1::MergePolicyFileRequest { edit, base }).await;
        let v1::MergePolicyFileResponse { merged, conflict_lines } = merged.unwrap().into_inner();
        assert_eq!(conflict_lines, [8].repeat(conflicts));
        assert!(merged.unwrap().text == list.replace(&to.replace('3', "2"), to));
    }

    let back = v1::DiffPolicyRequest { revision: 1, ..Default::default() };
    let diff = policy.diff_policy(back.clone()).await.unwrap().into_inner();
    let [long, short] = &diff.differences[..] else { panic!("{}", diff.differences.len()) };
    assert!(long.cut_short && long.deleted && long.lines_removed == 6000);
    assert!(!short.cut_short && short.diff.ends_with("-spam 2\n"));
    assert_eq!((diff.undone.len(), &*diff.undone[0].note), (1, "Why not"));
    assert!(!diff.loses_unrecorded_edits);
    let whole =
        v1::DiffPolicyRequest { revision: 2, from_revision: 1, path: LIST.into(), edits: vec![] };
    let whole = policy.diff_policy(whole).await.unwrap().into_inner().differences.remove(0);
    assert!(whole.created && whole.diff.ends_with("+phrase5999\t2\n"));
    site.save("strategies/hot.toml", "score = ");
    assert!(policy.diff_policy(back).await.unwrap().get_ref().loses_unrecorded_edits);
}

async fn an_explanation_gives_the_interleaved_place_and_names_a_block(site: Site) {
    use v1::explain_comment_response::Block;

    site.set_score("least", "-likes").await;
    let rules = "default = 'top'\n[[experiments]]\nkey = 'e'\nkind = 'interleaving'\n\
                 arms = [{ strategy = 'top' }, { strategy = 'least' }]";
    site.edit("traffic.toml", rules).await;
    site.publish(thread(30, |n| n)).await;
    // Both want the 30th.
    for (place, entry) in (1..30).zip(site.walk(request_for("ann", "")).await) {
        let explained = site.explain(&entry.comment_id, "ann", "").await;
        let (picker, other) = if entry.likes < 15 { ("least", "top") } else { ("top", "least") };
        assert_eq!((explained.final_rank, explained.offline_rank), (place, (place + 1) / 2));
        assert_eq!((&*explained.strategy, &*explained.interleaved_with), (picker, other));
    }
    for (place, entry) in
        (1..).zip(site.walk(Request { page_size: 3, ..request_for("ann", "") }).await)
    {
        let (topic_id, comment_id, viewer_id) = (TOPIC.into(), entry.comment_id, "ann".into());
        let request = v1::ExplainCommentRequest {
            topic_id,
            comment_id,
            viewer_id,
            page_size: 3,
            ..Default::default()
        };
        assert_eq!(
            site.server.rerank().explain_comment(request).await.unwrap().get_ref().final_rank,
            place
        );
    }
    assert_eq!(site.explain("c0", "ann", "top").await.interleaved_with, "");

    site.publish([
        post("alone").by("troll"),
        post("answered").by("troll"),
        reply("answer", "answered").by("bo"),
        post("gone").by("bo"),
        reply("jeer", "gone").by("troll"),
        delete("gone"),
        tie("ann", Tie::Block, "troll"),
    ])
    .await;
    for (id, block, is_listed) in [
        ("alone", Block::Author, false),
        ("answered", Block::Author, true),
        ("answer", Block::Unspecified, true),
        ("gone", Block::Replies, false),
    ] {
        let explained = site.explain(id, "ann", "").await;
        assert_eq!((explained.block(), explained.final_rank > 0), (block, is_listed), "{id}");
    }
    let printed = site.run(&["explain", TOPIC, "alone", "--viewer=ann"]).await.stdout;
    assert!(printed.contains("not listed for ann. They have blocked its author."), "{printed}");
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
