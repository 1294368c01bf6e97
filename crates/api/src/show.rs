//! The domain's values as the API shows them.

use prost_types::Timestamp;
use upthread_domain::{Time, Topic};
use upthread_proto::v1;

/// Unset for what has not happened.
pub fn time(time: Time) -> Option<Timestamp> {
    let (seconds, nanos) = time.to_unix();
    time.has_happened().then_some(Timestamp { seconds, nanos })
}

pub fn topic(topic: &Topic) -> v1::TopicSummary {
    v1::TopicSummary {
        topic_id: topic.id.to_string(),
        comment_count: topic.comment_count,
        title: topic.title.value.clone(),
        channel: topic.channel.value.to_string(),
        likes: topic.votes.likes(),
        dislikes: topic.votes.dislikes(),
        status: topic.status.value.map_or(0, |status| status as i32),
    }
}
