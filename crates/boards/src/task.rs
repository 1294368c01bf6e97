//! The work that is queued for the boards role. Only postings carry a count, so a repeat of any
//! other is harmless.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use upthread_domain::{
    AwardKey, CommentId, Event, FactKey, Sighting, Time, TopicId, User, UserId,
    board::{ActionKind, BoardId, PeriodLabel},
    event::{About, Kind},
    restored::Restored,
};

use crate::{Action, ActionKey, Partition, Posting, Provenance};

const MINUTE: i64 = 60_000_000_000;

/// Something for a partition to act on. It comes from the change log, or waits in the inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    #[serde(rename = "Deed")]
    Action(ActionKey, Option<Provenance>),
    /// The user's name or the time that they joined has changed.
    #[serde(rename = "User")]
    User(UserId),
    /// The user was banned, reinstated or erased.
    #[serde(rename = "Standing")]
    Standing(UserId),
    /// A moderator has asked for a period to be worked out again, even if it is closed.
    #[serde(rename = "Recompute")]
    Recompute(BoardPeriod),
    /// The topic was purged.
    #[serde(rename = "Purge")]
    Purge(TopicId),
    /// The rules have changed, so the action's weeks may have, even if its row has not.
    #[serde(rename = "Rejudge")]
    Rejudge(ActionKey),
    /// Whether one of the action's origin groups is past its limit.
    #[serde(rename = "Flag")]
    Flag(ActionKey, OriginGroup, bool),
    #[serde(rename = "Post")]
    Posting(Posting),
    /// Only a partition's holder may queue its tasks, or it could miss a request.
    #[serde(rename = "Task")]
    Task(BoardTask),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct BoardPeriod {
    pub board: BoardId,
    pub period: PeriodLabel,
}

impl Change {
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

    /// What an event changes that the change log doesn't name: what Upthread works out itself.
    pub fn of(event: &Event) -> Option<Self> {
        let About::Topic(topic, kind) = &event.about else { return None };
        let comment = match kind {
            Kind::Restore(Restored::Topic(_)) => None,
            Kind::Restore(Restored::Comment(comment, _))
            | Kind::Duplicate { comment, .. }
            | Kind::Reread { comment, .. } => Some(comment),
            Kind::Reapply { comment, .. } => comment.as_ref(),
            _ => return None,
        };
        Some(Self::Action(ActionKey::writing(topic, comment), None))
    }

    /// What a key in the change log calls for, alone or with one of its sightings.
    pub(crate) fn of_fact(fact: &FactKey, sighting: Option<&Sighting>) -> Vec<Self> {
        let mut keys = match fact {
            FactKey::Purge(topic, None) => return vec![Self::Purge(topic.clone())],
            FactKey::Topic(topic) | FactKey::Status(topic, None) | FactKey::Tally(topic, None) => {
                vec![ActionKey::writing(topic, None)]
            }
            FactKey::Comment(topic, comment)
            | FactKey::Signals(topic, comment)
            | FactKey::Status(topic, Some(comment))
            | FactKey::Purge(topic, Some(comment)) => {
                vec![ActionKey::writing(topic, Some(comment))]
            }
            FactKey::Vote(topic, comment, user) => {
                ActionKey::votes(topic, comment.as_ref(), user).collect()
            }
            FactKey::Award(user, action, topic, source) => {
                let (user, topic, source) = (user.clone(), topic.clone(), source.clone());
                let action = action.as_str().into();
                vec![ActionKey::award(&AwardKey { user, action, topic, source })]
            }
            _ => Vec::new(),
        };
        let provenance = sighting.map(|Sighting { at, origin, is_dislike }| {
            keys.retain(|key| (key.kind == ActionKind::Dislike) == *is_dislike);
            Provenance { at: *at, origin: origin.as_ref().map(|one| one.0).unwrap_or_default() }
        });
        keys.into_iter().map(|key| Self::Action(key, provenance)).collect()
    }

    pub(crate) fn partition(&self) -> Partition {
        match self {
            Self::Action(key, _) | Self::Rejudge(key) | Self::Flag(key, ..) => key.partition(),
            Self::User(user) | Self::Standing(user) | Self::Posting(Posting { user, .. }) => {
                Partition::of(user.as_str())
            }
            Self::Purge(topic) => Partition::of(topic.as_str()),
            Self::Recompute(_) => Partition::FIRST,
            Self::Task(task) => task.partition(),
        }
    }
}

/// Follow-up work that the worker queues for itself. Requests for the same task coalesce.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BoardTask {
    #[serde(rename = "Scan")]
    Scan(Scan),
    #[serde(rename = "Crowd")]
    OriginGroup(OriginGroup),
    #[serde(rename = "Week")]
    Week(WeekKey),
    #[serde(rename = "Score")]
    Score(ScoreKey),
    /// Works out the activity of the day's hours, week and month, if boards have begun to read them.
    #[serde(rename = "Fill")]
    Fill(DayKey),
    /// Some of the day's views have expired. Once all have, what no board reads of it can go.
    #[serde(rename = "Retire")]
    Retire(DayKey),
}

impl BoardTask {
    pub(crate) fn partition(&self) -> Partition {
        match self {
            Self::Scan(Scan::Everything | Scan::Weeks | Scan::Topics | Scan::RecentComments) => {
                Partition::FIRST
            }
            Self::Scan(Scan::InTopic(topic) | Scan::DoneTo(topic, _))
            | Self::Score(ScoreKey { topic, .. })
            | Self::Fill(DayKey { topic, .. })
            | Self::Retire(DayKey { topic, .. }) => Partition::of(topic.as_str()),
            Self::Scan(Scan::MemberKind(user)) | Self::Week(WeekKey { user, .. }) => {
                Partition::of(user.as_str())
            }
            Self::OriginGroup(OriginGroup::Device(hash) | OriginGroup::Burst(hash, _)) => {
                Partition::of_hash(*hash)
            }
        }
    }
}

/// Names a topic's activity on one day.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct DayKey {
    pub topic: TopicId,
    pub day: PeriodLabel,
}

/// Names a user's points in one week.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct WeekKey {
    pub user: UserId,
    pub week: PeriodLabel,
}

/// Names a topic's score on one board in one period.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct ScoreKey {
    pub topic: TopicId,
    pub board: BoardId,
    pub period: PeriodLabel,
}

/// Actions to look at again, a part at a time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scan {
    #[serde(rename = "Everything")]
    Everything,
    /// Every user's weeks, but no fact.
    #[serde(rename = "Weeks")]
    Weeks,
    /// Every topic's scores.
    #[serde(rename = "Topics")]
    Topics,
    /// The comments that an edit of a word list reaches.
    #[serde(rename = "Recent")]
    RecentComments,
    #[serde(rename = "InTopic")]
    InTopic(TopicId),
    /// A comment's likes and direct replies.
    #[serde(rename = "DoneTo")]
    DoneTo(TopicId, CommentId),
    #[serde(rename = "Of")]
    MemberKind(UserId),
}

/// How far a scan has come.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Cursor {
    /// Which of the scan's sources it is reading.
    pub stage: usize,
    /// The columns of the last key that it read there. Empty at the start.
    pub after: Vec<String>,
    /// When the event that called for the scan came, so that all of it reaches a period that has
    /// closed since. The task itself goes behind the others after each part.
    #[serde(default)]
    pub since: Option<Time>,
}

/// Actions from one device, or from one network in one minute. They are held or released together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum OriginGroup {
    #[serde(rename = "Device")]
    Device(i64),
    /// A network, and a minute since 1970.
    #[serde(rename = "Burst")]
    Burst(i64, i64),
}

impl OriginGroup {
    pub fn of(action: &Action) -> impl Iterator<Item = Self> + use<> {
        let Provenance { at, origin } = action.provenance;
        let device = (origin.device != 0).then_some(Self::Device(origin.device));
        let burst = (origin.network != 0).then_some(Self::Burst(origin.network, Self::minute(at)));
        device.into_iter().chain(burst)
    }

    pub fn minute(time: Time) -> i64 {
        time.0 / MINUTE
    }

    pub fn times(minute: i64) -> Range<Time> {
        Time(minute.saturating_mul(MINUTE))..Time(minute.saturating_add(1).saturating_mul(MINUTE))
    }
}
