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
    pub id: String,
    pub time: Option<Timestamp>,
    /// Empty at the top level.
    pub parent: Option<String>,
    /// Empty for a guest.
    pub author: Option<String>,
    pub text: String,
    pub counts: Counts,
    pub status: Option<Status>,
    /// The export's own word for why it is deleted.
    pub reason: String,
    pub pinned: Option<bool>,
    /// The row only adds to a comment that comes from elsewhere, and must not post a blank one.
    pub is_update: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Counts {
    pub likes: Option<u32>,
    pub dislikes: Option<u32>,
}

impl Counts {
    /// A negative score counts as dislikes.
    pub fn of_score(score: i64) -> Self {
        let part = |count: i64| Some(count.clamp(0, u32::MAX.into()) as u32);
        Self { likes: part(score), dislikes: part(score.saturating_neg()) }
    }

    /// `comment_id` is empty for the topic itself.
    pub fn tally(self, comment_id: String) -> Option<Kind> {
        (self != Self::default()).then(|| {
            Kind::Tally(TallyEvent {
                comment_id,
                likes: self.likes.unwrap_or(0),
                dislikes: self.dislikes.unwrap_or(0),
                keep_likes: self.likes.is_none(),
                keep_dislikes: self.dislikes.is_none(),
            })
        })
    }
}

impl Exported {
    pub fn events(self) -> Vec<Event> {
        let Self { topic, id, time, parent, author, text, counts, status, reason, pinned, .. } =
            self;
        // The server would date it anew at each import.
        let now = Timestamp::from(SystemTime::now());
        let time = time.filter(|time| time.seconds <= now.seconds);
        let facts = [
            counts.tally(id.clone()),
            status.map(|status| {
                let (comment_id, status) = (id.clone(), status.into());
                Kind::Status(StatusEvent { comment_id, status, reason, ..Default::default() })
            }),
            pinned.map(|pinned| Kind::Pin(PinEvent { comment_id: id.clone(), pinned })),
        ];
        // They go before the comment, so that a deleted one is not visible even briefly.
        let mut events: Vec<_> =
            facts.into_iter().flatten().map(|kind| backfill(&topic, time, kind)).collect();
        if !self.is_update {
            let post = CommentEvent {
                comment_id: id,
                top_level: parent.as_deref() == Some(""),
                parent_id: parent.unwrap_or_default(),
                guest: author.as_deref() == Some(""),
                author_id: author.unwrap_or_default(),
                text,
                backfill: true,
                ..CommentEvent::default()
            };
            events.push(event(&topic, time, Kind::Comment(post)));
        }
        events
    }
}

pub(crate) fn event(topic: &str, time: Option<Timestamp>, kind: Kind) -> Event {
    Event { topic_id: topic.to_owned(), time, kind: Some(kind), ..Event::default() }
}

/// A tally, status or pin that live events outrank, and that the next import replaces.
pub(crate) fn backfill(topic: &str, time: Option<Timestamp>, kind: Kind) -> Event {
    Event { backfill: true, ..event(topic, time, kind) }
}
