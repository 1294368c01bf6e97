//! What an export adds to its events.

use prost_types::Timestamp;
use upthread_domain::{
    Approval, CommentId, Edit, Edits, Electorate, Signature, Tally, TextFingerprint, TextHash,
    Time, VoteClass,
    event::{About, Exposure, Kind, Rejection},
    restored::{CommentHistory, Restored, TextHistory, TopicHistory},
};
use upthread_proto::v1;

use super::{Checked, field, require, time};

/// Far past any real count, and far from overflowing as more is added.
const MAX_COUNT: u64 = 1 << 53;

/// Turns an event into one that is counted as `how` says.
pub(super) fn event(about: About, how: v1::Restored, received: Time) -> Checked<About> {
    let misplaced = || {
        Rejection::new(
            "restored",
            "is only for a vote, a report, a comment's tally or a user's exposure",
        )
    };
    let (topic, kind) = match about {
        About::Exposure(Exposure { topic, user: Some(user), comments, .. }) => {
            return Ok(About::Topic(topic, Kind::Restore(Restored::Seen { user, comments })));
        }
        About::Topic(topic, kind) => (topic, kind),
        _ => return Err(misplaced()),
    };
    let restored = match kind {
        Kind::Vote { comment, user, vote } => {
            let class = VoteClass::from_number(how.vote_class.into()).ok_or("is not known");
            let first_liked = past("restored.first_like_time", how.first_like_time, received)?;
            let class = field("restored.vote_class", class)?;
            Restored::Vote { comment, user, vote, first_liked, class }
        }
        Kind::Report { comment, user, withdrawn } => {
            Restored::Report { comment, user, withdrawn, suspect: how.suspect }
        }
        Kind::Tally { comment: Some(comment), likes: Some(likes), dislikes: Some(dislikes) } => {
            let tally = Tally { likes, dislikes };
            Restored::Tally { comment, tally, live: how.live_likes, peak: how.peak_likes }
        }
        _ => return Err(misplaced()),
    };
    Ok(About::Topic(topic, Kind::Restore(restored)))
}

pub(super) fn history(event: v1::HistoryEvent, received: Time) -> Checked<Restored> {
    let approval = Approval {
        first_held: past("history.first_held_time", event.first_held_time, received)?,
        first_approved: past("history.first_approved_time", event.first_approved_time, received)?,
    };
    let Some(comment) = field("history.comment_id", CommentId::optional(&event.comment_id))? else {
        let v1::HistoryEvent { exposures, exposed_likes, .. } = event;
        require("history.exposures", exposures <= MAX_COUNT, "is too large")?;
        require("history.exposed_likes", exposed_likes <= MAX_COUNT, "is too large")?;
        let electorate =
            Electorate { established: event.established_votes, newcomers: event.newcomer_votes };
        return Ok(Restored::Topic(TopicHistory {
            approval,
            exposures,
            exposed_likes,
            electorate,
        }));
    };
    let is_a_count = (0.0..=MAX_COUNT as f64).contains(&event.expected_likes);
    require("history.expected_likes", is_a_count, "is negative or too large")?;
    let history = CommentHistory {
        approval,
        expected_likes: event.expected_likes,
        impressions: event.impressions,
        created: past("history.create_time", event.create_time, received)?,
        held: event.posted_pending,
        posted_on_receipt: event.undated_post,
        status_on_receipt: event.undated_status,
        text: event.text.map(text_history).transpose()?,
    };
    Ok(Restored::Comment(comment, Box::new(history)))
}

fn text_history(text: v1::TextHistory) -> Checked<TextHistory> {
    const EDITS: &str = "history.text.edits";
    let (count, most) = (text.edits.len(), Edits::MOST);
    require(EDITS, count <= most, format_args!("has {count}; the limit is {most}"))?;
    let edit = |edit: v1::text_history::Edit| {
        Ok(Edit {
            at: time(EDITS, edit.time)?.unwrap_or(Time(0)),
            written: time(EDITS, edit.write_time)?.unwrap_or(Time(0)),
            hash: TextHash(edit.hash),
            fingerprint: TextFingerprint(edit.fingerprint),
            signature: Signature(edit.signature),
            pending: edit.pending,
        })
    };
    Ok(TextHistory {
        hash: TextHash(text.hash),
        at: time("history.text.time", text.time)?.unwrap_or(Time::NEVER),
        edits: Edits(text.edits.into_iter().map(edit).collect::<Checked<_>>()?),
    })
}

/// `NEVER` if it is unset. A time in the future would be an advantage.
fn past(name: &'static str, stated: Option<Timestamp>, received: Time) -> Checked<Time> {
    Ok(time(name, stated)?.map_or(Time::NEVER, |at| at.min(received)))
}
