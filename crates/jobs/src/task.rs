//! The work that waits in the job queue, and how each kind is written there.

use std::fmt;

use upthread_domain::{TextFingerprint, TopicId, UserId};

/// Each has workers of its own, so that one kind of work never holds up another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Resort = 1,
    FanOut = 2,
    Models = 3,
    Standing = 4,
}

upthread_db::as_number! {
    Lane: |lane| lane as i64, |number| Lane::ALL.into_iter().find(|lane| *lane as i64 == number);
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Standing, Self::Resort, Self::FanOut, Self::Models];

    pub fn name(self) -> &'static str {
        match self {
            Self::Resort => "resort",
            Self::FanOut => "fan_out",
            Self::Models => "models",
            Self::Standing => "standing",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Resort(TopicId),
    /// Rescores the comments of an author whose signals changed.
    Author(UserId),
    /// Applies a user's standing to their comments, topics, votes, reports and relations.
    Standing(UserId),
    /// Deletes what is left of a purged topic.
    Purge(TopicId),
    /// Drops the database's own copies of erased rows.
    Scrub,
    /// Takes erased users and purged topics out of the change log.
    CleanLog,
    /// Sets the duplicate flags of a fingerprint, in any topic.
    Duplicates(TextFingerprint),
    /// Does the same for each text of a topic that was hidden or restored.
    Originals(TopicId),
    /// Reads the next stored comments again, after an upgrade that changed how texts are read.
    Reread,
    /// Asks the stored models about the topic's new and changed comments.
    Predict(TopicId),
}

impl Task {
    pub fn lane(&self) -> Lane {
        match self {
            Self::Resort(_) => Lane::Resort,
            Self::Author(_)
            | Self::Duplicates(_)
            | Self::Originals(_)
            | Self::Reread
            | Self::CleanLog => Lane::FanOut,
            Self::Standing(_) | Self::Purge(_) | Self::Scrub => Lane::Standing,
            Self::Predict(_) => Lane::Models,
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once(' ').unwrap_or((text, "")) {
            ("reread", "") => Self::Reread,
            ("scrub", "") => Self::Scrub,
            ("clean-log", "") => Self::CleanLog,
            ("resort", topic) => Self::Resort(TopicId::new(topic).ok()?),
            ("author", user) => Self::Author(UserId::new(user).ok()?),
            ("standing", user) => Self::Standing(UserId::new(user).ok()?),
            ("purge", topic) => Self::Purge(TopicId::new(topic).ok()?),
            ("wording", hash) => Self::Duplicates(TextFingerprint(hash.parse().ok()?)),
            ("originals", topic) => Self::Originals(TopicId::new(topic).ok()?),
            ("predict", topic) => Self::Predict(TopicId::new(topic).ok()?),
            _ => return None,
        })
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resort(topic) => write!(f, "resort {topic}"),
            Self::Author(user) => write!(f, "author {user}"),
            Self::Standing(user) => write!(f, "standing {user}"),
            Self::Purge(topic) => write!(f, "purge {topic}"),
            Self::Reread => write!(f, "reread"),
            Self::Scrub => write!(f, "scrub"),
            Self::CleanLog => write!(f, "clean-log"),
            Self::Duplicates(TextFingerprint(hash)) => write!(f, "wording {hash}"),
            Self::Originals(topic) => write!(f, "originals {topic}"),
            Self::Predict(topic) => write!(f, "predict {topic}"),
        }
    }
}
