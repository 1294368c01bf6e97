use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source::row("likes", |_, comment, _| comment.ranked_likes().into()),
    Source::row("dislikes", |_, comment, _| comment.votes.dislikes().into()),
    Source::row("reports", |_, comment, _| comment.reports.into()),
    Source::row("impressions", |_, comment, _| comment.impressions.into()),
    Source::row("replies", |_, comment, _| comment.replies.into()),
    Source::row("thread_replies", |_, comment, _| comment.thread_replies.into()),
    Source::row("is_placeholder", |_, comment, _| comment.is_placeholder().into()),
];
