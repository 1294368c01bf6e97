//! Of the visible comments that share a fingerprint, all but the first to have it are duplicates.

use crate::{CommentId, TextFingerprint, Time, TopicId};

/// A visible comment, among those of its fingerprint. The order of the fields says which is earlier.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub fingerprint: TextFingerprint,
    /// When the comment first had it.
    pub written: Time,
    pub comment: CommentId,
    pub topic: TopicId,
    pub flagged: bool,
}

/// Returns the occurrences whose duplicate flag is wrong. For each fingerprint it takes every occurrence that is not flagged, and
/// the earliest that is, so a fingerprint that spam has used a million times costs no more.
pub fn misflagged(mut occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
    occurrences.sort_unstable();
    let mut last = None;
    occurrences
        .retain(|this| this.flagged != (last.replace(this.fingerprint) == Some(this.fingerprint)));
    occurrences
}
