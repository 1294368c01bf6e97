//! Events in a few words each. All are of the topic `t` unless moved.

use std::time::{Duration, SystemTime};

use upthread_proto::v1::{self, Event, Status, event::Kind};
pub use upthread_proto::v1::{relation_event::Kind as Tie, user_event::Standing};

pub const TOPIC: &str = "t";
pub const HOUR: i64 = 3600;

pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64
}

pub fn event(kind: Kind) -> Event {
    Event { topic_id: TOPIC.into(), kind: Some(kind), ..Event::default() }
}

pub fn post(id: &str) -> Event {
    reply(id, "")
}

pub fn reply(id: &str, parent: &str) -> Event {
    let (comment_id, parent_id) = (id.into(), parent.into());
    event(Kind::Comment(v1::CommentEvent { comment_id, parent_id, ..Default::default() }))
}

pub fn vote(id: &str, user: &str, value: i32) -> Event {
    event(Kind::Vote(v1::VoteEvent { comment_id: id.into(), user_id: user.into(), value }))
}

pub fn like(id: &str, user: &str) -> Event {
    vote(id, user, 1)
}

pub fn tally(id: &str, likes: u32, dislikes: u32) -> Event {
    event(Kind::Tally(v1::TallyEvent {
        comment_id: id.into(),
        likes,
        dislikes,
        ..Default::default()
    }))
}

pub fn status(id: &str, status: Status) -> Event {
    event(Kind::Status(v1::StatusEvent {
        comment_id: id.into(),
        status: status.into(),
        ..Default::default()
    }))
}

pub fn delete(id: &str) -> Event {
    status(id, Status::Deleted)
}

pub fn purge(id: &str) -> Event {
    event(Kind::Purge(v1::PurgeEvent { comment_id: (!id.is_empty()).then(|| id.into()) }))
}

pub fn pin(id: &str, pinned: bool) -> Event {
    event(Kind::Pin(v1::PinEvent { comment_id: id.into(), pinned }))
}

pub fn report(id: &str, user: &str, withdrawn: bool) -> Event {
    event(Kind::Report(v1::ReportEvent { comment_id: id.into(), user_id: user.into(), withdrawn }))
}

pub fn signal(id: &str, name: &str, value: f64) -> Event {
    let values = [(name.into(), value)].into();
    event(Kind::Signals(v1::SignalsEvent { comment_id: id.into(), values }))
}

pub fn topic_signal(name: &str, value: f64) -> Event {
    event(Kind::Topic(v1::TopicEvent {
        signals: [(name.into(), value)].into(),
        ..Default::default()
    }))
}

pub fn channel(name: &str) -> Event {
    event(Kind::Topic(v1::TopicEvent { channel: Some(name.into()), ..Default::default() }))
}

pub fn topic_author(user: &str) -> Event {
    event(Kind::Topic(v1::TopicEvent { author_id: Some(user.into()), ..Default::default() }))
}

pub fn user(id: &str, describe: impl FnOnce(&mut v1::UserEvent)) -> Event {
    let mut user = v1::UserEvent { user_id: id.into(), ..Default::default() };
    describe(&mut user);
    event(Kind::User(user)).in_topic("")
}

pub fn standing(id: &str, standing: Standing) -> Event {
    user(id, |user| user.set_standing(standing))
}

pub fn user_signal(id: &str, name: &str, value: f64) -> Event {
    user(id, |user| user.signals = [(name.into(), value)].into())
}

pub fn relation(user: &str, tie: Tie, other: &str, ended: bool) -> Event {
    let (user_id, other_id) = (user.into(), other.into());
    event(Kind::Relation(v1::RelationEvent { user_id, other_id, kind: tie.into(), ended }))
        .in_topic("")
}

pub fn tie(user: &str, tie: Tie, other: &str) -> Event {
    relation(user, tie, other, false)
}

pub fn exposure(id: &str, comments: &[&str]) -> Event {
    let comment_ids = comments.iter().map(|id| id.to_string()).collect();
    event(Kind::Exposure(v1::ExposureEvent { comment_ids, ..Default::default() })).with_id(id)
}

pub fn titled(topic: &str, title: &str) -> Event {
    event(Kind::Topic(v1::TopicEvent { title: Some(title.into()), ..Default::default() }))
        .in_topic(topic)
}

/// The reader saw the whole page.
pub fn seen(reader: &str, page: &v1::ListCommentsResponse) -> Event {
    let comment_ids = page.comments.iter().map(|comment| comment.comment_id.clone()).collect();
    let exposure = v1::ExposureEvent {
        user_id: reader.into(),
        comment_ids,
        serving_id: page.serving_id.clone(),
    };
    event(Kind::Exposure(exposure)).with_id(&unique_id())
}

pub fn view(user: &str, session: &str, dwell_seconds: f64) -> Event {
    event(Kind::View(v1::ViewEvent {
        user_id: user.into(),
        session_id: session.into(),
        dwell_seconds,
        ..Default::default()
    }))
    .with_id(&unique_id())
}

pub fn award(user: &str, action: &str, describe: impl FnOnce(&mut v1::AwardEvent)) -> Event {
    let mut award =
        v1::AwardEvent { user_id: user.into(), action: action.into(), ..Default::default() };
    describe(&mut award);
    event(Kind::Award(award))
}

fn unique_id() -> String {
    fastrand::u64(..).to_string()
}

/// The comments `c0`, `c1` and so on, oldest first, each with the likes that `likes` gives it.
pub fn thread(size: u32, likes: impl Fn(u32) -> u32) -> impl Iterator<Item = Event> {
    (0..size).flat_map(move |n| [post(&format!("c{n}")), tally(&format!("c{n}"), likes(n), 0)])
}

pub trait EventExt {
    fn at(self, unix_seconds: i64) -> Self;
    fn with_id(self, id: &str) -> Self;
    fn in_topic(self, topic: &str) -> Self;
    fn via(self, device: &str, network: &str) -> Self;
    fn with_visitor(self, visitor: &str) -> Self;
    fn by(self, author: &str) -> Self;
    fn saying(self, text: &str) -> Self;
    fn pending(self) -> Self;
    fn backfill(self) -> Self;
}

impl EventExt for Event {
    fn at(self, unix_seconds: i64) -> Self {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(unix_seconds as u64);
        Self { time: Some(time.into()), ..self }
    }

    fn with_id(self, id: &str) -> Self {
        Self { id: id.into(), ..self }
    }

    fn in_topic(self, topic: &str) -> Self {
        Self { topic_id: topic.into(), ..self }
    }

    fn via(self, device: &str, network: &str) -> Self {
        Self { device: device.into(), network: network.into(), ..self }
    }

    fn with_visitor(self, visitor: &str) -> Self {
        Self { visitor_id: visitor.into(), ..self }
    }

    fn by(self, author: &str) -> Self {
        revise(self, |comment| comment.author_id = author.into())
    }

    fn saying(self, text: &str) -> Self {
        revise(self, |comment| comment.text = text.into())
    }

    fn pending(self) -> Self {
        revise(self, |comment| comment.pending = true)
    }

    fn backfill(self) -> Self {
        revise(self, |comment| comment.backfill = true)
    }
}

fn revise(mut event: Event, change: impl FnOnce(&mut v1::CommentEvent)) -> Event {
    let Some(Kind::Comment(comment)) = &mut event.kind else { panic!("not a comment: {event:?}") };
    change(comment);
    event
}
