use crate::{CommentId, EventTime, Fact, Time, TopicId, UserId, VoteClass};

/// One user's opinion of a comment or topic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vote {
    Dislike = -1,
    #[default]
    None = 0,
    Like = 1,
}

impl Vote {
    pub fn from_value(value: i64) -> Option<Self> {
        [Self::Dislike, Self::None, Self::Like].into_iter().find(|vote| *vote as i64 == value)
    }
}

/// One user's vote as it is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ballot {
    pub vote: Fact<Vote>,
    /// A like counts in an experiment at this time, so sending it again moves nothing.
    pub first_liked: Time,
    /// While its user is banned, it is kept but left out of the totals.
    pub void: bool,
    pub class: VoteClass,
}

impl Ballot {
    pub fn counted(&self) -> Vote {
        if self.void { Vote::None } else { self.vote.value }
    }

    /// Returns false if the event lost to a later one.
    pub fn cast(&mut self, vote: Vote, time: EventTime) -> bool {
        let is_retry = self.vote.value == vote && time.stated().is_none();
        if vote == Vote::Like && !is_retry {
            self.first_liked = self.first_liked.or_earlier(time.at());
        }
        self.vote.set(vote, time)
    }
}

/// One user's report of a comment as it is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// True until it is withdrawn or dismissed.
    pub stands: Fact<bool>,
    /// While its user is banned, it is kept but not counted.
    pub void: bool,
    pub suspect: bool,
}

impl Report {
    pub fn counts(&self) -> bool {
        self.stands.value && !self.void
    }

    /// Returns false if the event lost to a later one, or to the comment's last dismissal.
    pub(crate) fn set(&mut self, stands: bool, time: EventTime, dismissed: Time) -> bool {
        let Some(after_dismissal) = time.supersedes(dismissed) else {
            return self.stands.value == stands;
        };
        let took_effect = self.stands.set(stands, time);
        if self.stands.at <= dismissed {
            self.stands.at = after_dismissal;
        }
        took_effect
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub likes: u32,
    pub dislikes: u32,
}

impl Tally {
    pub(crate) fn with(self, likes: Option<u32>, dislikes: Option<u32>) -> Self {
        Self { likes: likes.unwrap_or(self.likes), dislikes: dislikes.unwrap_or(self.dislikes) }
    }
}

/// The votes held here, and the latest total that was counted elsewhere.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Votes {
    /// The sum of the ballots that count.
    pub held: Tally,
    pub tally: Fact<Tally>,
}

impl Votes {
    pub fn likes(&self) -> u32 {
        self.held.likes.saturating_add(self.tally.value.likes)
    }

    pub fn dislikes(&self) -> u32 {
        self.held.dislikes.saturating_add(self.tally.value.dislikes)
    }

    pub(crate) fn replace(&mut self, old: Vote, new: Vote) {
        let change = |vote| i32::from(new == vote) - i32::from(old == vote);
        self.held.likes = self.held.likes.saturating_add_signed(change(Vote::Like));
        self.held.dislikes = self.held.dislikes.saturating_add_signed(change(Vote::Dislike));
    }
}

/// One user's vote on a comment or, with `None`, on the topic.
pub type BallotKey = (TopicId, Option<CommentId>, UserId);
