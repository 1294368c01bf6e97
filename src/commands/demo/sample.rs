//! The demo's thread, dated back from the moment the demo starts.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use upthread_proto::v1::{
    CommentEvent, Event, PinEvent, Status, StatusEvent, TallyEvent, TopicEvent, event::Kind,
};

pub const TITLE: &str = "Hand-pulled noodles at home: why your dough keeps snapping";

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Comment {
    id: String,
    #[serde(default)]
    parent: String,
    author: String,
    minutes_ago: u64,
    /// Likes, then dislikes.
    votes: (u32, u32),
    text: String,
    #[serde(default)]
    pinned: bool,
    #[serde(default)]
    deleted: bool,
}

pub fn events(topic: &str) -> Result<Vec<Event>> {
    let now = SystemTime::now();
    let event = |minutes_ago: u64, kind| Event {
        time: Some((now - Duration::from_secs(60 * minutes_ago)).into()),
        topic_id: topic.to_owned(),
        kind: Some(kind),
        ..Event::default()
    };
    let about = TopicEvent {
        author_id: Some("host".into()),
        title: Some(TITLE.into()),
        channel: Some("cooking".into()),
        ..TopicEvent::default()
    };
    let mut events = vec![event(6000, Kind::Topic(about))];

    for comment in serde_json::from_str::<Vec<Comment>>(include_str!("thread.json"))? {
        let Comment { id, parent, author, minutes_ago, votes: (likes, dislikes), text, .. } =
            comment;
        let post = CommentEvent {
            comment_id: id.clone(),
            parent_id: parent,
            author_id: author,
            text,
            ..Default::default()
        };
        let status = if comment.deleted { Status::Deleted } else { Status::Visible };
        let kinds = [
            Kind::Comment(post),
            Kind::Tally(TallyEvent {
                comment_id: id.clone(),
                likes,
                dislikes,
                ..Default::default()
            }),
            Kind::Status(StatusEvent {
                comment_id: id.clone(),
                status: status.into(),
                ..Default::default()
            }),
            Kind::Pin(PinEvent { comment_id: id, pinned: comment.pinned }),
        ];
        events.extend(kinds.map(|kind| event(minutes_ago, kind)));
    }
    Ok(events)
}
