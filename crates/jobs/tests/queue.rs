//! The queue and its workers, on both databases and with no server.
#![cfg(test)]

#[macro_use]
#[path = "../../db/tests/both/mod.rs"]
mod both;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use both::Place;
use futures_util::future::join_all;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_domain::TopicId;
use upthread_jobs::{Lane, Pool, Queue, Task};

on_both!(
    resort_requests_coalesce_but_one_that_comes_during_a_job_is_kept,
    a_job_returns_when_its_lease_runs_out,
    a_job_is_queued_only_if_its_transaction_commits,
    a_job_that_panics_backs_off_and_the_next_one_runs,
);

const HOUR: Duration = Duration::from_secs(3600);

fn topic() -> TopicId {
    TopicId::new("{'t\"}").unwrap()
}

async fn resort_requests_coalesce_but_one_that_comes_during_a_job_is_kept(place: Place) {
    let queue = Queue::new(place.open().await);
    let depth = async || {
        let depth = queue.depth(Lane::Resort).await.unwrap();
        (depth.queued, depth.running)
    };
    queue.request(Task::Resort(topic())).await.unwrap();
    let before = queue.request(Task::Resort(topic())).await.unwrap();
    assert_eq!(depth().await, (1, 0));

    let claims = join_all((0..4).map(|_| queue.claim(Lane::Resort, HOUR))).await;
    let [job] = Vec::from_iter(claims.into_iter().filter_map(Result::unwrap)).try_into().unwrap();
    let during = queue.request(Task::Resort(topic())).await.unwrap();
    assert_eq!(depth().await, (0, 1));
    assert!(!queue.is_done(&before).await.unwrap());

    queue.finish(&job).await.unwrap();
    assert!(queue.is_done(&before).await.unwrap());
    assert!(!queue.is_done(&during).await.unwrap());

    queue.finish(&queue.claim(Lane::Resort, HOUR).await.unwrap().unwrap()).await.unwrap();
    assert_eq!(depth().await, (0, 0));
    queue.request(Task::Resort(topic())).await.unwrap();
    assert!(queue.is_done(&during).await.unwrap(), "a later job is not this ticket's");
}

async fn a_job_returns_when_its_lease_runs_out(place: Place) {
    let queue = Queue::new(place.open().await);
    let ticket = queue.request(Task::Resort(topic())).await.unwrap();
    let lapsed = queue.claim(Lane::Resort, Duration::ZERO).await.unwrap().unwrap();
    let job = queue.claim(Lane::Resort, Duration::ZERO).await.unwrap().unwrap();
    queue.renew(&job, HOUR).await.unwrap();
    assert_eq!(queue.depth(Lane::Resort).await.unwrap().failing, 1, "its first worker died");
    assert!(queue.claim(Lane::Resort, HOUR).await.unwrap().is_none());

    queue.finish(&lapsed).await.unwrap();
    assert!(!queue.is_done(&ticket).await.unwrap(), "the first worker has no say any more");
    queue.postpone(&job, Duration::ZERO).await.unwrap();
    assert!(queue.claim(Lane::Resort, HOUR).await.unwrap().is_some());
}

async fn a_job_is_queued_only_if_its_transaction_commits(place: Place) {
    let database = place.open().await;
    let (queue, tasks) =
        (Queue::new(database.clone()), [Task::Resort(topic()), Task::Scrub].into());
    let mut dropped = database.transaction().await.unwrap();
    queue.request_in(&mut dropped, &tasks).await.unwrap();
    drop(dropped);
    assert!(queue.unfinished(&tasks).await.unwrap().is_empty());

    let mut committed = database.transaction().await.unwrap();
    queue.request_in(&mut committed, &tasks).await.unwrap();
    committed.commit().await.unwrap();
    assert_eq!(queue.unfinished(&tasks).await.unwrap(), tasks);
}

async fn a_job_that_panics_backs_off_and_the_next_one_runs(place: Place) {
    let (queue, ran) = (Queue::new(place.open().await), Arc::new(Mutex::new(Vec::new())));
    let (bad, good) = (Task::Resort(topic()), Task::Resort(TopicId::new("zzz").unwrap()));
    queue.request(bad.clone()).await.unwrap();
    let ticket = queue.request(good.clone()).await.unwrap();

    let (tasks, stop, log) = (TaskTracker::new(), CancellationToken::new(), ran.clone());
    let run = move |task: Task| {
        let log = log.clone();
        async move {
            assert_ne!(task, Task::Resort(topic()));
            log.lock().unwrap().push(task);
            Ok::<_, String>(())
        }
    };
    let pool =
        Pool { queue: queue.clone(), lane: Lane::Resort, workers: 1, requested: Arc::default() };
    pool.start(run, &tasks, &stop);
    let settled = async {
        while !queue.is_done(&ticket).await.unwrap()
            || queue.depth(Lane::Resort).await.unwrap().failing == 0
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), settled).await.unwrap();
    stop.cancel();
    assert_eq!(*ran.lock().unwrap(), [good]);
    assert_eq!(queue.unfinished(&[bad.clone()].into()).await.unwrap(), [bad].into());
}
