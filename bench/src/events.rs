//! The events that the benchmark publishes.

use std::sync::{
    LazyLock,
    atomic::{AtomicU64, Ordering},
};

use prost_types::Timestamp;
use upthread_proto::v1::{
    AwardEvent, CommentEvent, Event, ExposureEvent, ListCommentsResponse, RelationEvent,
    TallyEvent, UserEvent, ViewEvent, VoteEvent, event::Kind, relation_event,
};

use crate::{
    corpus::reader_id,
    site::Visit,
    topic::{Topic, author_id, comment_id},
};

/// Differs from every other, in this run or an earlier one on the same database.
pub fn unique_id() -> String {
    static RUN: LazyLock<u32> = LazyLock::new(|| fastrand::u32(..));
    static NEXT: AtomicU64 = AtomicU64::new(0);
    // Scrambled one to one, because ascending keys would spare the databases' indexes.
    let number = NEXT.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9_7f4b) % (1 << 48);
    format!("{number:012x}{:08x}", *RUN)
}

/// A comment and, if it has any likes, its tally.
pub fn posting(topic: &Topic, index: usize) -> impl Iterator<Item = Event> + use<> {
    let comment = topic.comment(index);
    let at = |seconds, kind| Event {
        time: Some(Timestamp { seconds, nanos: 0 }),
        ..event(&topic.id, kind)
    };
    let post = CommentEvent {
        comment_id: comment_id(index),
        author_id: author_id(comment.author),
        text: topic.text(index),
        ..Default::default()
    };
    let (likes, dislikes) = (comment.likes, comment.dislikes);
    let tally = (likes > 0).then(|| {
        at(
            topic.epoch,
            Kind::Tally(TallyEvent {
                comment_id: comment_id(index),
                likes,
                dislikes,
                ..Default::default()
            }),
        )
    });
    [at(comment.created, Kind::Comment(post))].into_iter().chain(tally)
}

/// A user who joined before any comment was written.
pub fn sign_up(user: u32, epoch: i64) -> Event {
    let name = Some(format!("User {user}"));
    let user = UserEvent { user_id: author_id(user), name, ..Default::default() };
    let time = Some(Timestamp { seconds: epoch - 365 * 86_400, nanos: 0 });
    Event { time, ..event("", Kind::User(user)) }
}

/// All that a site reports of one page view.
pub fn of_visit(visit: &Visit, page: &ListCommentsResponse) -> Vec<Event> {
    let (user_id, serving_id) = (|| visit.reader.clone(), || page.serving_id.clone());
    let ids = Vec::from_iter(page.comments.iter().map(|comment| comment.comment_id.clone()));
    let like = visit.liked.map(|place| {
        Kind::Vote(VoteEvent { comment_id: ids[place].clone(), user_id: user_id(), value: 1 })
    });
    let post = visit.post.clone().map(|(comment_id, text)| {
        Kind::Comment(CommentEvent { comment_id, author_id: user_id(), text, ..Default::default() })
    });
    let seen = ExposureEvent { user_id: user_id(), comment_ids: ids, serving_id: serving_id() };
    let view = ViewEvent {
        user_id: user_id(),
        session_id: unique_id(),
        dwell_seconds: 30.0,
        serving_id: serving_id(),
        ..Default::default()
    };
    let kinds = [Kind::Exposure(seen), Kind::View(view)].into_iter().chain(like).chain(post);
    kinds.map(|kind| event(&visit.topic, kind)).collect()
}

/// A like from a new voter. It is counted as sent, so the caller must publish it.
pub fn like(topic: &Topic, index: usize) -> Event {
    like_by(unique_id(), topic, index)
}

pub fn like_by(user_id: String, topic: &Topic, index: usize) -> Event {
    topic.count_like(index);
    let vote = VoteEvent { comment_id: comment_id(index), user_id, value: 1 };
    event(&topic.id, Kind::Vote(vote))
}

pub fn follow(reader: usize, author: u32) -> Event {
    let relation = RelationEvent {
        user_id: reader_id(reader),
        other_id: author_id(author),
        kind: relation_event::Kind::Follow.into(),
        ended: false,
    };
    event("", Kind::Relation(relation))
}

pub fn award(user_id: String, action: &str, points: f64) -> Event {
    let signals = [("points".to_owned(), points)].into();
    let award = AwardEvent { user_id, action: action.into(), signals, ..Default::default() };
    event("", Kind::Award(award))
}

/// A visit in a new session.
pub fn view(topic: &Topic) -> Event {
    let view = ViewEvent { session_id: unique_id(), dwell_seconds: 30.0, ..Default::default() };
    event(&topic.id, Kind::View(view))
}

/// A new reader has seen the whole page.
pub fn exposure(topic: &Topic, page: &ListCommentsResponse) -> Event {
    let seen = ExposureEvent {
        user_id: unique_id(),
        comment_ids: page.comments.iter().map(|comment| comment.comment_id.clone()).collect(),
        serving_id: page.serving_id.clone(),
    };
    event(&topic.id, Kind::Exposure(seen))
}

fn event(topic: &str, kind: Kind) -> Event {
    Event { id: unique_id(), topic_id: topic.to_owned(), kind: Some(kind), ..Default::default() }
}
