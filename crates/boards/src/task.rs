//! What waits for the boards role. None of it carries a count, so doing it twice is harmless.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use upthread_domain::{
    CommentId, Event, Time, TopicId, User, UserId, Vote,
    event::{About, Kind, UserKind},
};

use crate::{Deed, DeedKey, Sighting};

const MINUTE: i64 = 60_000_000_000;

/// Says which facts to look at again. It is saved with the change that it tells of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Note {
    #[serde(rename = "Deed")]
    Deed(DeedKey, Option<Sighting>),
    /// Their name or the time that they joined has changed.
    #[serde(rename = "User")]
    User(UserId),
    /// They were banned, reinstated or erased.
    #[serde(rename = "Standing")]
    Standing(UserId),
    /// A board and one of its periods.
    #[serde(rename = "Recompute")]
    Recompute(String, String),
}

impl Note {
    /// `None` if nothing that boards read has changed, as when only a signal has.
    pub fn of_user(old: Option<&User>, new: &User) -> Option<Self> {
        let unknown = User::unknown(new.id.clone());
        let old = old.unwrap_or(&unknown);
        if old.standing.value != new.standing.value {
            return Some(Self::Standing(new.id.clone()));
        }
        let is_relisted = old.name.value != new.name.value || old.joined != new.joined;
        is_relisted.then(|| Self::User(new.id.clone()))
    }

    pub fn of(event: &Event) -> Vec<Self> {
        let deed = |key, is_done: bool| {
            Self::Deed(key, is_done.then_some(Sighting(event.time.at(), event.origin)))
        };
        let (topic, kind) = match &event.about {
            About::Topic(topic, kind) => (topic, kind),
            About::User(_, UserKind::Award(key, grant)) => {
                return vec![deed(DeedKey::award(key), !grant.revoked)];
            }
            About::User(..) | About::View(_) => return Vec::new(),
        };
        let writing = |comment, is_done| deed(DeedKey::writing(topic, comment), is_done);
        match kind {
            Kind::Comment(post) => vec![writing(Some(&post.comment), true)],
            Kind::Topic(_) => vec![writing(None, true)],
            Kind::Tally { comment: None, .. } => vec![writing(None, false)],
            Kind::Status { comment, .. } => vec![writing(comment.as_ref(), false)],
            Kind::Signals { comment, .. } | Kind::Duplicate { comment, .. } => {
                vec![writing(Some(comment), false)]
            }
            Kind::Vote { comment, user, vote } => {
                let keys =
                    DeedKey::votes(topic, comment.as_ref(), user).zip([Vote::Like, Vote::Dislike]);
                keys.map(|(key, cast)| deed(key, *vote == cast)).collect()
            }
            Kind::Reconsider { comment, user } => {
                let votes =
                    DeedKey::votes(topic, comment.as_ref(), user).map(|key| deed(key, false));
                votes.chain(comment.as_ref().map(|comment| writing(Some(comment), false))).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Requests for the same one coalesce.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Chore {
    #[serde(rename = "Scan")]
    Scan(Scan),
    #[serde(rename = "Crowd")]
    Crowd(Crowd),
    /// A user's points in the week of this label.
    #[serde(rename = "Week")]
    Week(UserId, String),
    /// A topic's score on a board, in the period of this label.
    #[serde(rename = "Score")]
    Score(TopicId, String, String),
}

/// Deeds to look at again, a part at a time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scan {
    #[serde(rename = "Everything")]
    Everything,
    #[serde(rename = "InTopic")]
    InTopic(TopicId),
    /// A comment's likes and direct replies.
    #[serde(rename = "DoneTo")]
    DoneTo(TopicId, CommentId),
    #[serde(rename = "Of")]
    Of(UserId),
}

/// How far a scan has come: which of its sources, and the last key that it read there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor(pub usize, pub Vec<String>);

/// The deeds that share an origin, and so are held or released together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Crowd {
    #[serde(rename = "Device")]
    Device(i64),
    /// A network, and a minute since 1970.
    #[serde(rename = "Burst")]
    Burst(i64, i64),
}

impl Crowd {
    pub fn of(deed: &Deed) -> impl Iterator<Item = Self> + use<> {
        let Sighting(at, origin) = deed.sighting;
        let device = (origin.device != 0).then_some(Self::Device(origin.device));
        device
            .into_iter()
            .chain((origin.network != 0).then_some(Self::Burst(origin.network, Self::minute(at))))
    }

    pub fn minute(time: Time) -> i64 {
        time.0 / MINUTE
    }

    pub fn times(minute: i64) -> Range<Time> {
        Time(minute.saturating_mul(MINUTE))..Time(minute.saturating_add(1).saturating_mul(MINUTE))
    }
}
