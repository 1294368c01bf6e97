mod corrections;
mod guide;

use std::fs;

use crate::harness::*;

on_both!(an_import_changes_nothing_twice_and_yields_to_live_events);

async fn import(site: &Site, name: &str, text: &str) -> Printed {
    import_with(site, name, text, &[]).await
}

async fn import_with(site: &Site, name: &str, text: &str, flags: &[&str]) -> Printed {
    fs::write(site.path(name), text).unwrap();
    site.run(&[&["import", site.path(name).to_str().unwrap()], flags].concat()).await
}

async fn an_import_changes_nothing_twice_and_yields_to_live_events(site: Site) {
    let export = |likes| {
        format!(
            "topic_id,comment_id,time,likes,status,text\nt,a,2024-01-01,{likes},,old\nt,b,,2,,old\n"
        )
    };
    assert!(import(&site, "1.csv", &export(5)).await.succeeded);
    site.publish([
        like("a", "u"),
        post("b").saying("edited"),
        status("b", v1::Status::Pending),
        reply("r", "b"),
    ])
    .await;
    site.counts_are_merged().await;
    let before = site.replies("").await;
    assert!(before[1].placeholder);

    assert!(import(&site, "1.csv", &export(5)).await.succeeded);
    assert_eq!(site.replies("").await, before);
    assert!(import(&site, "2.csv", &export(8)).await.succeeded);
    site.publish([status("b", v1::Status::Visible)]).await;
    let after = site.replies("").await;
    assert_eq!((after[0].likes, &*after[1].text), (9, "edited"));
}

#[tokio::test]
async fn an_export_that_lacks_columns_or_times_wipes_nothing_out() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish([post("c").saying("redacted")]).await;
    let full = "topic_id,comment_id,parent_id,author_id,time,text\nt,b,a,bo,2024-01-01,hello\nt,c,,,,my number\n";
    assert!(import(&site, "1.csv", full).await.succeeded);
    assert!(
        import(&site, "2.csv", "topic_id,comment_id,time,likes\nt,b,2024-01-01,9\n")
            .await
            .succeeded
    );
    let b = &site.replies("a").await[0];
    assert_eq!((&*b.author_id, &*b.text, b.likes), ("bo", "hello", 9));
    assert_eq!(site.replies("").await[1].text, "redacted");
}

#[tokio::test]
async fn a_huge_row_is_skipped_alone() {
    let site = Site::start(SetUp::Embedded).await;
    let printed = import(
        &site,
        "x.csv",
        &format!("topic_id,comment_id,text\nt,a,{}\nt,b,ok", "x".repeat(17 << 20)),
    )
    .await;
    assert!(printed.stderr.contains("x.csv:2: skipped: it has over 1 MiB"), "{}", printed.stderr);
    assert_eq!(site.order("top").await, ["b"]);
}

#[tokio::test]
async fn each_skipped_row_is_reported_by_line_and_the_rest_are_imported() {
    let site = Site::start(SetUp::Embedded).await;
    let printed = import(
        &site,
        "x.csv",
        "topic_id,comment_id,parent_id,likes\nt,a,b,1\nt,b,a,1\n\nt,c,,many\nt,d,,1\n",
    )
    .await;
    assert!(!printed.succeeded);
    assert!(printed.stderr.contains("x.csv:3: skipped: comment.parent_id"), "{}", printed.stderr);
    assert!(printed.stderr.contains("x.csv:5: skipped: likes `many`"), "{}", printed.stderr);
    assert!(
        printed.stdout.contains("Rows imported: 2") && printed.stdout.contains("skipped: 2"),
        "{}",
        printed.stdout
    );
    assert!(site.order("top").await.contains(&"d".into()));
}

#[tokio::test]
async fn a_dry_run_needs_no_server_and_shows_the_mapping_the_rows_and_the_counts() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows = "id,pid,text,time,likes,status\na,,Hi,2024-01-01,3,\nb,a,Pills,,-2,spam\n";
    fs::write(&file, rows).unwrap();
    let flags = ["--dry-run", "--topic=t", "--map=comment_id=id", "--map=parent_id=pid"];
    let command = [&["import", file.path().to_str().unwrap(), "--server=127.0.0.1:0"], &flags[..]];
    let printed = upthread(&command.concat()).await;
    let shown = printed.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "table comment_id = id likes = likes parent_id = pid",
        "t a 2024-01-01T00:00:00Z 3 visible Hi t b a 0 -2 deleted Pills",
        "Comments: 2 (replies: 1, pending: 0, deleted: 1, with no author: 2, with no time: 1)",
    ] {
        assert!(printed.succeeded && shown.contains(part), "{shown}{}", printed.stderr);
    }
}

#[tokio::test]
async fn a_fault_in_the_last_row_stops_the_import_before_the_first_is_sent() {
    let site = Site::start(SetUp::Embedded).await;
    let rows: String = (0..6000).map(|id| format!("t,c{id},\n")).collect();
    let file = format!("topic_id,comment_id,deleted_at\n{rows}t,last,2024-01-01\n");
    let printed = import(&site, "x.csv", &file).await;
    assert!(printed.stderr.contains("--map deleted=deleted_at"), "{}", printed.stderr);
    assert!(!printed.succeeded && site.order("top").await.is_empty());
}
