//! Turns an event of the API into one of the domain, or says which field is at fault.

use std::{collections::BTreeMap, fmt::Display, time::Duration};

use upthread_domain::{
    CommentId, Event, EventId, Status, Tally, Time, TopicId, UserId, Vote,
    event::{Description, Kind, Post, Rejection},
};
use upthread_proto::v1;

const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_TITLE_BYTES: usize = 4 << 10;
const MAX_NAME_BYTES: usize = 256;
const MAX_SIGNALS: usize = 64;

/// A time further ahead than this is a wrong clock, and would outrank every later event.
const MAX_LEAD: Duration = Duration::from_secs(5 * 60);

type Checked<T> = Result<T, Rejection>;

pub(crate) fn event(event: v1::Event, received: Time) -> Checked<Event> {
    Ok(Event {
        id: field("id", EventId::optional(&event.id))?,
        time: time(event.time, received)?,
        topic: field("topic_id", TopicId::new(&event.topic_id))?,
        kind: kind(
            field("kind", event.kind.ok_or("is missing, or not one that this server knows"))?,
            received,
        )?,
    })
}

fn time(time: Option<prost_types::Timestamp>, received: Time) -> Checked<Time> {
    let Some(time) = time else { return Ok(received) };
    require("time", (0..1_000_000_000).contains(&time.nanos), "has nanos outside 0 to 999999999")?;
    let time = field("time", Time::from_unix(time.seconds, time.nanos).ok_or("is before 1970"))?;
    Ok(if time > received + MAX_LEAD { received } else { time })
}

fn kind(kind: v1::event::Kind, received: Time) -> Checked<Kind> {
    use v1::event::Kind as Sent;
    Ok(match kind {
        Sent::Comment(comment) => Kind::Comment(post(comment, received)?),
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
            tally: Tally { likes: tally.likes, dislikes: tally.dislikes },
        },
        Sent::Status(event) => {
            let known = "must be STATUS_VISIBLE, STATUS_PENDING or STATUS_DELETED";
            Kind::Status {
                comment: field("status.comment_id", CommentId::optional(&event.comment_id))?,
                status: field(
                    "status.status",
                    Status::from_number(event.status.into()).ok_or(known),
                )?,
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
        Sent::Topic(topic) => Kind::Topic(description(topic, received)?),
    })
}

fn post(event: v1::CommentEvent, received: Time) -> Checked<Post> {
    let comment = field("comment.comment_id", CommentId::new(&event.comment_id))?;
    let parent = field("comment.parent_id", CommentId::optional(&event.parent_id))?;
    require("comment.parent_id", parent.as_ref() != Some(&comment), "names the comment itself")?;
    Ok(Post {
        comment,
        parent,
        author: field("comment.author_id", UserId::optional(&event.author_id))?,
        text: within("comment.text", event.text, MAX_TEXT_BYTES)?,
        pending: event.pending,
        backfill: event.backfill,
        received,
    })
}

fn description(event: v1::TopicEvent, received: Time) -> Checked<Description> {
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
            .map(|name| within("topic.channel", name, MAX_NAME_BYTES))
            .transpose()?,
        signals: signals("topic.signals", event.signals)?,
        received,
    })
}

fn signals(name: &'static str, values: BTreeMap<String, f64>) -> Checked<Vec<(String, f64)>> {
    let count = values.len();
    require(
        name,
        count <= MAX_SIGNALS,
        format_args!("has {count} signals; the limit is {MAX_SIGNALS}"),
    )?;
    for (signal, value) in &values {
        let short = (1..=MAX_NAME_BYTES).contains(&signal.len());
        require(
            name,
            short,
            format_args!("has a name that is empty or over {MAX_NAME_BYTES} bytes"),
        )?;
        let plain = signal.chars().all(|c| c.is_alphanumeric() || c == '_');
        require(
            name,
            plain,
            format_args!("has the name {signal:?}; use letters, digits and underscores"),
        )?;
        require(
            name,
            value.is_finite(),
            format_args!("has {value} for {signal:?}, which is not finite"),
        )?;
    }
    Ok(values.into_iter().collect())
}

fn within(name: &'static str, text: String, limit: usize) -> Checked<String> {
    let bytes = text.len();
    require(name, bytes <= limit, format_args!("has {bytes} bytes; the limit is {limit}"))?;
    Ok(text)
}

fn field<T>(name: &'static str, value: Result<T, impl Display>) -> Checked<T> {
    value.map_err(|cause| Rejection::new(name, cause))
}

fn require(name: &'static str, holds: bool, cause: impl Display) -> Checked<()> {
    field(name, holds.then_some(()).ok_or(cause))
}
