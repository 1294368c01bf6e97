//! The admin calls that find topics, users and comments, and report on health.

mod decisions;
mod lists;

use upthread_domain::TopicId;
use upthread_jobs::Task;
use v1::find_comments_request::Filter;

use crate::harness::*;

on_both!(
    comments_are_found_across_topics_until_they_are_dealt_with,
    topics_are_found_by_id_or_title,
    health_tells_of_waiting_jobs_and_a_refused_policy
);

async fn found(site: &Site, filter: Filter, user: &str) -> Vec<String> {
    let mut request = v1::FindCommentsRequest {
        filter: filter.into(),
        user_id: user.into(),
        page_size: 1,
        ..Default::default()
    };
    let mut all = Vec::new();
    loop {
        let page = site.server.admin().find_comments(request.clone()).await.unwrap().into_inner();
        all.extend(page.comments.iter().map(|one| {
            format!("{}/{} {}", one.topic_id, one.comment_id, one.text).trim().to_owned()
        }));
        if page.next_page_token.is_empty() {
            return all;
        }
        request.page_token = page.next_page_token;
    }
}

async fn comments_are_found_across_topics_until_they_are_dealt_with(site: Site) {
    site.publish([
        post("late").by("ann").pending().at(30),
        post("early").by("bo").saying("Hi").pending().at(10).in_topic("u"),
        post("once").by("ann").at(20),
        post("twice").by("ann").at(20).in_topic("u"),
        report("once", "x", false),
        report("twice", "x", false).in_topic("u"),
        report("twice", "y", false).in_topic("u"),
        report("never-posted", "x", false),
    ])
    .await;
    assert_eq!(found(&site, Filter::Pending, "").await, ["u/early Hi", "t/late"]);
    assert_eq!(found(&site, Filter::Reported, "").await, ["u/twice", "t/once"]);

    site.publish([
        status("late", v1::Status::Visible),
        delete("twice").in_topic("u"),
        report("once", "", true),
    ])
    .await;
    assert_eq!(found(&site, Filter::Pending, "").await, ["u/early Hi"]);
    assert_eq!(found(&site, Filter::Reported, "").await, [""; 0]);
    assert_eq!(found(&site, Filter::ByUser, "ann").await, ["t/late", "u/twice", "t/once"]);
}

async fn topics_are_found_by_id_or_title(site: Site) {
    site.publish(
        (0..2100)
            .map(|n| titled(&format!("t{n}"), "Plain"))
            .chain([titled("z", "100% Hand-Pulled 拉面")]),
    )
    .await;
    site.publish([post("c").in_topic("t209")]).await;
    let find = async |query: &str| {
        let found = site
            .server
            .admin()
            .find_topics(v1::FindTopicsRequest { query: query.into() })
            .await
            .unwrap()
            .into_inner();
        Vec::from_iter(found.topics.into_iter().map(|topic| topic.topic_id))
    };
    assert_eq!([find("hand-pulled").await, find("拉面").await, find("%").await], [["z"]; 3]);
    let by_id = find("t20").await;
    assert_eq!((by_id.len(), &*by_id[0], &*by_id[1]), (20, "t20", "t209"));
}

async fn health_tells_of_waiting_jobs_and_a_refused_policy(mut site: Site) {
    let health = async |server: &Process| {
        server.admin().get_health(v1::GetHealthRequest {}).await.unwrap().into_inner()
    };
    site.save("strategies/top.toml", "score = 'lieks'");
    eventually("a rejection", async || {
        health(&site.server).await.policy_rejection.contains("lieks")
    })
    .await;

    site.server.kill().await;
    site.server = site.process("admin").await;
    site.jobs().await.request(Task::Resort(TopicId::new(TOPIC).unwrap())).await.unwrap();
    eventually("a waiting resort", async || {
        let health = health(&site.server).await;
        health.store_up
            && health.index_up
            && health
                .queues
                .iter()
                .any(|queue| queue.name == "resort" && queue.queued == 1 && queue.lag_seconds > 0.0)
    })
    .await;
}
