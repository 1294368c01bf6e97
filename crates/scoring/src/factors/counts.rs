use super::Source;

pub(super) const FACTORS: &[Source] = &[
    Source::new("likes", |_, comment, _| comment.votes.likes().into()),
    Source::new("dislikes", |_, comment, _| comment.votes.dislikes().into()),
    Source::new("reports", |_, comment, _| comment.reports.into()),
    Source::new("replies", |_, comment, _| comment.replies.into()),
    Source::new("thread_replies", |_, comment, _| comment.thread_replies.into()),
    Source::new("is_placeholder", |_, comment, _| comment.is_placeholder().into()),
];
