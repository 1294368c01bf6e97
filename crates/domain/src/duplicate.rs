//! Of the visible comments that share a wording, all but the first to have it are duplicates.

use crate::{CommentId, Time, TopicId, Wording};

/// A visible comment, among those of its wording. The order of the fields says which is earlier.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub wording: Wording,
    /// When the comment first had it.
    pub worded: Time,
    pub comment: CommentId,
    pub topic: TopicId,
    pub flagged: bool,
}

/// Those whose flag is wrong. For each wording it takes every occurrence that is not flagged, and
/// the earliest that is, so a wording that spam has used a million times costs no more.
pub fn misflagged(mut occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
    occurrences.sort_unstable();
    let mut last = None;
    occurrences.retain(|this| this.flagged != (last.replace(this.wording) == Some(this.wording)));
    occurrences
}
