//! A comment as an export describes it, and the events that say the same.

use std::time::SystemTime;

use prost_types::Timestamp;
use upthread_proto::v1::{
    CommentEvent, Event, PinEvent, Status, StatusEvent, TallyEvent, event::Kind,
};

/// A field that is `None` is not in the export, and stays as the server has it.
#[derive(Default)]
pub(crate) struct Exported {
    pub topic: String,
    pub time: Option<Timestamp>,
    pub post: CommentEvent,
    /// Likes, then dislikes.
    pub tally: Option<(u32, u32)>,
    pub status: Option<Status>,
    pub pinned: Option<bool>,
}

impl Exported {
    pub fn events(mut self) -> Vec<Event> {
        // The server would date it anew at each import, and so above live events.
        let now = Timestamp::from(SystemTime::now());
        self.time = self.time.filter(|time| time.seconds <= now.seconds);
        let id = || self.post.comment_id.clone();
        let facts = [
            self.tally.map(|(likes, dislikes)| {
                Kind::Tally(TallyEvent { comment_id: id(), likes, dislikes, ..Default::default() })
            }),
            self.status.map(|status| {
                Kind::Status(StatusEvent {
                    comment_id: id(),
                    status: status.into(),
                    ..Default::default()
                })
            }),
            self.pinned.map(|pinned| Kind::Pin(PinEvent { comment_id: id(), pinned })),
        ];
        // These events are dated no later than the comment, so that any live event wins.
        let dated = |kind| event(&self.topic, Some(self.time.unwrap_or_default()), kind);
        // They go before the comment, so that a deleted one is not visible even briefly.
        let mut events: Vec<_> = facts.into_iter().flatten().map(dated).collect();
        events.push(event(&self.topic, self.time, Kind::Comment(self.post)));
        events
    }
}

pub(crate) fn event(topic: &str, time: Option<Timestamp>, kind: Kind) -> Event {
    Event { topic_id: topic.to_owned(), time, kind: Some(kind), ..Event::default() }
}
