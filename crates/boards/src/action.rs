//! An action is one thing that a user did, with all that decides its points but rings and caps.

use serde::Deserialize;
use upthread_domain::{
    AwardKey, CommentId, IdError, Time, TopicId, UserId,
    board::{ActionKind, Channel, Origin},
};

use crate::{Partition, Review};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Parts")]
pub struct ActionKey {
    pub topic: Option<TopicId>,
    pub comment: Option<CommentId>,
    pub kind: ActionKind,
    /// `None` for a topic or comment, whose author may be learnt later.
    pub user: Option<UserId>,
    pub source: String,
}

/// A key as JSON holds it. Callers send keys back in action ids, so it may be forged.
type Parts = (Option<TopicId>, Option<CommentId>, String, Option<UserId>, String);

impl TryFrom<Parts> for ActionKey {
    type Error = IdError;

    fn try_from((topic, comment, kind, user, source): Parts) -> Result<Self, IdError> {
        if kind.contains('\0') || source.contains('\0') {
            return Err(IdError::Nul);
        }
        Ok(Self { topic, comment, kind: kind.as_str().into(), user, source })
    }
}

impl ActionKey {
    /// The writing of a comment or, with `None`, of the topic.
    pub fn writing(topic: &TopicId, comment: Option<&CommentId>) -> Self {
        let kind = if comment.is_some() { ActionKind::Comment } else { ActionKind::Topic };
        let (topic, comment) = (Some(topic.clone()), comment.cloned());
        Self { topic, comment, kind, user: None, source: String::new() }
    }

    /// The key of a user's like and then, on a topic, of their dislike. No board counts a
    /// comment's dislikes.
    pub fn votes(
        topic: &TopicId,
        comment: Option<&CommentId>,
        user: &UserId,
    ) -> impl Iterator<Item = Self> {
        let kinds = [Some(ActionKind::Like), comment.is_none().then_some(ActionKind::Dislike)];
        let key =
            move |kind| Self { kind, user: Some(user.clone()), ..Self::writing(topic, comment) };
        kinds.into_iter().flatten().map(key)
    }

    pub fn award(award: &AwardKey) -> Self {
        let AwardKey { user, action: kind, topic, source } = award.clone();
        Self { topic, comment: None, kind, user: Some(user), source }
    }

    pub fn partition(&self) -> Partition {
        Partition::of(self.topic.as_ref().map_or(UserId::or_empty(&self.user), TopicId::as_str))
    }

    pub fn as_award(&self) -> Option<AwardKey> {
        Some(AwardKey {
            action: ActionKind::award(self.kind.as_str()).ok()?,
            user: self.user.clone()?,
            topic: self.topic.clone(),
            source: self.source.clone(),
        })
    }

    /// Which of the policy's rules gives that side its points.
    pub fn rule(&self, side: Side) -> Option<&ActionKind> {
        match (side, &self.kind) {
            (Side::Actor, kind) => Some(kind),
            (Side::Receiver, ActionKind::Comment) => Some(&ActionKind::CommentReceived),
            (Side::Receiver, ActionKind::Like) => Some(&ActionKind::LikeReceived),
            (Side::Receiver, _) => None,
        }
    }

    /// The factor of a hot list's formula that counts this action, such as `likes`.
    pub fn factor(&self) -> Option<String> {
        self.topic.as_ref()?;
        match (&self.kind, &self.comment) {
            (ActionKind::Comment, _) => Some("comments".into()),
            (ActionKind::Like, None) => Some("likes".into()),
            (ActionKind::Dislike, None) => Some("dislikes".into()),
            _ => self.as_award().map(|award| format!("action.{}", award.action.as_str())),
        }
    }
}

/// When an event reported an action, and from which device and network. The earliest one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Provenance {
    pub at: Time,
    pub origin: Origin,
}

impl Provenance {
    /// The lowest counts. A copy of an event that lacks its origin, as from an export, doesn't clear it.
    pub(crate) fn precedence(&self) -> impl Ord + use<> {
        (self.at, self.origin == Origin::default(), self.origin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Actor = 0,
    /// Whoever was liked or answered.
    Receiver = 1,
}

/// Whether an action may earn points and, if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eligibility {
    Eligible = 1,
    Undone = 2,
    Own = 3,
    ExcludedChannel = 4,
    LowQuality = 5,
}

impl Eligibility {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Eligible, Self::Undone, Self::Own, Self::ExcludedChannel, Self::LowQuality]
            .into_iter()
            .find(|one| *one as i64 == number)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub key: ActionKey,
    pub at: Time,
    pub actor: Option<UserId>,
    /// Whoever was liked or answered, unless that is the actor.
    pub receiver: Option<UserId>,
    /// The comment that a reply answers.
    pub parent: Option<CommentId>,
    pub channel: Channel,
    /// Ignores bans. For the value with bans, see [`Self::eligibility_for`].
    pub eligibility: Eligibility,
    pub actor_banned: bool,
    /// It is a like of a banned user's comment.
    pub target_banned: bool,
    /// The comment's flag, which a ban clears but its author's ledger must keep.
    pub duplicate: bool,
    /// The points before rings and caps, indexed by [`Side`].
    pub worth: [f64; 2],
    /// For the writing of a topic or comment, a hash of what its likes and replies depend on.
    /// For an adjustment, 1 if its request gave a time.
    pub basis: i64,
    /// Its time is [`Time::END`] if no event has reported the action.
    pub provenance: Provenance,
    pub shared_device: bool,
    pub network_burst: bool,
    pub review: Review,
    /// The version of the last commit that sent postings for it, or 0. It is negative if that commit
    /// changed the row, and did not add it.
    pub posted: i64,
}

impl Action {
    pub fn unknown(key: ActionKey) -> Self {
        Self {
            actor: key.user.clone(),
            key,
            at: Time::NEVER,
            receiver: None,
            channel: Channel::default(),
            parent: None,
            eligibility: Eligibility::Undone,
            actor_banned: false,
            target_banned: false,
            duplicate: false,
            worth: [0.0; 2],
            basis: 0,
            provenance: Provenance { at: Time::END, origin: Origin::default() },
            shared_device: false,
            network_burst: false,
            review: Review::default(),
            posted: 0,
        }
    }

    /// Whether it would earn points, but came from a shared device or a burst.
    pub fn is_suspect(&self) -> bool {
        (self.shared_device || self.network_burst)
            && self.eligibility == Eligibility::Eligible
            && self.worth != [0.0; 2]
    }

    /// Each side is affected by the other's ban, and never by its own.
    pub fn eligibility_for(&self, side: Side) -> Eligibility {
        let is_void = if side == Side::Actor { self.target_banned } else { self.actor_banned };
        if is_void { Eligibility::Undone } else { self.eligibility }
    }

    /// Whether that side must not learn of it: a banned user did it, or it is a reply that is
    /// pending or deleted.
    pub fn is_hidden_from(&self, side: Side) -> bool {
        let is_unlisted =
            self.key.kind == ActionKind::Comment && self.eligibility == Eligibility::Undone;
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
