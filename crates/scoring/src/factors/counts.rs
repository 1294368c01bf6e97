use super::Definition;

pub(super) const FACTORS: &[Definition] = &[
    Definition::row("likes", "Likes, plus those of the latest tally", |_, comment, _| {
        comment.ranked_likes().into()
    }),
    Definition::row("dislikes", "Dislikes, plus those of the latest tally", |_, comment, _| {
        comment.votes.dislikes().into()
    }),
    Definition::row("reports", "Users whose report stands", |_, comment, _| comment.reports.into()),
    Definition::row("impressions", "Times it was on a reader's screen", |_, comment, _| {
        comment.impressions.into()
    }),
    Definition::row("replies", "Visible direct replies", |_, comment, _| comment.replies.into()),
    Definition::row(
        "thread_replies",
        "For a top-level comment, visible replies at any depth",
        |_, comment, _| comment.thread_replies.into(),
    ),
    Definition::row(
        "is_placeholder",
        "1 if it is gone, and listed only for its replies",
        |_, comment, _| comment.is_placeholder().into(),
    ),
];
