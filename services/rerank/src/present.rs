//! The domain's rows as the API shows them.

use upthread_domain::{CommentId, Time, Topic, UserId};
use upthread_policy::Assignment;
use upthread_proto::v1;

use crate::head::{Candidate, Head};

pub(crate) fn comment(
    candidate: &Candidate,
    head: &Head,
    text: &str,
    now: Time,
) -> v1::RankedComment {
    let Candidate { comment, score } = candidate;
    let (seconds, nanos) = comment.created.to_unix();
    v1::RankedComment {
        comment_id: comment.id.as_str().to_owned(),
        parent_id: CommentId::or_empty(&comment.parent).to_owned(),
        author_id: comment.shown_author().map_or("", UserId::as_str).to_owned(),
        create_time: Some(prost_types::Timestamp { seconds, nanos }),
        text: text.to_owned(),
        likes: comment.votes.likes(),
        dislikes: comment.votes.dislikes(),
        reply_count: comment.replies,
        score: score.shown(&head.strategy, now),
        pinned: comment.pinned_at().is_some(),
        placeholder: comment.is_placeholder(),
        thread_reply_count: comment.thread_replies,
        parent_author_id: UserId::or_empty(&head.parent_author).to_owned(),
    }
}

pub(crate) fn topic(topic: &Topic) -> v1::TopicSummary {
    v1::TopicSummary {
        topic_id: topic.id.to_string(),
        comment_count: topic.comment_count,
        title: topic.title.value.clone(),
        channel: topic.channel.value.clone(),
        likes: topic.votes.likes(),
        dislikes: topic.votes.dislikes(),
        status: topic.status.value.map_or(0, |status| status as i32),
    }
}

pub(crate) fn assignment(assignment: Assignment) -> v1::Assignment {
    let Assignment { experiment, arm, bucket } = assignment;
    v1::Assignment { experiment, arm: arm as i32, bucket: bucket.into() }
}
