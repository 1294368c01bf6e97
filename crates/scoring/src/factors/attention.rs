//! Likes against the attention that a comment has had, and the votes that are not to be trusted.

use super::Definition;

/// Likes are shared out only while a formula reads one of these.
pub const NEED_ATTENTION: [&str; 3] = ["expected_likes", "live_likes", "is_untried"];
/// Voters are checked only while a formula reads one of these, or of those above.
pub const NEED_SUSPECTS: [&str; 3] = ["suspect_likes", "suspect_dislikes", "suspect_reports"];

pub(super) const FACTORS: &[Definition] = &[
    Definition::row(
        "expected_likes",
        "The likes that an average comment of its topic would have got from the same attention",
        |_, comment, _| comment.expected_likes,
    ),
    Definition::row(
        "live_likes",
        "The likes that it got from that attention, less its author's and the suspect ones",
        |_, comment, _| comment.live_likes().into(),
    ),
    Definition::row(
        "imported_likes",
        "Its likes from elsewhere, or from long ago",
        |_, comment, _| comment.imported_likes().into(),
    ),
    // Not `of_topic`: a change to it reshapes the topic, which rebuilds the indexes.
    Definition::row(
        "typical_imported_likes",
        "The typical imported likes of its topic's top-level comments that have any",
        |batch, _, _| batch.topic.attention.imported.typical(),
    ),
    Definition::row(
        "is_untried",
        "1 until enough readers have seen it to tell",
        |batch, comment, _| comment.is_untried(&batch.topic).into(),
    )
    .at_rest(1.0),
    Definition::row(
        "suspect_likes",
        "Its likes from new accounts, shared devices or bursts",
        |_, comment, _| comment.classes.suspect.likes.min(comment.ranked_likes()).into(),
    ),
    Definition::row("suspect_dislikes", "The same, of its dislikes", |_, comment, _| {
        comment.classes.suspect.dislikes.into()
    }),
    Definition::row("suspect_reports", "The same, of its reports", |_, comment, _| {
        comment.classes.suspect_reports.into()
    }),
];
