//! Promises 1 and 6: what is acknowledged is kept, counts once, and shows.

use futures_util::future::join_all;

use crate::harness::*;

on_both!(
    acknowledged_likes_survive_kill_9_and_retries_count_once,
    each_role_works_as_its_own_process,
    sigterm_ends_the_server_cleanly,
);

fn likes(writer: u32, round: u32) -> v1::PublishRequest {
    let events = (0..10).map(|n| like("a", &format!("{writer}-{round}-{n}")));
    v1::PublishRequest { events: events.collect() }
}

async fn acknowledged_likes_survive_kill_9_and_retries_count_once(mut site: Site) {
    site.publish([post("a")]).await;
    let write_until_killed = |writer| {
        let mut rescore = site.server.rescore();
        tokio::spawn(async move {
            let mut acknowledged = 0;
            while rescore.publish(likes(writer, acknowledged)).await.is_ok() {
                acknowledged += 1;
            }
            acknowledged
        })
    };
    let writers: Vec<_> = (0..8).map(write_until_killed).collect();
    eventually("many likes", async || site.page(request("top")).await.comments[0].likes > 1000)
        .await;
    site.restart().await;

    let rounds: Vec<_> = join_all(writers).await.into_iter().map(Result::unwrap).collect();
    let acknowledged = 10 * rounds.iter().sum::<u32>();
    assert!(site.page(request("top")).await.comments[0].likes >= acknowledged);

    for (writer, last) in (0..).zip(rounds) {
        site.publish((0..=last).flat_map(|round| likes(writer, round).events)).await;
    }
    assert_eq!(site.page(request("top")).await.comments[0].likes, acknowledged + 8 * 10);
}

async fn each_role_works_as_its_own_process(mut site: Site) {
    let (rescore, resort, rerank) =
        tokio::join!(site.process("rescore"), site.process("resort"), site.process("rerank"));
    let leader = async || {
        rerank
            .rerank()
            .list_comments(request("top"))
            .await
            .unwrap()
            .into_inner()
            .comments
            .remove(0)
            .comment_id
    };
    let publish =
        async |events| rescore.rescore().publish(v1::PublishRequest { events }).await.unwrap();
    let misdirected = rescore.rerank().list_comments(request("top")).await.unwrap_err();
    assert_eq!(misdirected.code(), tonic::Code::Unimplemented);
    assert!(misdirected.message().contains("--roles"), "{misdirected}");

    publish(thread(300, |n| n).collect()).await;
    site.set_score("top", "-likes").await;
    eventually("the reader follows the policy", async || leader().await == "c0").await;
    site.server.kill().await;

    for round in 0..20 {
        publish(vec![tally(&format!("c{round}"), 1000, 0)]).await;
        assert_eq!(leader().await, format!("c{}", round + 1));
    }
    let job = v1::ResortTopicRequest { topic_id: TOPIC.into(), wait: true };
    assert_eq!(resort.resort().resort_topic(job).await.unwrap().into_inner().comments, 300);
    assert_eq!(leader().await, "c20");
}

async fn sigterm_ends_the_server_cleanly(mut site: Site) {
    site.publish([post("a")]).await;
    assert!(site.server.terminate().await);
    site.server = site.process("rerank").await;
    assert_eq!(site.order("top").await, ["a"]);
}

#[tokio::test]
async fn processes_that_start_together_on_an_empty_folder_share_one_store() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["serve".into(), format!("--data={}", folder.path().display())];
    let servers = join_all((0..4).map(|_| Process::start(&arguments))).await;
    for (n, server) in servers.iter().enumerate() {
        let events = vec![post(&n.to_string())];
        server.rescore().publish(v1::PublishRequest { events }).await.unwrap();
    }
    assert_eq!(
        servers[0].rerank().list_comments(request("")).await.unwrap().into_inner().total_size,
        4
    );
}
