//! One thing that somebody did, with all that decides its points apart from rings and caps.

use serde::{Deserialize, Serialize};
use upthread_domain::{
    AwardKey, CommentId, IdError, Time, TopicId, UserId,
    board::{Origin, action},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Sent", into = "Parts")]
pub struct DeedKey {
    pub topic: Option<TopicId>,
    pub comment: Option<CommentId>,
    pub action: String,
    /// `None` for a topic or comment, whose author may be learnt later.
    pub user: Option<UserId>,
    pub source: String,
}

type Parts = (Option<TopicId>, Option<CommentId>, String, Option<UserId>, String);

impl From<Parts> for DeedKey {
    fn from((topic, comment, action, user, source): Parts) -> Self {
        Self { topic, comment, action, user, source }
    }
}

/// A key as a caller may have forged it.
#[derive(Deserialize)]
struct Sent(Parts);

impl TryFrom<Sent> for DeedKey {
    type Error = IdError;

    fn try_from(Sent(parts): Sent) -> Result<Self, IdError> {
        if parts.2.contains('\0') || parts.4.contains('\0') {
            Err(IdError::Nul)
        } else {
            Ok(parts.into())
        }
    }
}

impl From<DeedKey> for Parts {
    fn from(key: DeedKey) -> Self {
        (key.topic, key.comment, key.action, key.user, key.source)
    }
}

impl DeedKey {
    /// The writing of a comment or, with `None`, of the topic.
    pub fn writing(topic: &TopicId, comment: Option<&CommentId>) -> Self {
        let action = if comment.is_some() { action::COMMENT } else { action::TOPIC };
        (Some(topic.clone()), comment.cloned(), action.into(), None, String::new()).into()
    }

    /// The like first. Only a topic's dislikes count on any board.
    pub fn votes(
        topic: &TopicId,
        comment: Option<&CommentId>,
        user: &UserId,
    ) -> impl Iterator<Item = Self> {
        let actions =
            [action::LIKE].into_iter().chain(comment.is_none().then_some(action::DISLIKE));
        actions.map(move |action| {
            (
                Some(topic.clone()),
                comment.cloned(),
                action.into(),
                Some(user.clone()),
                String::new(),
            )
                .into()
        })
    }

    pub fn award(award: &AwardKey) -> Self {
        (
            award.topic.clone(),
            None,
            award.action.clone(),
            Some(award.user.clone()),
            award.source.clone(),
        )
            .into()
    }

    pub fn as_award(&self) -> Option<AwardKey> {
        AwardKey::check_action(&self.action).ok()?;
        Some(AwardKey {
            user: self.user.clone()?,
            action: self.action.clone(),
            topic: self.topic.clone(),
            source: self.source.clone(),
        })
    }

    /// The rule that pays that side.
    pub fn rule(&self, side: Side) -> Option<&str> {
        match (side, self.action.as_str()) {
            (Side::Actor, action) => Some(action),
            (Side::Receiver, action::COMMENT) => Some(action::COMMENT_RECEIVED),
            (Side::Receiver, action::LIKE) => Some(action::LIKE_RECEIVED),
            (Side::Receiver, _) => None,
        }
    }

    /// The count of its topic that it adds to, by the name that formulas read.
    pub fn factor(&self) -> Option<String> {
        self.topic.as_ref()?;
        match (self.action.as_str(), &self.comment) {
            (action::COMMENT, _) => Some("comments".into()),
            (action::LIKE, None) => Some("likes".into()),
            (action::DISLIKE, None) => Some("dislikes".into()),
            _ => self.as_award().map(|award| format!("action.{}", award.action)),
        }
    }
}

/// An event that did the deed. The earliest is the one that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sighting(pub Time, pub Origin);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Actor = 0,
    /// Whoever was liked or answered.
    Receiver = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footing {
    Stands = 1,
    Undone = 2,
    Own = 3,
    ExcludedChannel = 4,
    LowQuality = 5,
}

impl Footing {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Stands, Self::Undone, Self::Own, Self::ExcludedChannel, Self::LowQuality]
            .into_iter()
            .find(|one| *one as i64 == number)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decision {
    #[default]
    None = 0,
    Accepted = 1,
    Denied = 2,
}

impl Decision {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::None, Self::Accepted, Self::Denied].into_iter().find(|one| *one as i64 == number)
    }
}

/// What people have said of a deed. Unlike the rest of it, this can't be worked out again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub appealed: bool,
    pub appellant: Option<UserId>,
    pub appeal: String,
    pub decision: Decision,
    /// The decision was about a hold.
    pub was_held: bool,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub key: DeedKey,
    pub at: Time,
    pub actor: Option<UserId>,
    /// Never the actor.
    pub receiver: Option<UserId>,
    /// The comment that a reply answers.
    pub parent: Option<CommentId>,
    pub channel: String,
    /// As if nobody were banned. See [`Self::footing_for`].
    pub footing: Footing,
    pub actor_banned: bool,
    /// It is a like of a banned user's comment.
    pub target_banned: bool,
    /// The comment's flag, which a ban clears but its author's ledger must keep.
    pub duplicate: bool,
    /// What the rules give, by [`Side`].
    pub worth: [f64; 2],
    /// Of a topic or comment: changes when the deeds done to it may have to.
    pub basis: i64,
    /// At [`Time::END`] if no event has told.
    pub sighting: Sighting,
    pub shared_device: bool,
    pub network_burst: bool,
    pub review: Review,
}

impl Deed {
    pub fn unknown(key: DeedKey) -> Self {
        Self {
            actor: key.user.clone(),
            key,
            at: Time::NEVER,
            receiver: None,
            channel: String::new(),
            parent: None,
            footing: Footing::Undone,
            actor_banned: false,
            target_banned: false,
            duplicate: false,
            worth: [0.0; 2],
            basis: 0,
            sighting: Sighting(Time::END, Origin::default()),
            shared_device: false,
            network_burst: false,
            review: Review::default(),
        }
    }

    /// Whether it would earn something, but for where it came from.
    pub fn is_suspect(&self) -> bool {
        (self.shared_device || self.network_burst)
            && self.footing == Footing::Stands
            && self.worth != [0.0; 2]
    }

    /// Each side is affected by the other's ban, and never by its own.
    pub fn footing_for(&self, side: Side) -> Footing {
        let is_void = if side == Side::Actor { self.target_banned } else { self.actor_banned };
        if is_void { Footing::Undone } else { self.footing }
    }

    /// Whether that side must not learn of it: a banned user did it, or it is a reply that is
    /// pending or deleted.
    pub fn is_hidden_from(&self, side: Side) -> bool {
        let is_unlisted = self.key.action == action::COMMENT && self.footing == Footing::Undone;
        side == Side::Receiver && (self.actor_banned || is_unlisted)
    }

    pub fn users(&self) -> impl Iterator<Item = &UserId> {
        self.actor.iter().chain(&self.receiver)
    }

    pub fn side_of(&self, user: &UserId) -> Side {
        if self.receiver.as_ref() == Some(user) { Side::Receiver } else { Side::Actor }
    }

    pub fn other_than(&self, side: Side) -> &Option<UserId> {
        if side == Side::Actor { &self.receiver } else { &self.actor }
    }
}
