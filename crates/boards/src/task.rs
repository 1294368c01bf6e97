//! The work that is queued for the boards role. None carries a count, so a repeat is harmless.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use upthread_domain::{
    CommentId, Event, Time, TopicId, User, UserId, Vote,
    board::{BoardId, PeriodLabel},
    event::{About, Kind, UserKind},
    restored::Restored,
};

use crate::{Action, ActionKey, Provenance};

const MINUTE: i64 = 60_000_000_000;

/// Names facts that a write may have changed. It is saved in the same transaction as that write.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

    pub fn of(event: &Event) -> Vec<Self> {
        let provenance = Provenance { at: event.time.at(), origin: event.origin };
        let action = |key, is_done: bool| Self::Action(key, is_done.then_some(provenance));
        let (topic, kind) = match &event.about {
            About::Topic(topic, kind) => (topic, kind),
            About::User(_, UserKind::Award(key, grant)) => {
                return vec![action(ActionKey::award(key), !grant.revoked)];
            }
            About::User(_, UserKind::Describe { .. } | UserKind::Relate { .. })
            | About::HotList { .. }
            | About::View(_) => return Vec::new(),
        };
        let writing = |comment, is_done| action(ActionKey::writing(topic, comment), is_done);
        match kind {
            Kind::Comment(post) => vec![writing(Some(&post.comment), true)],
            Kind::Topic(_) => vec![writing(None, true)],
            Kind::Tally { comment: None, .. } => vec![writing(None, false)],
            Kind::Status { comment, .. } => vec![writing(comment.as_ref(), false)],
            Kind::Purge { comment: None, .. } => vec![Self::Purge(topic.clone())],
            Kind::Restore(Restored::Topic(_)) => vec![writing(None, false)],
            Kind::Restore(Restored::Vote { comment, user, .. }) => {
                ActionKey::votes(topic, comment.as_ref(), user)
                    .map(|key| action(key, false))
                    .collect()
            }
            Kind::Signals { comment, .. }
            | Kind::Purge { comment: Some(comment), .. }
            | Kind::Restore(Restored::Comment(comment, _))
            | Kind::Duplicate { comment, .. }
            | Kind::Reread { comment, .. } => {
                vec![writing(Some(comment), false)]
            }
            Kind::Vote { comment, user, vote } => {
                let keys = ActionKey::votes(topic, comment.as_ref(), user)
                    .zip([Vote::Like, Vote::Dislike]);
                keys.map(|(key, cast)| action(key, *vote == cast)).collect()
            }
            Kind::Reapply { comment, user } => {
                let votes =
                    ActionKey::votes(topic, comment.as_ref(), user).map(|key| action(key, false));
                votes.chain(comment.as_ref().map(|comment| writing(Some(comment), false))).collect()
            }
            Kind::Tally { comment: Some(_), .. }
            | Kind::Pin { .. }
            | Kind::Report { .. }
            | Kind::DismissReports { .. }
            | Kind::Exposure { .. }
            | Kind::Restore(
                Restored::Report { .. } | Restored::Tally { .. } | Restored::Seen { .. },
            )
            | Kind::Rescore { .. }
            | Kind::Similar { .. }
            | Kind::Predicted { .. }
            | Kind::ShareLikes { .. } => Vec::new(),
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
