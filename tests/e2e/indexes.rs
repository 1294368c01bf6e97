//! Promises 2 and 3: indexes are disposable, and the scores in one are comparable.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use upthread_domain::{TopicId, UserId};
use upthread_jobs::Task;

use crate::harness::*;

on_both!(
    no_vote_is_lost_to_a_resort_a_reload_or_a_flush,
    a_comment_gains_nothing_by_being_rescored_later,
    a_vote_rescores_one_comment_and_a_topic_factor_resorts_all,
    a_thousand_readers_of_a_cold_topic_cause_one_build,
    a_large_resort_does_not_starve_small_topics,
    a_kept_first_page_gives_way_to_a_write_an_edit_and_a_flush,
    verify_fails_if_there_is_nothing_to_check,
    verify_leaves_out_only_what_waits_for_a_job_and_says_so,
    verify_checks_an_index_that_waits_for_a_resort,
);

async fn resort(site: &Site) -> i32 {
    let job = v1::ResortTopicRequest { topic_id: TOPIC.into(), wait: true };
    site.server.resort().resort_topic(job).await.unwrap().into_inner().comments
}

async fn no_vote_is_lost_to_a_resort_a_reload_or_a_flush(site: Site) {
    const SIZE: usize = 600;
    site.publish(thread(SIZE as u32, |_| 0)).await;
    let done = AtomicBool::new(false);
    let going = || !done.load(Ordering::Relaxed);

    let vote = async |seed| {
        let (mut random, mut liked) = (fastrand::Rng::with_seed(seed), Vec::new());
        while going() {
            let comment = random.usize(..SIZE);
            site.publish([like(&format!("c{comment}"), &format!("{seed}-{}", liked.len()))]).await;
            liked.push(comment);
        }
        liked
    };
    let disturb = async {
        while going() {
            resort(&site).await;
            site.page(request("top")).await;
        }
    };
    let reload = async {
        for weight in 1..=3 {
            if let Some(stores) = &site.stores {
                stores.command::<()>(&["FLUSHDB"]).await;
            }
            site.set_score("top", &format!("{weight} * likes")).await;
        }
        resort(&site).await;
        done.store(true, Ordering::Relaxed);
    };
    let (liked, (), ()) = tokio::join!(join_all((0..4).map(vote)), disturb, reload);

    let mut expected: Vec<_> = (0..SIZE).map(|n| (format!("c{n}"), 0)).collect();
    liked.into_iter().flatten().for_each(|comment| expected[comment].1 += 1);
    expected.sort_by_key(|(_, likes)| std::cmp::Reverse(*likes));
    let served = site.walk(Request { page_size: 200, ..request("top") }).await;
    assert_eq!(served.into_iter().map(|c| (c.comment_id, c.likes)).collect::<Vec<_>>(), expected);
    site.verify().await;
}

async fn a_comment_gains_nothing_by_being_rescored_later(site: Site) {
    site.edit("strategies/ripening.toml", "score = 'age_hours + 0 * likes'\nrefresh = '1h'").await;
    let twins: Vec<_> = (100..400).map(|n| n.to_string()).collect();
    let an_hour_ago = now() - HOUR;
    site.publish(twins.iter().map(|id| post(id).at(an_hour_ago))).await;
    assert_eq!(site.order("ripening").await, twins);
    site.publish([like("399", "u"), like("150", "u")]).await;
    assert_eq!(site.order("ripening").await, twins);
    site.verify().await;
}

async fn a_thousand_readers_of_a_cold_topic_cause_one_build(site: Site) {
    site.publish(thread(3000, |n| n)).await;
    let read = |n: u32| Request {
        page_size: (1 + n % 50) as i32,
        fresh: n.is_multiple_of(10),
        ..request_for(&format!("u{n}"), "best")
    };
    for page in join_all((0..1000).map(|n| site.page(read(n)))).await {
        assert_eq!(page.comments[0].comment_id, "c2999");
    }
    assert_eq!(site.server.metric("upthread_list_builds_total").await, 1.0);
}

/// The benchmark does the same beside a resort of 1,000,000.
async fn a_large_resort_does_not_starve_small_topics(site: Site) {
    site.publish((0..100_000).map(|n| post(&n.to_string()).in_topic("large"))).await;
    site.publish(thread(10, |n| n)).await;
    let resort = async |topic: &str, wait| {
        let request = v1::ResortTopicRequest { topic_id: topic.into(), wait };
        site.server.resort().resort_topic(request).await.unwrap();
    };
    resort("large", false).await;
    resort(TOPIC, true).await;
    let status = site.server.resort().get_resort_status(v1::GetResortStatusRequest {}).await;
    assert_eq!(status.unwrap().into_inner().running, 1, "the small one waited for the large one");
    assert_eq!(site.page(request("best")).await.comments.len(), 10);
}

async fn a_kept_first_page_gives_way_to_a_write_an_edit_and_a_flush(site: Site) {
    site.set_score("s", "likes").await;
    site.publish(thread(2, |n| n)).await;
    let kept = Request { fresh: false, ..request("s") };
    site.comes_to(kept.clone(), &[("c1", 1.0), ("c0", 0.0)]).await;
    site.publish([tally("c0", 5, 0)]).await;
    site.comes_to(kept.clone(), &[("c0", 5.0), ("c1", 1.0)]).await;
    site.edit("strategies/s.toml", "score = 'likes'\nrerank = 'rank'").await;
    assert_eq!(ids(&site.page(kept.clone()).await.comments), ["c1", "c0"]);

    let Some(stores) = &site.stores else { return };
    stores.command::<()>(&["FLUSHDB"]).await;
    eventually("the index is built again", async || {
        site.page(kept.clone()).await;
        !stores.command::<Vec<String>>(&["KEYS", "*#live"]).await.is_empty()
    })
    .await;
    stores.to_redis.cut();
    eventually("the page says what it lacks", async || {
        site.page(kept.clone()).await.degraded == ["index"]
    })
    .await;
}

async fn a_vote_rescores_one_comment_and_a_topic_factor_resorts_all(site: Site) {
    site.set_score("near", "-abs(likes - topic.ideal)").await;
    site.publish(thread(300, |n| n + 1)).await;
    let leader = async || site.page(request("near")).await.comments.remove(0).comment_id;
    let builds = async || site.server.metric("upthread_list_builds_total").await;
    assert_eq!((leader().await, builds().await), ("c0".into(), 1.0));

    site.publish([tally("c299", 0, 0)]).await;
    assert_eq!((leader().await, builds().await), ("c299".into(), 1.0));

    site.publish([topic_signal("ideal", 250.0)]).await;
    eventually("a worker resorts it, with no reader", async || builds().await > 1.0).await;
    assert_eq!(leader().await, "c249");
}

async fn verify_fails_if_there_is_nothing_to_check(site: Site) {
    site.publish([post("a")]).await;
    let printed = site.run(&["verify"]).await;
    assert!(!printed.succeeded && printed.stdout.contains("Nothing was"), "{}", printed.stdout);
    assert!(site.run(&["list", TOPIC]).await.succeeded);
    site.verify().await;
}

/// Takes the task's job as a worker would, and never finishes it.
async fn hold(site: &mut Site, task: Task) {
    site.server.kill().await;
    let store = site.jobs().await;
    store.request(task.clone()).await.unwrap();
    let job = store.claim(task.lane(), Duration::from_secs(3600)).await.unwrap();
    assert_eq!(job.unwrap().task(), Some(task));
    site.restart().await;
}

async fn verify_leaves_out_only_what_waits_for_a_job_and_says_so(mut site: Site) {
    site.set_score("s", "author.karma").await;
    hold(&mut site, Task::Author(UserId::new("ann").unwrap())).await;
    site.publish([post("b").by("bo"), post("a").by("ann")]).await;
    assert_eq!(site.order("s").await, ["b", "a"]);
    site.verify().await;

    site.publish([post("alone").by("ann").in_topic("hers")]).await;
    site.page(Request { topic_id: "hers".into(), ..request("s") }).await;
    site.publish([user_signal("ann", "karma", 5.0)]).await;
    let printed = site.run(&["verify"]).await;
    assert_eq!(
        printed.stdout,
        "topic \"hers\", top level, s: skipped, because all its comments wait for their authors' jobs\n\
         Comments left out until their authors' jobs finish: 1.\n\
         Live indexes checked: 1. Skipped: 1. Run it again to check those.\n"
    );
    assert!(!printed.succeeded);

    // Her job is no excuse for the score of his comment.
    let Some(stores) = &site.stores else { return };
    let keys: Vec<String> = stores.command(&["KEYS", "upthread:*:{t}:s:*"]).await;
    let members: Vec<String> = stores.command(&["ZRANGE", &keys[0], "0", "0"]).await;
    stores.command::<()>(&["ZADD", &keys[0], "99", &members[0]]).await;
    let found = site.run(&["verify"]).await.stdout;
    assert!(found.contains("comments: 1, such as \"b\""), "{found}");
}

async fn verify_checks_an_index_that_waits_for_a_resort(mut site: Site) {
    site.set_score("s", "topic.weight").await;
    hold(&mut site, Task::Resort(TopicId::new(TOPIC).unwrap())).await;
    site.publish([post("a")]).await;
    site.order("s").await;
    site.publish([topic_signal("weight", 2.0)]).await;
    site.verify().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn an_index_built_by_a_clock_an_hour_ahead_does_not_freeze_ages() {
    let site = Site::start(SetUp::Production).await;
    let stores = site.stores.as_ref().unwrap();
    site.set_score("age", "floor(age_hours)").await;
    site.set_score("other", "-floor(age_hours)").await;
    site.publish([post("a").at(now() - HOUR / 2)]).await;
    site.order("age").await;

    let keys: Vec<String> = stores.command(&["KEYS", "*#live"]).await;
    let (field, stamp): (String, String) = stores.command(&["HGETALL", &keys[0]]).await;
    let mut parts: Vec<_> = stamp.split(' ').map(String::from).collect();
    parts[2] = ((now() + HOUR) * 1_000_000_000).to_string();
    stores.command::<()>(&["HSET", &keys[0], &field, &parts.join(" ")]).await;

    site.publish([like("a", "u")]).await;
    for strategy in ["other", "age"] {
        assert_eq!(site.scores(request(strategy)).await, [("a".into(), 0.0)], "{strategy}");
    }
    site.verify().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn without_redis_writes_go_on_and_pages_stay_right() {
    let site = Site::start(SetUp::Production).await;
    let line = &site.stores.as_ref().unwrap().to_redis;
    site.publish(thread(300, |n| n)).await;
    assert!(site.page(request("top")).await.degraded.is_empty());

    line.cut();
    site.publish([tally("c0", 1000, 0)]).await;
    let page = site.page(request("top")).await;
    assert_eq!((&*page.comments[0].comment_id, page.degraded), ("c0", vec!["index".into()]));

    line.mend();
    eventually("Redis is used again", async || site.page(request("top")).await.degraded.is_empty())
        .await;
    assert_eq!(site.order("top").await[..2], ["c0", "c299"]);
    site.verify().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn a_refresh_that_storage_fails_is_followed_by_one_that_runs() {
    let site = Site::start(SetUp::Production).await;
    let line = &site.stores.as_ref().unwrap().to_postgres;
    site.edit("strategies/age.toml", "score = 'age_hours * 3600'\nrefresh = '1s'").await;
    site.publish([post("a")]).await;
    let first = site.page(request("age")).await.comments[0].score;

    line.cut();
    let refused =
        site.server.rescore().publish(v1::PublishRequest { events: vec![post("b")] }).await;
    assert_eq!(refused.unwrap_err().code(), tonic::Code::Unavailable);
    assert!(site.server.rerank().list_comments(request("age")).await.is_err());
    line.mend();
    eventually("a refresh", async || {
        let page = site.server.rerank().list_comments(request("age")).await;
        page.is_ok_and(|page| page.get_ref().comments[0].score > first + 1.0)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn verify_finds_a_tampered_zset_and_repairs_it() {
    let site = Site::start(SetUp::Production).await;
    let stores = site.stores.as_ref().unwrap();
    site.publish(thread(5, |n| n)).await;
    site.order("top").await;
    let keys: Vec<String> = stores.command(&["KEYS", "upthread:*:{t}:top:*"]).await;
    let members: Vec<String> = stores.command(&["ZRANGE", &keys[0], "0", "-1"]).await;
    assert!(members.len() == 5 && members[0].contains("|c4"), "{members:?}");
    stores.command::<()>(&["ZADD", &keys[0], "99", &members[0]]).await;

    let found = site.run(&["verify"]).await;
    assert!(!found.succeeded && found.stdout.contains("\"c4\""), "{}", found.stdout);
    assert!(site.run(&["verify", "--repair"]).await.stdout.contains("Repaired: 1."));
    site.verify().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and Redis; use tests/run"]
async fn an_index_that_outlives_a_restore_of_the_database_is_dropped() {
    let mut site = Site::start(SetUp::Production).await;
    site.publish([post("kept")]).await;
    site.server.kill().await;
    site.stores.as_ref().unwrap().copy_database("", "_backup").await;
    site.restart().await;
    site.publish([post("lost")]).await;
    site.publish([post("lost too")]).await;
    assert_eq!(site.order("oldest").await.len(), 3);

    site.server.kill().await;
    site.stores.as_ref().unwrap().copy_database("_backup", "").await;
    site.restart().await;
    for id in ["a", "b", "c"] {
        site.publish([post(id)]).await;
    }
    assert_eq!(site.order("oldest").await, ["kept", "a", "b", "c"]);
    site.verify().await;
}
