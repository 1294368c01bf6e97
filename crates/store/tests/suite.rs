//! One suite for both databases.
#![cfg(test)]

use std::{collections::BTreeSet, pin::pin, time::Duration};

use both::Place;
use futures_util::future::join_all;
use tokio::time::timeout;
use upthread_db::Holder;
use upthread_domain::{
    Ordinal, Version,
    event::{Description, Kind, Post},
    fold::{Changes, fold},
    *,
};
use upthread_store::{Store, StoredPolicy};

#[macro_use]
#[path = "../../db/tests/both/mod.rs"]
mod both;

on_both!(
    stores_that_open_at_once_share_one_identity,
    rows_come_back_as_they_were_saved,
    lists_are_read_by_ordinal_version_and_pin,
    writers_of_one_topic_take_turns,
    a_dropped_transaction_leaves_nothing,
    an_event_id_is_claimed_once_until_it_expires,
    one_watcher_holds_the_lease_and_a_revision_is_recorded_once,
);

const HOUR: Duration = Duration::from_secs(3600);

fn topic() -> TopicId {
    TopicId::new("{'t\"}").unwrap()
}

fn id(name: impl ToString) -> CommentId {
    CommentId::new(&name.to_string()).unwrap()
}

fn events(kinds: impl IntoIterator<Item = Kind>) -> Vec<(EventTime, Kind)> {
    let time = |nanos| EventTime::new(Some(Time(nanos)), Time::END);
    (1_700_000_000_123_456_789..).map(time).zip(kinds).collect()
}

fn post(comment: impl ToString, parent: &str, text: &str) -> Kind {
    Kind::Comment(Post {
        comment: id(comment),
        parent: CommentId::optional(parent).unwrap(),
        author: UserId::optional("007").unwrap(),
        text: text.into(),
        reading: Reading::of(&topic(), text, |_| {
            vec![StoredFeature { source: u64::MAX, basis: 1, value: -0.1 }]
        }),
        pending: false,
        backfill: false,
        top_level: false,
        guest: false,
    })
}

fn like(user: impl ToString) -> Kind {
    let user = UserId::new(&user.to_string()).unwrap();
    Kind::Vote { comment: Some(id("a")), user, vote: Vote::Like }
}

async fn write<'a>(
    store: &Store,
    events: &'a [(EventTime, Kind)],
    commit: bool,
) -> Option<Changes<'a>> {
    let events: Vec<_> = events.iter().map(|(at, kind)| (*at, kind)).collect();
    let mut transaction = store.begin().await.unwrap();
    let mut topics = transaction.lock_topics(&[&topic()].into()).await.unwrap();
    let changes = loop {
        match fold(&topics[&topic()], &Standings::default(), &Default::default(), &events) {
            Ok(folded) => break folded.changes,
            Err(wants) => transaction.load(vec![(topic(), *wants)], &mut topics).await.unwrap(),
        }
    };
    transaction.save(changes.as_slice(), &topics).await.unwrap();
    if commit {
        transaction.commit().await.unwrap();
    }
    changes
}

async fn stores_that_open_at_once_share_one_identity(place: Place) {
    let stores = join_all((0..6).map(|_| place.open())).await;
    assert_eq!(BTreeSet::from_iter(stores.iter().map(upthread_db::Database::identity)).len(), 1);
}

async fn rows_come_back_as_they_were_saved(place: Place) {
    let store = Store::new(place.open().await);
    let (text, user) = ("a NUL \0, a quote ' and 评论", UserId::new("u").unwrap());
    let signals = vec![("质量".to_owned(), 0.1 + 0.2), ("tiny".to_owned(), -5e-324)];
    let events = events([
        post("b", "a", text),
        post("a", "", "before an edit"),
        post("a", "", ""),
        Kind::Status {
            comment: Some(id("b")),
            status: Status::Pending,
            actor: None,
            reason: String::new(),
        },
        Kind::Status {
            comment: Some(id("b")),
            status: Status::Visible,
            actor: None,
            reason: String::new(),
        },
        Kind::Status { comment: None, status: Status::Pending, actor: None, reason: String::new() },
        Kind::Status { comment: None, status: Status::Visible, actor: None, reason: String::new() },
        like("u"),
        Kind::Vote { comment: None, user: user.clone(), vote: Vote::Dislike },
        Kind::Tally { comment: Some(id("a")), likes: Some(u32::MAX), dislikes: Some(3) },
        Kind::Status {
            comment: Some(id("a")),
            status: Status::Deleted,
            actor: None,
            reason: String::new(),
        },
        Kind::Pin { comment: id("b"), pinned: true },
        Kind::DismissReports { comment: id("a") },
        Kind::Report { comment: id("a"), user: user.clone(), withdrawn: false },
        Kind::Signals { comment: id("a"), values: signals.clone() },
        Kind::Topic(Description {
            author: Some(Some(user)),
            title: Some(text.into()),
            channel: Some("news".into()),
            signals,
        }),
    ]);
    let saved = write(&store, &events, true).await.unwrap();

    let store = Store::new(place.open().await);
    assert_eq!(store.topic(&topic()).await.unwrap(), saved.topic);
    let mut comments = store.comments(&topic(), &["a", "b", "c"].map(id)).await.unwrap();
    comments.sort_by_key(|comment| comment.id.clone());
    assert_eq!(comments, saved.comments);
    assert_eq!(store.texts(&topic(), &[id("b")]).await.unwrap(), [(id("b"), text.to_owned())]);
    assert!(write(&store, &events, true).await.is_none(), "votes and reports were kept too");
}

async fn lists_are_read_by_ordinal_version_and_pin(place: Place) {
    let (store, list) = (Store::new(place.open().await), List::top_level(topic()));
    let pin = |number| Kind::Pin { comment: id(number), pinned: true };
    let delete = Kind::Status {
        comment: Some(id(2)),
        status: Status::Deleted,
        actor: None,
        reason: String::new(),
    };
    let posts = events((0..777).map(|number| post(number, "", "hi")));
    let first = write(&store, &posts, true).await.unwrap().topic.version;
    let more = events([post("reply", "1", ""), pin(2), pin(3), pin(4), delete]);
    let last = write(&store, &more, true).await.unwrap().topic.version;

    let ordinals = |rows: Vec<Comment>| BTreeSet::from_iter(rows.iter().map(|c| c.ordinal.0));
    assert_eq!(store.listed(&list, Ordinal(0), 1000).await.unwrap().len(), 776);
    assert_eq!(ordinals(store.listed(&list, Ordinal(1), 3).await.unwrap()), [1, 3, 4].into());
    assert_eq!(store.listed_ids(&list, Ordinal(776), 9).await.unwrap(), [(Ordinal(776), id(776))]);
    let changed = async |versions, limit| {
        store.changed(&topic(), versions, limit).await.unwrap().map(|changed| changed.ids)
    };
    assert_eq!(changed(first..last, 5).await.unwrap(), ["1", "2", "3", "4", "reply"].map(id));
    assert_eq!(changed(Version::NONE..last, 1000).await.unwrap().len(), 778);
    assert_eq!(changed(first..last, 4).await, None);
    assert_eq!(
        changed(Version(first.0 + 1)..last, 5).await,
        None,
        "the topic never had that version"
    );
    assert_eq!(store.purge_old_changes(9).await.unwrap(), 0);
    assert_eq!(store.pins(&list, 10).await.unwrap(), [(Ordinal(4), id(4)), (Ordinal(3), id(3))]);
}

async fn writers_of_one_topic_take_turns(place: Place) {
    let stores = [Store::new(place.open().await), Store::new(place.open().await)];
    let likes: Vec<_> = (0..16).map(|user| events([like(user)])).collect();
    join_all(likes.iter().zip(stores.iter().cycle()).map(|(like, store)| write(store, like, true)))
        .await;
    let comment = stores[0].comment(&topic(), &id("a")).await.unwrap().unwrap();
    assert_eq!(comment.votes.likes(), 16);
}

async fn a_dropped_transaction_leaves_nothing(place: Place) {
    let store = Store::new(place.open().await);
    let events = events([post("a", "", "")]);
    write(&store, &events, false).await;
    assert_eq!(store.topics(&[topic()]).await.unwrap(), []);
    assert!(write(&store, &events, true).await.is_some());
}

async fn an_event_id_is_claimed_once_until_it_expires(place: Place) {
    let store = Store::new(place.open().await);
    let claim = async |name, memory, release| {
        let id = EventId::new(name).unwrap();
        let mut transaction = store.begin().await.unwrap();
        let new = transaction.claim_event_ids(&[&id].into(), memory).await.unwrap();
        if release {
            transaction.release_event_ids(&[&id]).await.unwrap();
        }
        transaction.commit().await.unwrap();
        new.contains(&id)
    };
    assert!(claim("a", HOUR, true).await);
    assert!(claim("a", HOUR, false).await, "it was released");
    assert!(claim("b", Duration::ZERO, false).await);
    assert!(claim("b", Duration::ZERO, false).await, "it had expired");
    assert_eq!(store.purge_old_event_ids(10).await.unwrap(), 1);
    assert!(!claim("a", HOUR, false).await);
}

async fn one_watcher_holds_the_lease_and_a_revision_is_recorded_once(place: Place) {
    let store = Store::new(place.open().await);
    let (first, second) = (Holder::random(), Holder::random());
    assert!(store.watch_policy(first, HOUR, "bad \0").await.unwrap());
    assert!(!store.watch_policy(second, HOUR, "").await.unwrap());
    assert_eq!(store.policy_rejection().await.unwrap(), "bad \0");
    assert!(store.watch_policy(first, Duration::ZERO, "bad").await.unwrap());
    assert_eq!(store.policy_rejection().await.unwrap(), "");
    assert!(store.watch_policy(second, HOUR, "").await.unwrap());

    let policy = |text: &str| StoredPolicy {
        revision: 1,
        files: [("f".into(), text.into())].into(),
        accepted: Time(1),
        by: Default::default(),
    };
    for (text, is_first) in [("a\0", true), ("b", false)] {
        let mut transaction = store.begin().await.unwrap();
        assert_eq!(transaction.record_policy(&policy(text)).await.unwrap(), is_first);
        transaction.commit().await.unwrap();
    }
    assert_eq!(store.latest_policy().await.unwrap(), Some(policy("a\0")));
    assert_eq!(store.latest_revision().await.unwrap(), policy("").id());
}

/// Long enough for a wait that is wrongly cut short to have ended.
const A_WHILE: Duration = Duration::from_millis(300);

#[tokio::test]
#[ignore = "needs PostgreSQL: use tests/run"]
async fn a_wait_for_writers_neither_holds_up_nor_awaits_later_ones() {
    let store = Store::new(Place::new_database().await.open().await);
    let earlier = store.begin().await.unwrap();
    let mut wait = pin!(store.database().await_transactions());
    assert!(timeout(A_WHILE, &mut wait).await.is_err());

    let _later = store.begin().await.unwrap();
    assert!(timeout(A_WHILE, &mut wait).await.is_err());
    earlier.commit().await.unwrap();
    wait.await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL: use tests/run"]
async fn writers_take_turns_at_one_wording_but_not_at_all() {
    let store = Store::new(Place::new_database().await.open().await);
    let settle = async |fingerprints: &[i64]| {
        let mut transaction = store.begin().await.unwrap();
        transaction
            .occurrences(&fingerprints.iter().copied().map(TextFingerprint).collect())
            .await
            .unwrap();
        transaction
    };
    let (first, _other) = (settle(&[i64::MIN, -1]).await, settle(&Vec::from_iter(3..200)).await);
    let mut same = pin!(settle(&[-1, 2]));
    assert!(timeout(A_WHILE, &mut same).await.is_err());
    first.commit().await.unwrap();
    same.await;
}
