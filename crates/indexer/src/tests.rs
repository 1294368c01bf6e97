//! An indexer over a SQLite folder and indexes in memory, with no server.

use std::{sync::Arc, time::Duration};

use tempfile::TempDir;
use upthread_db::{Database, HashSecret, now};
use upthread_domain::{
    CommentId, EventTime, List, Reading, Standings, Topic, TopicId,
    event::{Description, Kind, Post},
    fold::fold,
};
use upthread_index::{IDLE_LIFE, MemoryIndexes, Stamp};
use upthread_jobs::Task;
use upthread_policy::{LivePolicy, Policy, PolicyFiles, Strategy};
use upthread_scoring::{Scorer, vocabulary};
use upthread_store::Store;

use crate::{Commit, Indexer, key};

struct Fixture {
    indexer: Indexer,
    strategy: Arc<Strategy>,
    list: List,
    _folder: TempDir,
}

impl Fixture {
    /// With the comments `a`, `b` and `c`, oldest first.
    async fn new(score: &str) -> Self {
        let files = [
            ("traffic.toml", "default = 's'".into()),
            ("strategies/s.toml", format!("score = '{score}'")),
        ];
        let files: PolicyFiles =
            files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect();
        let policy = Policy::compile(&files, &vocabulary()).unwrap();
        let (strategy, folder) = (policy.strategy("s").unwrap().clone(), TempDir::new().unwrap());
        let store =
            Store::new(Database::sqlite(folder.path(), HashSecret::default()).await.unwrap());
        let (scorer, memory) = (Scorer::new(store.clone()), MemoryIndexes::new(1 << 20, IDLE_LIFE));
        let indexer =
            Indexer::new(store, LivePolicy::new(Default::default(), policy), scorer, memory);
        let list = List::top_level(TopicId::new("t").unwrap());
        let fixture = Self { indexer, strategy, list, _folder: folder };
        for name in ["a", "b", "c"] {
            fixture.write(post(name)).await;
        }
        fixture
    }

    /// Commits an event, and tells no index.
    async fn write(&self, kind: Kind) -> Commit {
        let (id, events) = (&self.list.topic, [(EventTime::new(None, now()), &kind)]);
        let mut transaction = self.indexer.store.begin().await.unwrap();
        let mut topics = transaction.lock_topics(&[id].into()).await.unwrap();
        let changes = loop {
            match fold(&topics[id], &Standings::default(), &Default::default(), &events) {
                Ok(folded) => break folded.changes.unwrap(),
                Err(wants) => {
                    transaction.load(vec![(id.clone(), *wants)], &mut topics).await.unwrap()
                }
            }
        };
        transaction.save(std::slice::from_ref(&changes), &topics).await.unwrap();
        transaction.commit().await.unwrap();
        changes.into()
    }

    async fn topic(&self) -> Arc<Topic> {
        Arc::new(self.indexer.store.topic(&self.list.topic).await.unwrap())
    }

    /// The order that a reader gets, as one text.
    async fn read(&self) -> String {
        let topic = self.topic().await;
        let ranking = self.indexer.read(&self.list, &self.strategy, &topic, 3, 0..9).await.unwrap();
        ranking.members.iter().map(|member| member.id.as_str()).collect()
    }

    async fn stamp(&self) -> Stamp {
        self.indexer
            .indexes
            .read(&key(&self.list, &self.strategy), 0, 0)
            .await
            .unwrap()
            .unwrap()
            .stamp
    }

    /// Replaces the index with an empty one.
    async fn forge(&self, stamp: Stamp) {
        let key = key(&self.list, &self.strategy);
        self.indexer.indexes.replace(&key, stamp, Vec::new()).await.unwrap();
    }
}

fn post(name: &str) -> Kind {
    Kind::Comment(Post {
        comment: CommentId::new(name).unwrap(),
        parent: None,
        author: None,
        text: String::new(),
        reading: Reading::default(),
        pending: false,
        backfill: false,
        top_level: false,
        guest: false,
    })
}

fn likes(name: &str, likes: u32) -> Kind {
    Kind::Tally {
        comment: CommentId::optional(name).unwrap(),
        likes: Some(likes),
        dislikes: Some(0),
    }
}

fn dislikes(name: &str, dislikes: u32) -> Kind {
    Kind::Tally {
        comment: CommentId::optional(name).unwrap(),
        likes: Some(0),
        dislikes: Some(dislikes),
    }
}

#[tokio::test]
async fn a_reader_catches_up_with_commits_that_nobody_announced() {
    let fixture = Fixture::new("dislikes").await;
    assert_eq!(fixture.read().await, "abc");
    let built = fixture.stamp().await;
    fixture.write(dislikes("c", 2)).await;
    fixture.write(dislikes("b", 1)).await;
    assert_eq!(fixture.read().await, "cba");
    assert_eq!(fixture.stamp().await, Stamp { version: fixture.topic().await.version, ..built });
}

#[tokio::test]
async fn a_writer_also_applies_the_commits_that_it_was_not_given() {
    let fixture = Fixture::new("dislikes").await;
    fixture.read().await;
    fixture.write(dislikes("c", 2)).await;
    fixture.indexer.rescore([fixture.write(dislikes("b", 1)).await]).await;
    assert_eq!(fixture.stamp().await.version, fixture.topic().await.version);
    assert_eq!(fixture.read().await, "cba");
}

#[tokio::test]
async fn a_change_in_the_typical_imported_likes_rescores_the_rows_that_did_not_change() {
    let fixture = Fixture::new("created * typical_imported_likes").await;
    assert_eq!(fixture.read().await, "abc");
    fixture.write(likes("a", 100)).await;
    assert_eq!(fixture.read().await, "cba");
}

#[tokio::test]
async fn a_change_to_a_factor_of_the_topic_calls_for_a_rebuild() {
    let fixture = Fixture::new("likes * topic.weight").await;
    fixture.write(likes("c", 2)).await;
    assert_eq!(fixture.read().await, "abc");
    let (built, signals) = (fixture.stamp().await, vec![("weight".to_owned(), 1.0)]);
    let weighed = Kind::Topic(Description { author: None, title: None, channel: None, signals });
    fixture.indexer.rescore([fixture.write(weighed).await]).await;

    let resort = [Task::Resort(fixture.list.topic.clone())].into();
    assert_eq!(fixture.indexer.queue.unfinished(&resort).await.unwrap(), resort);
    assert_eq!(fixture.read().await, "cab");
    assert_ne!(fixture.stamp().await.build, built.build);
}

#[tokio::test]
async fn an_index_that_is_ahead_of_sql_is_dropped() {
    let fixture = Fixture::new("likes").await;
    let version = fixture.topic().await.version.next(now());
    fixture.forge(Stamp { build: 1, version, as_of: now() }).await;
    assert_eq!(fixture.read().await, "abc");
}

/// `tests/e2e/indexes.rs` does the same to an index in Redis.
#[tokio::test]
async fn an_index_from_a_clock_far_ahead_is_rebuilt_and_one_a_little_ahead_is_kept() {
    for (seconds_ahead, order) in [(2, ""), (3600, "abc")] {
        let fixture = Fixture::new("age_hours").await;
        let as_of = now() + Duration::from_secs(seconds_ahead);
        fixture.forge(Stamp { build: 1, version: fixture.topic().await.version, as_of }).await;
        assert_eq!(fixture.read().await, order);
    }
}
