//! `upthread export` going on from where it was.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn it_follows_through_a_lost_connection_and_goes_on_from_its_file() {
    let site = Site::start(SetUp::Embedded).await;
    site.publish([post("before")]).await;
    let (proxy, file) = (Proxy::to(&site.server.address).await, site.path("cursor"));
    let flags = ["--cursor-file", file.to_str().unwrap()];
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_upthread"));
    command.args(["export", "--follow", "--server", &proxy.address]).args(flags);
    command.env_clear().stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut until = async |text: &str| {
        let read = async { while !printed.next_line().await.unwrap().unwrap().contains(text) {} };
        tokio::time::timeout(std::time::Duration::from_secs(60), read).await.expect(text);
    };
    until("before").await;
    until("\"end\"").await;

    proxy.cut();
    assert!(notes.next_line().await.unwrap().unwrap().contains("trying again"));
    let saved = fs::read_to_string(&file).unwrap();
    site.publish([post("meanwhile")]).await;
    proxy.mend();
    until("meanwhile").await;
    eventually("it saves its place", async || fs::read_to_string(&file).unwrap() != saved).await;
    child.kill().await.unwrap();

    site.publish([post("after"), delete("before")]).await;
    let since = lines(&site.export(&flags).await);
    assert_eq!((since.len(), &since[0]["comment"]["commentId"]), (2, &json!("after")));
    assert_eq!(site.export(&flags).await, "");
    assert_eq!(lines(&site.export(&["--decisions"]).await), since[1..]);

    site.sql("DELETE FROM change_log").await;
    let refused = site.run(&["export", flags[0], flags[1]]).await;
    assert!(
        !refused.succeeded && refused.stderr.contains("To start over, delete"),
        "{}",
        refused.stderr
    );
}
