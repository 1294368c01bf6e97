//! One suite for both kinds of index.
#![cfg(test)]

use std::{collections::BTreeSet, time::Duration};

use upthread_domain::{
    CommentId, Entry, List, Member, Ordinal, SortKey, Time, TopicId, UserKey, Version,
};
use upthread_index::{
    IDLE_LIFE, IndexKey, Indexes, MemoryIndexes, RedisIndexes, RedisSettings, Stamp, Update,
};

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn in_memory() {
                $test(|life| Box::new(MemoryIndexes::new(usize::MAX, life))).await;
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
    an_index_stays_in_order_through_random_updates,
    an_update_needs_the_same_build_and_no_gap,
    a_swap_never_goes_back_in_time,
    an_empty_index_is_not_a_missing_one,
    odd_ids_never_collide,
    only_reads_keep_an_index_alive,
    a_cursor_visits_every_topic,
);

type Open = fn(Duration) -> Box<dyn Indexes>;

const STAMP: Stamp =
    Stamp { build: u64::MAX, version: Version(5), as_of: Time(1_800_000_000_000_000_001) };

fn redis_url() -> String {
    std::env::var("UPTHREAD_TEST_REDIS_URL").expect("UPTHREAD_TEST_REDIS_URL")
}

/// Several URLs, separated by commas, are taken for a cluster.
fn redis_indexes(database: &str, life: Duration) -> RedisIndexes {
    let url = redis_url();
    let settings =
        RedisSettings { url: &url, cluster: url.contains(','), sentinels: None, ca: None };
    RedisIndexes::new(&settings, database, life).unwrap()
}

fn key(topic: &str, parent: &str) -> IndexKey {
    let (topic, parent) = (TopicId::new(topic).unwrap(), CommentId::optional(parent).unwrap());
    IndexKey {
        list: List { topic, parent, flat: None },
        strategy: "top".into(),
        strategy_version: "v".into(),
    }
}

/// Many share a time, and some ids are prefixes of others, so that the whole tie rule is used.
fn entry(ordinal: u32, score: f64) -> Entry {
    let id =
        CommentId::new(&format!("{}{ordinal}", ["", "评", "|"][ordinal as usize % 3])).unwrap();
    let member =
        Member { created: Time(i64::from(ordinal % 4) * 15), id, ordinal: Ordinal(ordinal) };
    Entry {
        key: SortKey::new(score, member.created, None),
        member,
        author: None,
        has_replies: false,
    }
}

fn put(from: Stamp, to: u64, entry: Entry) -> Update {
    Update { from, to: Version(to), put: vec![entry], remove: vec![] }
}

async fn ordinals(indexes: &dyn Indexes, key: &IndexKey) -> Option<Vec<u32>> {
    let slice = indexes.read(key, 0, 100).await.unwrap()?;
    Some(slice.members.iter().map(|member| member.ordinal.0).collect())
}

async fn an_index_stays_in_order_through_random_updates(open: Open) {
    let (indexes, key) = (open(IDLE_LIFE), key("t", ""));
    let mut random = fastrand::Rng::with_seed(7);
    let scores = [0.0, -0.0, 1.0, 0.1 + 0.2, 0.3, -1e300, 5e-300, f64::NAN];
    let mut model: BTreeSet<_> = (0..6000).map(|n| entry(n, 1.0)).collect();
    assert!(indexes.replace(&key, STAMP, model.iter().cloned().collect()).await.unwrap());

    for version in STAMP.version.0..STAMP.version.0 + 12 {
        let share = [10, 100, 12_000][version as usize % 3];
        let touched: BTreeSet<_> = (0..share).map(|_| random.u32(..9000)).collect();
        let (remove, put): (Vec<_>, Vec<_>) = touched.iter().partition(|_| random.u8(..4) == 0);
        let put: Vec<_> = put.iter().map(|n| entry(*n, random.choice(scores).unwrap())).collect();
        model.retain(|entry| !touched.contains(&entry.member.ordinal.0));
        model.extend(put.clone());
        let remove = remove.iter().map(|n| entry(*n, 0.0).member).collect();
        let update = Update {
            from: Stamp { version: Version(version), ..STAMP },
            to: Version(version + 1),
            put,
            remove,
        };
        assert!(indexes.update(&key, update).await.unwrap());

        let from = random.usize(..model.len() + 100);
        let slice = indexes.read(&key, from as u32, 3000).await.unwrap().unwrap();
        let expected = model.iter().skip(from).take(3000).map(|entry| entry.member.clone());
        assert_eq!(slice.members, expected.collect::<Vec<_>>());
        assert_eq!(slice.size as usize, model.len());
        assert_eq!(slice.stamp, Stamp { version: Version(version + 1), ..STAMP });
    }
    assert_eq!(BTreeSet::from_iter(indexes.entries(&key).await.unwrap()), model);
}

async fn an_update_needs_the_same_build_and_no_gap(open: Open) {
    let (indexes, key) = (open(IDLE_LIFE), key("t", ""));
    let applies =
        async |from, to| indexes.update(&key, put(from, to, entry(2, 9.0))).await.unwrap();
    assert!(!applies(STAMP, 6).await, "there is no index yet");
    indexes.replace(&key, STAMP, vec![entry(1, 1.0)]).await.unwrap();

    assert!(!applies(Stamp { build: u64::MAX - 1, ..STAMP }, 6).await, "another build");
    assert!(!applies(Stamp { version: Version(6), ..STAMP }, 7).await, "version 6 is missing");
    assert!(!applies(Stamp { version: Version(4), ..STAMP }, 5).await, "old news");
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![1]));

    assert!(
        applies(Stamp { version: Version(3), ..STAMP }, 10).await,
        "it covers all that is missing"
    );
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![2, 1]));
}

async fn a_swap_never_goes_back_in_time(open: Open) {
    let (indexes, key) = (open(IDLE_LIFE), key("t", ""));
    let swap = async |build, nanos, ordinal| {
        let stamp = Stamp { build, version: Version(9), as_of: Time(STAMP.as_of.0 + nanos) };
        indexes.replace(&key, stamp, vec![entry(ordinal, 1.0)]).await.unwrap()
    };
    assert!(swap(1, 0, 1).await);
    assert!(!swap(2, -1, 2).await);
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![1]));
    assert!(swap(3, 1, 3).await);

    indexes.discard(&key, 1).await.unwrap();
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![3]));
    indexes.discard(&key, 3).await.unwrap();
    assert_eq!(ordinals(&*indexes, &key).await, None);
}

async fn an_empty_index_is_not_a_missing_one(open: Open) {
    let (indexes, key) = (open(IDLE_LIFE), key("t", ""));
    assert_eq!(ordinals(&*indexes, &key).await, None);
    indexes.replace(&key, STAMP, vec![]).await.unwrap();
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![]));
    assert!(indexes.update(&key, put(STAMP, 6, entry(1, 1.0))).await.unwrap());
    assert_eq!(ordinals(&*indexes, &key).await, Some(vec![1]));
}

async fn odd_ids_never_collide(open: Open) {
    let indexes = open(IDLE_LIFE);
    let ids = ["}x", "{}", "a:b", "a", "007", "7", "%", "%25", "%7D", "}", "评论", "*", "}#live"];
    let keys =
        ids.iter().flat_map(|topic| ids.iter().chain(&[""]).map(|parent| key(topic, parent)));
    let keys: Vec<_> = keys.collect();
    for (ordinal, key) in (0..).zip(&keys) {
        indexes.replace(key, STAMP, vec![entry(ordinal, 1.0)]).await.unwrap();
    }
    for (ordinal, key) in (0..).zip(&keys) {
        assert_eq!(ordinals(&*indexes, key).await, Some(vec![ordinal]));
    }
    let live = indexes.live(&Vec::from_iter(all_topics(&*indexes).await)).await.unwrap();
    assert_eq!(BTreeSet::from_iter(live.into_iter().map(|l| l.0)), BTreeSet::from_iter(keys));
}

async fn only_reads_keep_an_index_alive(open: Open) {
    let indexes = open(Duration::from_secs(2));
    let (read, written) = (key("t", "read"), key("t", "written"));
    for key in [&read, &written] {
        indexes.replace(key, STAMP, vec![entry(1, 1.0)]).await.unwrap();
    }
    for version in STAMP.version.0.. {
        assert!(version < 1000, "the unread index never expired");
        assert_eq!(ordinals(&*indexes, &read).await, Some(vec![1]));
        let update = put(Stamp { version: Version(version), ..STAMP }, version + 1, entry(2, 1.0));
        if !indexes.update(&written, update).await.unwrap() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let live = indexes.live(&[TopicId::new("t").unwrap()]).await.unwrap();
    assert_eq!(live, [(read, STAMP)]);
}

async fn a_cursor_visits_every_topic(open: Open) {
    let indexes = open(IDLE_LIFE);
    let keys: Vec<_> = (0..700).map(|number| key(&number.to_string(), "")).collect();
    for key in &keys {
        indexes.replace(key, STAMP, vec![]).await.unwrap();
    }
    assert_eq!(all_topics(&*indexes).await, keys.into_iter().map(|key| key.list.topic).collect());
}

async fn all_topics(indexes: &dyn Indexes) -> BTreeSet<TopicId> {
    let (mut all, mut cursor) = (BTreeSet::new(), String::new());
    loop {
        let topics;
        (topics, cursor) = indexes.topics(&cursor).await.unwrap();
        all.extend(topics);
        if cursor.is_empty() {
            return all;
        }
    }
}

#[tokio::test]
async fn past_its_budget_memory_drops_the_topic_that_was_read_least_recently() {
    let indexes = MemoryIndexes::new(700_000, IDLE_LIFE);
    let entries: BTreeSet<_> = (0..1000).map(|ordinal| entry(ordinal, 1.0)).collect();
    for topic in ["popular", "quiet", "new"] {
        indexes.replace(&key(topic, ""), STAMP, entries.iter().cloned().collect()).await.unwrap();
        assert!(ordinals(&indexes, &key("popular", "")).await.is_some());
    }
    assert!(ordinals(&indexes, &key("quiet", "")).await.is_none());
    assert!(ordinals(&indexes, &key("new", "")).await.is_some());
}

#[tokio::test]
#[ignore = "needs Redis: use tests/run"]
async fn an_evicted_zset_is_missing_and_not_empty() {
    let database = fastrand::u64(..).to_string();
    let (indexes, key) = (redis_indexes(&database, IDLE_LIFE), key("t", ""));
    indexes.replace(&key, STAMP, vec![entry(1, 1.0)]).await.unwrap();

    let client = redis::Client::open(redis_url()).unwrap();
    let mut redis = client.get_multiplexed_async_connection().await.unwrap();
    let mut evict = redis::cmd("DEL");
    evict.arg(format!("upthread:{database}:{{t}}:top:v:"));
    assert_eq!(evict.query_async::<u32>(&mut redis).await.unwrap(), 1);

    assert!(!indexes.update(&key, put(STAMP, 6, entry(2, 1.0))).await.unwrap());
    assert_eq!(ordinals(&indexes, &key).await, None);
}

#[tokio::test]
async fn the_best_by_some_authors_are_found_through_random_updates() {
    let (indexes, key) = (MemoryIndexes::new(usize::MAX, IDLE_LIFE), key("t", ""));
    let (mut random, mut model) = (fastrand::Rng::with_seed(3), BTreeSet::<Entry>::new());
    indexes.replace(&key, STAMP, vec![]).await.unwrap();
    for version in STAMP.version.0..500 {
        let author = Some(UserKey(random.u64(..8)));
        let entry = Entry { author, ..entry(random.u32(..60), random.f64()) };
        let mut update =
            put(Stamp { version: Version(version), ..STAMP }, version + 1, entry.clone());
        model.retain(|other| other.member != entry.member);
        if random.u8(..4) == 0 {
            (update.put, update.remove) = (vec![], vec![entry.member]);
        }
        model.extend(update.put.clone());
        indexes.update(&key, update).await.unwrap();

        let (authors, seen) =
            ([1, 2, 4, 7, 99].map(UserKey), |ordinal: Ordinal| ordinal.0.is_multiple_of(3));
        let wanted = |e: &Entry| authors.contains(&e.author.unwrap()) && !seen(e.member.ordinal);
        let mut met = BTreeSet::new();
        let expected = (0..)
            .zip(&model)
            .filter(|(_, entry)| wanted(entry) && met.insert(entry.author))
            .take(3);
        let found = indexes.best_by(&key, &authors, 3, seen);
        assert!(
            found.iter().map(|f| (f.place, &f.member)).eq(expected.map(|(at, e)| (at, &e.member)))
        );
    }
}
