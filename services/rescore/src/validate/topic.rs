//! The events that belong to a topic.

use std::collections::BTreeSet;

use upthread_api::Serving;
use upthread_domain::{
    CommentId, Reading, Status, Time, TopicId, UserId, Vote,
    event::{About, Description, Exposure, Kind, Post, Rejection},
};
use upthread_policy::Policy;
use upthread_proto::v1;

use super::{Checked, MAX_NAME_BYTES, field, require, restored, signals, treatment, within};
use crate::transaction::MAX_TRANSACTION_ROWS;

const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_TITLE_BYTES: usize = 4 << 10;

pub(super) fn event(
    topic: &str,
    kind: v1::event::Kind,
    received: Time,
    policy: &Policy,
) -> Checked<About> {
    use v1::event::Kind as Sent;
    let topic = field("topic_id", TopicId::new(topic))?;
    let kind = match kind {
        Sent::Comment(comment) => Kind::Comment(post(&topic, comment, policy)?),
        Sent::Vote(vote) => Kind::Vote {
            comment: field("vote.comment_id", CommentId::optional(&vote.comment_id))?,
            user: field("vote.user_id", UserId::new(&vote.user_id))?,
            vote: field(
                "vote.value",
                Vote::from_value(vote.value.into()).ok_or("must be 1, -1 or 0"),
            )?,
        },
        Sent::Tally(tally) => Kind::Tally {
            comment: field("tally.comment_id", CommentId::optional(&tally.comment_id))?,
            likes: (!tally.keep_likes).then_some(tally.likes),
            dislikes: (!tally.keep_dislikes).then_some(tally.dislikes),
        },
        Sent::Status(event) => {
            let known = "must be STATUS_VISIBLE, STATUS_PENDING or STATUS_DELETED";
            Kind::Status {
                comment: field("status.comment_id", CommentId::optional(&event.comment_id))?,
                status: field(
                    "status.status",
                    Status::from_number(event.status.into()).ok_or(known),
                )?,
                actor: field("status.actor_id", UserId::optional(&event.actor_id))?,
                reason: within("status.reason", event.reason, MAX_NAME_BYTES)?,
            }
        }
        Sent::Pin(pin) => Kind::Pin {
            comment: field("pin.comment_id", CommentId::new(&pin.comment_id))?,
            pinned: pin.pinned,
        },
        Sent::Report(v1::ReportEvent { comment_id, user_id, withdrawn }) => {
            let comment = field("report.comment_id", CommentId::new(&comment_id))?;
            if withdrawn && user_id.is_empty() {
                Kind::DismissReports { comment }
            } else {
                Kind::Report {
                    comment,
                    user: field("report.user_id", UserId::new(&user_id))?,
                    withdrawn,
                }
            }
        }
        Sent::Signals(event) => Kind::Signals {
            comment: field("signals.comment_id", CommentId::new(&event.comment_id))?,
            values: signals("signals.values", event.values)?,
        },
        Sent::Purge(purge) => Kind::Purge {
            comment: field(
                "purge.comment_id",
                purge.comment_id.as_deref().map(CommentId::new).transpose(),
            )?,
            if_deleted_by: None,
        },
        Sent::History(history) => Kind::Restore(restored::history(history, received)?),
        Sent::Topic(topic) => Kind::Topic(description(topic)?),
        Sent::Exposure(event) => return exposure(topic, event, policy).map(About::Exposure),
        Sent::User(_) | Sent::Relation(_) | Sent::View(_) | Sent::Award(_) | Sent::Badge(_) => {
            return Err(Rejection::new("kind", "changes no topic"));
        }
    };
    Ok(About::Topic(topic, kind))
}

fn post(topic: &TopicId, event: v1::CommentEvent, policy: &Policy) -> Checked<Post> {
    let comment = field("comment.comment_id", CommentId::new(&event.comment_id))?;
    let parent = field("comment.parent_id", CommentId::optional(&event.parent_id))?;
    require("comment.parent_id", parent.as_ref() != Some(&comment), "names the comment itself")?;
    let text = within("comment.text", event.text, MAX_TEXT_BYTES)?;
    Ok(Post {
        comment,
        parent,
        author: field("comment.author_id", UserId::optional(&event.author_id))?,
        reading: Reading::of(topic, &text, |normalised| policy.text_features(normalised)),
        text,
        pending: event.pending,
        backfill: event.backfill,
        top_level: event.top_level,
        guest: event.guest,
    })
}

fn description(event: v1::TopicEvent) -> Checked<Description> {
    Ok(Description {
        author: field(
            "topic.author_id",
            event.author_id.as_deref().map(UserId::optional).transpose(),
        )?,
        title: event
            .title
            .map(|title| within("topic.title", title, MAX_TITLE_BYTES))
            .transpose()?,
        channel: event
            .channel
            .map(|name| within("topic.channel", name, MAX_NAME_BYTES).map(Into::into))
            .transpose()?,
        signals: signals("topic.signals", event.signals)?,
    })
}

/// A `serving_id` from elsewhere counts in no experiment, but the comments were seen all the same.
fn exposure(topic: TopicId, event: v1::ExposureEvent, policy: &Policy) -> Checked<Exposure> {
    let count = event.comment_ids.len();
    require(
        "exposure.comment_ids",
        count <= MAX_TRANSACTION_ROWS,
        format_args!("has {count}; the limit is {MAX_TRANSACTION_ROWS}"),
    )?;
    let comments: Result<BTreeSet<_>, _> =
        event.comment_ids.iter().map(|id| CommentId::new(id)).collect();
    let comments =
        field("exposure.comment_ids", comments.map_err(|cause| format!("has an id that {cause}")))?;
    let user = field("exposure.user_id", UserId::optional(&event.user_id))?;

    let serving = Serving::from_id(&event.serving_id);
    let served = serving.as_ref().and_then(|serving| policy.strategy(&serving.strategy));
    let strategy = served.map(|strategy| strategy.name.clone()).unwrap_or_default();
    let comments: Vec<_> = comments.into_iter().collect();
    let treatment = serving.and_then(|serving| treatment::of_exposure(&serving, &comments));
    Ok(Exposure { topic, user, comments, strategy, treatment })
}
