//! What a moderator saw, as the `state` that a decision sends back. Votes are no part of it.

use std::{fmt, str::FromStr};

use upthread_domain::{Comment, User, UserId};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    /// A hash of the text and its author.
    pub content: u64,
    /// A hash of the facts that decisions set, with their times.
    pub decided: u64,
    pub reports: u32,
    pub is_whole: bool,
}

impl Seen {
    pub fn of_comment(comment: &Comment, is_whole: bool) -> Self {
        let author = comment.author.as_ref().map(UserId::key).map_or(0, |key| key.0);
        let decided = [
            comment.moderation().map_or(0, |status| status as i64),
            comment.status.at.0,
            comment.pin.value.into(),
            comment.pin.at.0,
            comment.reports_dismissed.0,
        ];
        Self {
            content: hash(&[comment.text.value.hash.0, author.cast_signed()]),
            decided: hash(&decided),
            reports: comment.reports,
            is_whole,
        }
    }

    pub fn of_user(user: &User) -> Self {
        let decided = hash(&[user.standing.value as i64, user.standing.at.0]);
        Self { decided, ..Self::default() }
    }
}

fn hash(numbers: &[i64]) -> u64 {
    xxh3_64(&Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())))
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { content, decided, reports, is_whole } = self;
        write!(f, "{content:x}-{decided:x}-{reports:x}-{}", u8::from(*is_whole))
    }
}

impl FromStr for Seen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.splitn(4, '-').map(|part| u64::from_str_radix(part, 16).ok());
        let seen = match Vec::from_iter(parts)[..] {
            [Some(content), Some(decided), Some(reports), Some(whole)] => u32::try_from(reports)
                .ok()
                .map(|reports| Self { content, decided, reports, is_whole: whole == 1 }),
            _ => None,
        };
        seen.ok_or("must be a `state` that FindComments or FindUsers gave")
    }
}
