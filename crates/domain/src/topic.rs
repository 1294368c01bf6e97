use crate::{
    Approval, Electorate, Fact, Ordinal, Signals, Status, Time, TopicAttention, TopicId, UserId,
    Votes, board::Channel,
};

/// Rises with each transaction that changes a topic. An index says which version it has reached.
///
/// It follows the clock, so that a database restored from a backup never uses a version again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u64);

impl Version {
    /// The version of what has never been written.
    pub const NONE: Self = Self(0);

    /// In microseconds, which a script in Redis can still count exactly.
    pub fn at(time: Time) -> Self {
        Self(time.0.unsigned_abs() / 1000)
    }

    pub fn next(self, now: Time) -> Self {
        Self(self.0 + 1).max(Self::at(now))
    }

    /// About when it was written.
    pub fn time(self) -> Time {
        Time(i64::try_from(self.0).unwrap_or(i64::MAX).saturating_mul(1000))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Topic {
    pub id: TopicId,
    pub version: Version,
    /// The last version at which a draft was published, or the typical imported likes moved. The log
    /// of changed comments can't bring an index from before that up to date.
    pub reshaped_version: Version,
    /// The last version at which the author or a signal changed, and with it perhaps every score.
    pub factors_version: Version,
    pub next_ordinal: Ordinal,

    /// Visible comments at any depth.
    pub comment_count: u32,
    /// The length of the top-level list, placeholders included.
    pub listed: u32,

    pub published: Time,
    pub author: Fact<Option<UserId>>,
    pub title: Fact<String>,
    pub channel: Fact<Channel>,
    pub status: Fact<Option<Status>>,
    pub approval: Approval,
    /// Only this row is left, so that late events are dropped.
    pub is_purged: bool,
    pub votes: Votes,
    pub signals: Signals,
    pub attention: TopicAttention,
    pub electorate: Electorate,
}

impl Topic {
    /// A topic that no event has named.
    pub fn unknown(id: TopicId) -> Self {
        Self {
            id,
            version: Version::NONE,
            reshaped_version: Version::NONE,
            factors_version: Version::NONE,
            next_ordinal: Ordinal::FIRST,
            comment_count: 0,
            listed: 0,
            published: Time::NEVER,
            author: Fact::default(),
            title: Fact::default(),
            channel: Fact::default(),
            status: Fact::default(),
            approval: Approval::default(),
            is_purged: false,
            votes: Votes::default(),
            signals: Signals::default(),
            attention: TopicAttention::default(),
            electorate: Electorate::default(),
        }
    }

    pub fn is_visible(&self) -> bool {
        self.status.value.is_none_or(|status| status == Status::Visible)
    }

    /// Its score on a hot list fades from this time. `began` is when it was published or, if no
    /// event says, its first sign of life.
    pub fn first_visible(&self, began: Time) -> Time {
        self.approval.first_visible(began, false)
    }

    /// When it was approved, if it was published as a draft. Otherwise `NEVER`.
    pub(crate) fn released(&self) -> Time {
        let first_visible = self.first_visible(self.published);
        let was_draft = self.published.has_happened() && first_visible > self.published;
        if was_draft { first_visible } else { Time::NEVER }
    }

    pub(crate) fn scores_like(&self, other: &Self) -> bool {
        self.author.value == other.author.value
            && self.signals.differences(&other.signals).next().is_none()
    }
}
