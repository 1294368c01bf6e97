//! Names a fact without saying its value.

use serde::{Deserialize, Serialize};

use crate::{
    CommentId, Event, RelationKind, Time, TopicId, UserId, Vote,
    board::{Origin, PeriodLabel},
    event::{About, Kind, UserKind},
    restored::Restored,
};

/// The change log stores these as JSON, so their names are part of the format. Where a comment is
/// optional, `None` means the topic itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FactKey {
    Comment(TopicId, CommentId),
    Topic(TopicId),
    Status(TopicId, Option<CommentId>),
    Purge(TopicId, Option<CommentId>),
    Tally(TopicId, Option<CommentId>),
    Pin(TopicId, CommentId),
    Signals(TopicId, CommentId),
    /// The last time that a comment's reports were dismissed.
    Dismissal(TopicId, CommentId),
    Vote(TopicId, Option<CommentId>, UserId),
    Report(TopicId, CommentId, UserId),
    /// Their name, signals and sign-up time.
    User(UserId),
    Standing(UserId),
    Relation(UserId, RelationKind, UserId),
    /// The user, action, topic and source.
    Award(UserId, String, Option<TopicId>, String),
    /// The user, the badge and, for a place, the period. No event sets it: the boards do.
    Badge(UserId, String, PeriodLabel),
}

/// When an event reported that a user did something, and from where. No fact keeps that, so the
/// change log does, for the boards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub at: Time,
    /// With whose it is, so that an erasure can find it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<(Origin, Option<UserId>)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dislike: bool,
}

impl Sighting {
    pub fn of(event: &Event) -> Option<Self> {
        let has_origin = event.origin != Origin::default();
        let (user, is_dislike) = match &event.about {
            About::User(user, UserKind::Award(_, grant)) if !grant.revoked => (Some(user), false),
            About::Topic(_, kind) => match kind {
                Kind::Comment(_) | Kind::Topic(_) => (kind.actor(), false),
                // A ballot keeps the time of its first like.
                Kind::Vote { vote: Vote::Like, user, .. } if has_origin => (Some(user), false),
                Kind::Vote { vote: Vote::Dislike, comment: None, user } => (Some(user), true),
                _ => return None,
            },
            About::User(..) | About::Exposure(_) | About::View(_) | About::HotList { .. } => {
                return None;
            }
        };
        let origin = has_origin.then(|| (event.origin, user.cloned()));
        Some(Self { at: event.time.at(), origin, is_dislike })
    }
}

impl FactKey {
    /// The facts that an event may have changed. Counts are none, and nor is what Upthread works out.
    pub fn changed_by(event: &Event) -> Vec<Self> {
        match &event.about {
            About::Topic(topic, kind) => Self::in_topic(topic.clone(), kind).into_iter().collect(),
            About::User(user, UserKind::Describe { name, signals, standing }) => {
                let describes = name.is_some() || !signals.is_empty() || standing.is_none();
                let description = describes.then(|| Self::User(user.clone()));
                description
                    .into_iter()
                    .chain(standing.map(|_| Self::Standing(user.clone())))
                    .collect()
            }
            About::User(user, UserKind::Relate { kind, other, .. }) => {
                vec![Self::Relation(user.clone(), *kind, other.clone())]
            }
            About::User(user, UserKind::Award(key, _)) => {
                let action = key.action.as_str().to_owned();
                vec![Self::Award(user.clone(), action, key.topic.clone(), key.source.clone())]
            }
            About::Exposure(_) | About::View(_) | About::HotList { .. } => Vec::new(),
        }
    }

    fn in_topic(topic: TopicId, kind: &Kind) -> Option<Self> {
        Some(match kind {
            Kind::Comment(post) => Self::Comment(topic, post.comment.clone()),
            Kind::Topic(_) => Self::Topic(topic),
            Kind::Status { comment, .. } => Self::Status(topic, comment.clone()),
            Kind::Purge { comment, .. } => Self::Purge(topic, comment.clone()),
            Kind::Tally { comment, .. } => Self::Tally(topic, comment.clone()),
            Kind::Pin { comment, .. } => Self::Pin(topic, comment.clone()),
            Kind::Signals { comment, .. } => Self::Signals(topic, comment.clone()),
            Kind::DismissReports { comment } => Self::Dismissal(topic, comment.clone()),
            Kind::Vote { comment, user, .. }
            | Kind::Restore(Restored::Vote { comment, user, .. }) => {
                Self::Vote(topic, comment.clone(), user.clone())
            }
            Kind::Report { comment, user, .. }
            | Kind::Restore(Restored::Report { comment, user, .. }) => {
                Self::Report(topic, comment.clone(), user.clone())
            }
            Kind::Restore(Restored::Tally { comment, .. }) => {
                Self::Tally(topic, Some(comment.clone()))
            }
            Kind::Restore(Restored::Seen { .. } | Restored::Comment(..) | Restored::Topic(_))
            | Kind::Impressions { .. }
            | Kind::ExposedLike
            | Kind::Rescore { .. }
            | Kind::Reapply { .. }
            | Kind::Duplicate { .. }
            | Kind::Similar { .. }
            | Kind::Reread { .. }
            | Kind::Predicted { .. }
            | Kind::ShareLikes(_) => return None,
        })
    }

    /// Whether it is of a kind that moderators set.
    pub fn is_decision(&self) -> bool {
        use FactKey::*;
        matches!(self, Status(..) | Purge(..) | Pin(..) | Dismissal(..) | Standing(_))
    }

    pub fn topic(&self) -> Option<&TopicId> {
        use FactKey::*;
        match self {
            Comment(topic, _)
            | Topic(topic)
            | Status(topic, _)
            | Purge(topic, _)
            | Tally(topic, _)
            | Pin(topic, _)
            | Signals(topic, _)
            | Dismissal(topic, _)
            | Vote(topic, ..)
            | Report(topic, ..) => Some(topic),
            Award(_, _, topic, _) => topic.as_ref(),
            User(_) | Standing(_) | Relation(..) | Badge(..) => None,
        }
    }

    /// The comment whose row holds the fact.
    pub fn comment(&self) -> Option<(&TopicId, &CommentId)> {
        use FactKey::*;
        match self {
            Comment(topic, id) | Pin(topic, id) | Signals(topic, id) | Dismissal(topic, id) => {
                Some((topic, id))
            }
            Status(topic, id) | Purge(topic, id) | Tally(topic, id) => Some((topic, id.as_ref()?)),
            Topic(_) | Vote(..) | Report(..) | User(_) | Standing(_) | Relation(..) | Award(..)
            | Badge(..) => None,
        }
    }

    pub fn users(&self) -> impl Iterator<Item = &UserId> {
        use FactKey::*;
        let users = match self {
            Vote(.., user)
            | Report(.., user)
            | User(user)
            | Standing(user)
            | Award(user, ..)
            | Badge(user, ..) => [Some(user), None],
            Relation(user, _, other) => [Some(user), Some(other)],
            Comment(..) | Topic(_) | Status(..) | Purge(..) | Tally(..) | Pin(..) | Signals(..)
            | Dismissal(..) => [None, None],
        };
        users.into_iter().flatten()
    }
}
