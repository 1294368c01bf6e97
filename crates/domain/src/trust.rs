//! Which votes and reports `best` can take at face value. The shown counts include them all.

use std::{collections::HashMap, time::Duration};

use crate::{Ballot, Comment, EventTime, Report, Tally, Time, Topic, UserId, Vote};

/// How long an account is new.
pub const NEWCOMER_AGE: Duration = Duration::from_secs(24 * 3600);
/// A sign-up may be dated a little after the first vote, by another clock or a later receipt.
const SIGN_UP_LAG: Duration = Duration::from_secs(5 * 60);
/// Fewer voters than this say nothing about who usually votes in a topic.
const FEWEST_ESTABLISHED: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VoteClass {
    /// History, or given while the policy read no expected likes.
    #[default]
    Imported = 0,
    Live = 1,
    /// By the comment's author.
    Own = 2,
    Suspect = 3,
}

impl VoteClass {
    pub fn from_number(number: i64) -> Option<Self> {
        let all = [Self::Imported, Self::Live, Self::Own, Self::Suspect];
        all.into_iter().find(|class| *class as i64 == number)
    }
}

/// How many of a comment's votes and reports are of each class. The rest of its likes are imported.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClassCounts {
    pub live_likes: u32,
    /// How much its tally of likes has grown while it was served here.
    pub live_in_tally: u32,
    /// The highest point from which that tally has fallen.
    pub tally_peak: u32,
    pub own_likes: u32,
    pub suspect: Tally,
    pub suspect_reports: u32,
}

impl Comment {
    /// Brings the counts into line with a ballot that has changed.
    pub fn recount_vote(&mut self, old: Ballot, new: Ballot) {
        self.votes.replace(old.counted(), new.counted());
        for (ballot, sign) in [(old, -1), (new, 1)] {
            let count = match (ballot.class, ballot.counted()) {
                (VoteClass::Live, Vote::Like) => &mut self.classes.live_likes,
                (VoteClass::Own, Vote::Like) => &mut self.classes.own_likes,
                (VoteClass::Suspect, Vote::Like) => &mut self.classes.suspect.likes,
                (VoteClass::Suspect, Vote::Dislike) => &mut self.classes.suspect.dislikes,
                _ => continue,
            };
            *count = count.saturating_add_signed(sign);
        }
    }

    pub fn recount_report(&mut self, old: Report, new: Report) {
        for (report, sign) in [(old, -1), (new, 1)] {
            let shift = if report.counts() { sign } else { 0 };
            self.reports = self.reports.saturating_add_signed(shift);
            if report.suspect {
                let count = &mut self.classes.suspect_reports;
                *count = count.saturating_add_signed(shift);
            }
        }
    }
}

/// What a transaction knows of those who vote, report or read in it.
#[derive(Debug, Default)]
pub struct Voters {
    /// The sign-up times that the site has sent.
    pub joined: HashMap<UserId, Time>,
    /// Whether few of the site's accounts are new.
    pub newcomers_are_rare: bool,
    /// Those who act from a device or network that too many accounts share, each with the accounts
    /// that came from there before it had too many.
    pub crowded: HashMap<UserId, Vec<UserId>>,
    /// Whether the policy reads expected likes. If not, no like is live.
    pub tracks_attention: bool,
}

impl Voters {
    pub fn get(&self, user: &UserId, time: EventTime) -> Voter {
        let is_new = |joined: &Time| {
            *joined <= time.at() + SIGN_UP_LAG && time.at() - *joined < NEWCOMER_AGE
        };
        let is_newcomer = self.joined.get(user).is_some_and(is_new);
        Voter {
            is_newcomer,
            is_suspect: self.crowded.contains_key(user)
                || (is_newcomer && self.newcomers_are_rare && time.is_recent()),
            is_live: self.tracks_attention && time.is_recent(),
        }
    }
}

/// One user at the time of one event.
#[derive(Clone, Copy, Debug)]
pub struct Voter {
    pub is_newcomer: bool,
    /// In any topic.
    pub is_suspect: bool,
    pub is_live: bool,
}

/// A topic's votes that were not suspect, by who cast them. So a mob can't make itself the norm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Electorate {
    pub established: u32,
    pub newcomers: u32,
}

impl Topic {
    /// A newcomer is suspect only where most voters are not new, so that a new site loses nothing.
    pub fn suspects(&self, voter: Voter) -> bool {
        let Electorate { established, newcomers } = self.electorate;
        let established = established.saturating_add(self.attention.imported.comments);
        voter.is_suspect || (voter.is_newcomer && established >= newcomers.max(FEWEST_ESTABLISHED))
    }

    /// The class of a vote that is not by the comment's author. A ballot is live only from its first
    /// like, so that taking a like back and giving it again counts once.
    pub fn classify(&mut self, old: Ballot, new: Ballot, voter: Voter) -> VoteClass {
        if new.vote.value == old.vote.value || new.vote.value == Vote::None {
            return old.class;
        }
        if old.class == VoteClass::Suspect || self.suspects(voter) {
            return VoteClass::Suspect;
        }
        if !old.vote.at.has_happened() && !new.void {
            let Electorate { established, newcomers } = &mut self.electorate;
            let count = if voter.is_newcomer { newcomers } else { established };
            *count = count.saturating_add(1);
        }
        let is_first_like = new.vote.value == Vote::Like && !old.first_liked.has_happened();
        if is_first_like && voter.is_live { VoteClass::Live } else { old.class }
    }
}
