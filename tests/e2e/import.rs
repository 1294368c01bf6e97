use std::fs;

use crate::harness::*;

on_both!(an_import_changes_nothing_twice_and_yields_to_live_events);

async fn import(site: &Site, name: &str, text: &str) -> Printed {
    fs::write(site.path(name), text).unwrap();
    site.run(&["import", site.path(name).to_str().unwrap()]).await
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
