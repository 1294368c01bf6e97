//! One suite for both kinds of a board's index.
#![cfg(test)]

use std::{collections::BTreeMap, time::Duration};

use upthread_domain::{SortKey, Time, Version};
use upthread_index::{
    IDLE_LIFE, MemoryBoards, RedisIndexes, RedisSettings,
    board::{BoardIndexes, BoardKey, Entry, Member, Stamp, Start, Update},
};

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn in_memory() {
                $test(|life| Box::new(MemoryBoards::new(usize::MAX, life))).await;
            }

            #[tokio::test]
            #[ignore = "needs Redis: use tests/run"]
            async fn in_redis() {
                $test(|life| Box::new(redis_indexes(&fastrand::u64(..).to_string(), life))).await;
            }
        }
    )*};
}

on_both!(
    pages_agree_with_a_plain_sort,
    one_caller_builds_and_nobody_reads_it_meanwhile,
    only_reads_keep_a_board_alive,
);

type Open = fn(Duration) -> Box<dyn BoardIndexes>;

const KEY: BoardKey = BoardKey(7);

fn redis_url() -> String {
    std::env::var("UPTHREAD_TEST_REDIS_URL").expect("UPTHREAD_TEST_REDIS_URL")
}

fn redis_indexes(database: &str, life: Duration) -> RedisIndexes {
    let url = redis_url();
    let settings =
        RedisSettings { url: &url, cluster: url.contains(','), sentinels: None, ca: None };
    RedisIndexes::new(&settings, database, life).unwrap()
}

fn entry(id: &str, score: f64, at: i64, until: Time) -> Entry {
    let member = Member { at: Time(at), id: id.into(), title: format!("名\0{id}"), score };
    Entry { key: SortKey::new(score, Time(at), None), member, until }
}

fn update(from: Stamp, to: u64, put: Vec<Entry>) -> Update {
    Update { from, to: Version(to), put, remove: Vec::new(), as_of: Time(0) }
}

async fn build(boards: &dyn BoardIndexes, entries: Vec<Entry>) -> Stamp {
    let stamp = boards.begin(KEY).await.unwrap().unwrap();
    assert!(boards.update(KEY, update(stamp, 1, entries)).await.unwrap());
    Stamp { version: Version(1), ..stamp }
}

async fn pages_agree_with_a_plain_sort(open: Open) {
    let (boards, mut random) = (open(IDLE_LIFE), fastrand::Rng::with_seed(3));
    let (mut stamp, mut model) = (build(&*boards, Vec::new()).await, BTreeMap::new());
    // Many tie, and some ids are prefixes of others, so that the whole tie rule is used.
    let mut any = |step: i64| {
        let id =
            format!("{}{}", random.u32(..40), ["", "评", "\u{1}", "B", "a"][random.usize(..5)]);
        let score = [-1.5, 0.1, 2.0, f64::INFINITY][random.usize(..4)];
        let until = if random.bool() { Time::END } else { Time((step + random.i64(1..9)) * 1000) };
        entry(&id, score, random.i64(-1..2), until)
    };
    let order = |one: &Entry| (one.key, one.member.at, one.member.id.clone());
    for step in 2..60 {
        let remove = Vec::from_iter((0..5).map(|_| any(step).member.id));
        let put = Vec::from_iter((0..15).map(|_| any(step)));
        remove.iter().for_each(|id| _ = model.remove(id));
        model.extend(put.iter().map(|one| (one.member.id.clone(), one.clone())));
        let as_of = Time(step * 1000);
        model.retain(|_, one| one.until > as_of);
        let change = Update { remove, as_of, ..update(stamp, step as u64, put) };
        assert!(boards.update(KEY, change).await.unwrap());
        stamp.version = Version(step as u64);

        let status = boards.status(KEY, true).await.unwrap().unwrap();
        let next_expiry = model.values().map(|one| one.until).min().unwrap();
        assert_eq!((status.stamp, status.next_expiry), (stamp, next_expiry));
        let mut sorted = Vec::from_iter(model.values().cloned());
        sorted.sort_by_key(order);
        let probe = any(step);
        let Member { at, id, .. } = &probe.member;
        let around = sorted.iter().position(|one| one.member.id == *id);
        let around = around.map(|at| at.saturating_sub(3).min(sorted.len().saturating_sub(7)));
        for (start, first) in [
            (Start::Top, 0),
            (Start::Around(id), around.unwrap_or(sorted.len())),
            (
                Start::After(probe.key, *at, id),
                sorted.partition_point(|one| order(one) <= order(&probe)),
            ),
        ] {
            let page = boards.page(KEY, start, 7).await.unwrap().unwrap();
            assert_eq!(
                (page.size as usize, page.first as usize),
                (sorted.len(), first),
                "{start:?}"
            );
            assert!(page.members.iter().eq(sorted[first..].iter().take(7).map(|one| &one.member)));
        }
    }
}

async fn one_caller_builds_and_nobody_reads_it_meanwhile(open: Open) {
    let boards = open(IDLE_LIFE);
    let one = |id| vec![entry(id, 1.0, 0, Time::END)];
    let stamp = boards.begin(KEY).await.unwrap().unwrap();
    assert!(boards.update(KEY, update(stamp, 0, one("a"))).await.unwrap());
    assert_eq!(boards.begin(KEY).await.unwrap(), None);
    assert_eq!(boards.page(KEY, Start::Top, 5).await.unwrap(), None);
    assert!(boards.update(KEY, update(stamp, 9, one("b"))).await.unwrap());

    let other_build = Stamp { build: stamp.build ^ 1, version: Version(9) };
    for from in [stamp, other_build] {
        assert!(!boards.update(KEY, update(from, 10, one("c"))).await.unwrap());
    }
    boards.discard(KEY, other_build.build).await.unwrap();
    assert_eq!(boards.page(KEY, Start::Top, 5).await.unwrap().unwrap().size, 2);
    boards.discard(KEY, stamp.build).await.unwrap();
    assert_eq!(boards.status(KEY, true).await.unwrap(), None);
}

async fn only_reads_keep_a_board_alive(open: Open) {
    let life = Duration::from_millis(1500);
    let boards = open(life);
    let mut stamp = build(&*boards, vec![entry("a", 1.0, 0, Time::END)]).await;
    for _ in 0..6 {
        tokio::time::sleep(life / 5).await;
        assert!(boards.status(KEY, true).await.unwrap().is_some());
    }
    while boards.update(KEY, update(stamp, stamp.version.0 + 1, Vec::new())).await.unwrap() {
        stamp.version.0 += 1;
        assert!(stamp.version.0 < 10, "catching up keeps it alive");
        tokio::time::sleep(life / 5).await;
        boards.status(KEY, false).await.unwrap();
    }
    assert_eq!(boards.status(KEY, false).await.unwrap(), None);
}

#[tokio::test]
#[ignore = "needs Redis: use tests/run"]
async fn a_board_that_has_lost_any_key_is_missing() {
    let database = fastrand::u64(..).to_string();
    let boards = redis_indexes(&database, IDLE_LIFE);
    let mut redis = redis::Client::open(redis_url()).unwrap().get_connection().unwrap();
    for suffix in ["", "#stamp", "#ids", "#until"] {
        let stamp = build(&boards, vec![entry("a", 1.0, 0, Time(5000))]).await;
        let key = format!("upthread:{database}:board:{{{:032x}}}{suffix}", KEY.0);
        assert_eq!(redis::cmd("DEL").arg(key).query(&mut redis), Ok(1));
        assert_eq!(boards.page(KEY, Start::Top, 5).await.unwrap(), None);
        assert!(!boards.update(KEY, update(stamp, 2, Vec::new())).await.unwrap());
    }
}

#[tokio::test]
async fn past_its_budget_memory_keeps_only_the_latest() {
    let boards = MemoryBoards::new(1, IDLE_LIFE);
    build(&boards, Vec::new()).await;
    let stamp = boards.begin(BoardKey(8)).await.unwrap().unwrap();
    assert!(boards.update(BoardKey(8), update(stamp, 1, Vec::new())).await.unwrap());
    assert_eq!(boards.status(KEY, false).await.unwrap(), None);
    assert!(boards.status(BoardKey(8), false).await.unwrap().is_some());
}
