use crate::{
    Approval, ClassCounts, CommentId, Decider, Decision, Edits, EventTime, Fact, Member, Signals,
    Standing, StoredFeatures, Text, TextFingerprint, Time, Topic, UserId, Version, Votes,
    similarity::Similarity,
};

/// A comment's small, fixed number within its topic. Page tokens are sets of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ordinal(pub u32);

impl Ordinal {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// The label that a top-level comment shares with all its descendants.
pub type Thread = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Visible = 1,
    Pending = 2,
    Deleted = 3,
}

impl Status {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Visible, Self::Pending, Self::Deleted].into_iter().find(|s| *s as i64 == number)
    }
}

/// All that is known of a comment. It exists from the first event that names it, which may be a
/// vote or a reply that overtook the comment itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub id: CommentId,
    pub ordinal: Ordinal,
    /// The topic's version when this row last changed.
    pub version: Version,

    /// The time of the earliest comment event, which gave `parent`, `author` and `held`.
    pub posted: Time,
    /// Whether `posted` and the status's time are only times of receipt, which can't be compared with the site's clock.
    pub posted_on_receipt: bool,
    pub status_on_receipt: bool,
    /// Only backfills have given its parent, author and time, so another may correct them.
    pub imported: bool,
    pub parent: Option<CommentId>,
    pub author: Option<UserId>,
    /// The author's, copied here so that no list needs a join. A purge also makes it `Erased`.
    pub standing: Standing,
    /// Posted as pending.
    pub held: bool,
    /// What it is ranked by: never later than its receipt. Until posted, that of its earliest reply.
    pub created: Time,
    pub text: Fact<Text>,
    pub edits: Edits,
    pub features: StoredFeatures,
    /// Another visible comment had its fingerprint first.
    pub duplicate: bool,
    pub similarity: Similarity,

    pub status: Fact<Option<Status>>,
    /// While it is deleted, the latest status event that was no deletion.
    pub before_deletion: Fact<Option<Status>>,
    pub decision: Decision,
    pub approval: Approval,
    pub pin: Fact<bool>,
    pub votes: Votes,
    pub classes: ClassCounts,
    pub expected_likes: f64,
    /// What it has added to its topic's [`crate::ImportedLikes`].
    pub imported_log: u32,
    pub impressions: u32,
    pub reports: u32,
    pub reports_dismissed: Time,
    pub signals: Signals,

    pub thread: Thread,
    /// Visible direct replies.
    pub replies: u32,
    /// The length of its list of replies, placeholders included.
    pub listed_replies: u32,
    /// At the top level, its visible descendants. Otherwise 0.
    pub thread_replies: u32,
    /// At the top level, all its descendants. Otherwise 0.
    pub descendants: u32,
}

impl Comment {
    pub fn unknown(id: CommentId, ordinal: Ordinal) -> Self {
        Self {
            id,
            ordinal,
            version: Version::NONE,
            posted: Time::NEVER,
            posted_on_receipt: false,
            status_on_receipt: false,
            imported: false,
            parent: None,
            author: None,
            standing: Standing::Active,
            held: false,
            created: Time::NEVER,
            text: Fact::default(),
            edits: Edits::default(),
            features: StoredFeatures::default(),
            duplicate: false,
            similarity: Similarity::NONE,
            status: Fact::default(),
            before_deletion: Fact::default(),
            decision: Decision::default(),
            approval: Approval::default(),
            pin: Fact::default(),
            votes: Votes::default(),
            classes: ClassCounts::default(),
            expected_likes: 0.0,
            imported_log: 0,
            impressions: 0,
            reports: 0,
            reports_dismissed: Time::NEVER,
            signals: Signals::default(),
            thread: ordinal.0,
            replies: 0,
            listed_replies: 0,
            thread_replies: 0,
            descendants: 0,
        }
    }

    /// Its status, once its post, edits and status events are all taken into account. `None` until it is posted.
    pub fn moderation(&self) -> Option<Status> {
        self.posted.has_happened().then(|| self.status_after(self.status))
    }

    /// The status that it would have if it had not been deleted.
    pub fn restored_status(&self) -> Status {
        self.status_after(self.before_deletion)
    }

    fn status_after(&self, latest: Fact<Option<Status>>) -> Status {
        match latest.value {
            Some(Status::Deleted) => Status::Deleted,
            _ if self.edits.held_at() > latest.at => Status::Pending,
            Some(status) => status,
            None if self.held => Status::Pending,
            None => Status::Visible,
        }
    }

    /// Returns false if the event lost to a later status, or to a later edit that awaits approval.
    pub(crate) fn set_status(&mut self, status: Status, time: EventTime) -> bool {
        // An event with no time has to outrank that edit as well.
        if time.stated().is_none() && self.edits.held_at() > self.status.at {
            self.status = Fact { value: self.moderation(), at: self.edits.held_at() };
        }
        let before = self.status;
        let took_effect = self.approval.set(&mut self.status, status, time);
        if self.status != before {
            // The status that a deletion covers may come back, so its doubtful time still counts.
            let stays = self.status_on_receipt && status == Status::Deleted;
            self.status_on_receipt = stays || time.stated().is_none();
        }
        self.before_deletion = match self.status.value {
            Some(Status::Deleted) => {
                let all =
                    [self.before_deletion, before, Fact { value: Some(status), at: time.at() }];
                let undeleted = all.into_iter().filter(|fact| fact.value != Some(Status::Deleted));
                undeleted.max_by_key(|fact| fact.at).unwrap_or_default()
            }
            _ => Fact::default(),
        };
        took_effect && self.moderation().is_none_or(|now| now == status)
    }

    /// An author's deletion that was still on its way when a moderator decided counts as coming after.
    pub(crate) fn withdrawal_time(&self, time: EventTime) -> EventTime {
        let was_missed = self.status_on_receipt
            && time.is_recent()
            && time.at() < self.status.at
            && !self.is_withdrawn();
        if was_missed { EventTime::new(None, time.received()) } else { time }
    }

    /// Deleted by its author.
    pub fn is_withdrawn(&self) -> bool {
        self.moderation() == Some(Status::Deleted) && self.decision.by == Decider::Author
    }

    /// Its score fades from this time. In a draft, nothing is visible until the topic is.
    pub fn first_visible(&self, topic: &Topic) -> Time {
        self.approval.first_visible(self.created, self.held).max(topic.released())
    }

    /// Whether it came in a backfill with no time. Such a text is dated before every other event.
    pub fn is_undated(&self) -> bool {
        self.posted_on_receipt && self.text.at == Time(0)
    }

    /// When it first had its present fingerprint.
    pub fn written(&self) -> Time {
        self.created.max(self.edits.rewritten_at())
    }

    /// When it first had a text like its present one, so that mending a typo costs no place in line.
    /// `NEVER` while it is not visible, and so is compared with nothing.
    pub fn compared_from(&self) -> Time {
        if self.is_visible() { self.created.max(self.edits.replaced_at()) } else { Time::NEVER }
    }

    pub fn is_visible(&self) -> bool {
        self.standing == Standing::Active && self.moderation() == Some(Status::Visible)
    }

    /// Deleted by someone other than its author, and with its text still stored.
    pub fn is_removed(&self) -> bool {
        self.moderation() == Some(Status::Deleted)
            && self.decision.by != Decider::Author
            && self.standing != Standing::Erased
    }

    /// `None` unless it is deleted, and not yet purged.
    pub fn deleted_at(&self) -> Option<Time> {
        (self.moderation() == Some(Status::Deleted) && self.standing != Standing::Erased)
            .then_some(self.status.at)
    }

    pub fn is_pending(&self) -> bool {
        self.moderation() == Some(Status::Pending)
    }

    /// Posted, and neither deleted nor erased.
    pub fn is_live(&self) -> bool {
        self.standing != Standing::Erased
            && self.moderation().is_some_and(|status| status != Status::Deleted)
    }

    /// Whether a moderator has anything to decide. Nobody else can see a banned user's comment.
    pub fn is_moderated(&self) -> bool {
        self.is_live() && self.standing == Standing::Active
    }

    /// Listed for its author alone: it is pending, or they are banned.
    pub fn is_private(&self) -> bool {
        self.is_live() && self.author.is_some() && !self.is_visible()
    }

    /// A private comment as its author sees it.
    pub fn revealed(mut self) -> Self {
        self.standing = Standing::Active;
        self.status = Fact { value: Some(Status::Visible), at: Time::END };
        self
    }

    /// Leaves nothing of its author or text, nor what was derived from them.
    pub fn empty(&mut self) {
        (self.author, self.text, self.edits, self.features) = Default::default();
        (self.decision, self.standing) = (Decision::default(), Standing::Erased);
    }

    /// Whether more is known of it than that a vote or the like has named it.
    pub fn exists(&self) -> bool {
        self.posted.has_happened() || self.is_listed()
    }

    /// A comment that is not visible stays in its list for as long as a descendant is.
    pub fn is_listed(&self) -> bool {
        self.is_visible() || self.listed_replies > 0
    }

    pub fn is_placeholder(&self) -> bool {
        self.is_listed() && !self.is_visible()
    }

    /// `None` while it is not visible, so a placeholder is never pinned.
    pub fn pinned_at(&self) -> Option<Time> {
        (self.pin.value && self.is_visible()).then_some(self.pin.at)
    }

    /// A placeholder has no author.
    pub fn shown_author(&self) -> Option<&UserId> {
        self.author.as_ref().filter(|_| self.is_visible())
    }

    /// A placeholder does not rank on the likes of a text that nobody can read.
    pub fn ranked_likes(&self) -> u32 {
        if self.is_visible() { self.votes.likes() } else { 0 }
    }

    /// A placeholder has no text.
    pub fn shown_text(&self) -> Text {
        if self.is_visible() { self.text.value } else { Text::default() }
    }

    /// `None` if it can neither be nor have a duplicate.
    pub fn fingerprint(&self) -> Option<TextFingerprint> {
        Some(self.shown_text().fingerprint)
            .filter(|fingerprint| *fingerprint != TextFingerprint::default())
    }

    pub fn member(&self) -> Member {
        Member { created: self.created, id: self.id.clone(), ordinal: self.ordinal }
    }
}
