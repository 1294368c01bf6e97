//! The facts in a comment's row.

use upthread_api::show;
use upthread_domain::{
    Approval, Comment, CommentId, Decider, Edit, Fact, FactKey, Standing, Status, Time, TopicId,
    UserId,
};
use upthread_proto::v1::{self, Event, event::Kind};

use super::{Detail, event, purge, restored, signals, tally};
use crate::facts::Facts;

pub(super) fn events(
    facts: &Facts,
    key: &FactKey,
    topic: &TopicId,
    id: &CommentId,
    detail: Detail,
) -> Option<Vec<Event>> {
    let (comment, text) = facts.comment(topic, id)?;
    if facts.is_emptied(comment) {
        return Some(emptied(comment.clone(), key, detail));
    }
    Some(match key {
        _ if detail == Detail::Row => whole(comment, text),
        FactKey::Purge(..) => Vec::new(),
        FactKey::Comment(..) => {
            posted(comment, text).into_iter().chain(corrections(comment)).collect()
        }
        FactKey::Status(..) => Vec::from_iter(status(comment)),
        FactKey::Tally(..) => Vec::from_iter(tally(id.to_string(), comment.votes.tally)),
        FactKey::Pin(..) => Vec::from_iter(pin(comment)),
        FactKey::Dismissal(..) => Vec::from_iter(dismissal(comment)),
        _ => own_signals(comment),
    })
}

/// It keeps its place in the tree, for its replies' sake. The feed has only what a page would show.
fn emptied(mut comment: Comment, key: &FactKey, detail: Detail) -> Vec<Event> {
    comment.empty();
    let purge = purge(Some(&comment.id));
    match key {
        _ if detail == Detail::Row => [vec![purge], whole(&comment, "")].concat(),
        FactKey::Purge(..) => vec![purge],
        _ if comment.listed_replies == 0 => Vec::new(),
        FactKey::Comment(..) => {
            posted(&comment, "").into_iter().chain(corrections(&comment)).chain([purge]).collect()
        }
        FactKey::Tally(..) => Vec::from_iter(tally(comment.id.to_string(), comment.votes.tally)),
        _ => Vec::new(),
    }
}

fn whole(comment: &Comment, text: &str) -> Vec<Event> {
    let (live_likes, peak_likes) = (comment.classes.live_in_tally, comment.classes.tally_peak);
    let how = v1::Restored { live_likes, peak_likes, ..Default::default() };
    let tally = tally(comment.id.to_string(), comment.votes.tally);
    let tally = tally.map(|event| restored(event, how, Detail::Row));
    let rest = [tally, pin(comment), dismissal(comment), history(comment)].into_iter().flatten();
    let posted = before_deletion(comment).into_iter().chain(posted(comment, text));
    posted.chain(own_signals(comment)).chain(rest).collect()
}

/// What a restoration returns it to. With the deletion's own time, it could undo the deletion.
fn before_deletion(comment: &Comment) -> Option<Event> {
    let Fact { value, at } = comment.before_deletion;
    let (comment_id, status) = (comment.id.to_string(), value? as i32);
    let kind = Kind::Status(v1::StatusEvent { comment_id, status, ..Default::default() });
    (at < comment.status.at).then(|| event(at, kind))
}

/// The status comes first, so that whoever applies these one at a time never shows a hidden text.
/// Earlier texts are not kept, so the post and its last edit both have the present one.
fn posted(comment: &Comment, text: &str) -> Vec<Event> {
    let post = |at, backfill| {
        let post = v1::CommentEvent {
            comment_id: comment.id.to_string(),
            parent_id: CommentId::or_empty(&comment.parent).into(),
            author_id: UserId::or_empty(&comment.author).into(),
            text: text.into(),
            pending: comment.is_pending(),
            backfill,
            top_level: backfill && comment.parent.is_none(),
            guest: backfill && comment.author.is_none(),
        };
        event(at, Kind::Comment(post))
    };
    let Comment { posted, imported, text: Fact { at: edited, .. }, .. } = *comment;
    let first = posted.has_happened().then(|| post(posted, imported));
    let last = (posted.has_happened() && edited > posted).then(|| post(edited, false));
    [status(comment), first, last].into_iter().flatten().collect()
}

/// An edit that awaits approval shows as a status of its own.
fn status_fact(comment: &Comment) -> Fact<Option<Status>> {
    let held = Fact { value: Some(Status::Pending), at: comment.edits.held_at() };
    if held.at > comment.status.at && comment.is_pending() { held } else { comment.status }
}

fn status(comment: &Comment) -> Option<Event> {
    let fact = status_fact(comment);
    let (comment_id, status) = (comment.id.to_string(), fact.value? as i32);
    let mut kind = v1::StatusEvent { comment_id, status, ..Default::default() };
    if fact == comment.status {
        kind.reason.clone_from(&comment.decision.reason);
        if comment.decision.by == Decider::Author {
            kind.actor_id = UserId::or_empty(&comment.author).into();
        }
    }
    Some(event(fact.at, Kind::Status(kind)))
}

fn pin(comment: &Comment) -> Option<Event> {
    let Fact { value: pinned, at } = comment.pin;
    let kind = Kind::Pin(v1::PinEvent { comment_id: comment.id.to_string(), pinned });
    at.has_happened().then(|| event(at, kind))
}

fn dismissal(comment: &Comment) -> Option<Event> {
    let comment_id = comment.id.to_string();
    let kind =
        Kind::Report(v1::ReportEvent { comment_id, user_id: String::new(), withdrawn: true });
    comment.reports_dismissed.has_happened().then(|| event(comment.reports_dismissed, kind))
}

fn own_signals(comment: &Comment) -> Vec<Event> {
    let kind =
        |values| Kind::Signals(v1::SignalsEvent { comment_id: comment.id.to_string(), values });
    signals(&comment.signals, kind)
}

/// For the feed: its history without the counts, if its posts alone would give a copy other times.
fn corrections(comment: &Comment) -> Option<Event> {
    let Comment { created, posted, edits, .. } = comment;
    let differs = created < posted || !edits.0.is_empty() || was_held_otherwise(comment);
    differs.then(|| history(&Comment { expected_likes: 0.0, impressions: 0, ..comment.clone() }))?
}

fn was_held_otherwise(comment: &Comment) -> bool {
    comment.held != comment.is_pending()
}

/// `None` if the other events say it all. It is dated as the status is, which it must not undo.
fn history(comment: &Comment) -> Option<Event> {
    let Comment { posted, created, text, edits, .. } = comment;
    let has_text = posted.has_happened() && comment.standing != Standing::Erased;
    let dated_by_post = if comment.imported { Time(0) } else { *posted };
    let is_edited = has_text && (text.at != dated_by_post || !edits.0.is_empty());
    let mut history = v1::HistoryEvent {
        expected_likes: comment.expected_likes,
        impressions: comment.impressions,
        create_time: show::time(*created).filter(|_| created < posted),
        undated_post: comment.posted_on_receipt,
        undated_status: comment.status_on_receipt,
        text: is_edited.then(|| v1::TextHistory {
            hash: text.value.hash.0,
            time: show::time(text.at),
            edits: edits.0.iter().map(edit).collect(),
        }),
        ..Default::default()
    };
    let status = status_fact(comment);
    let is_said = comment.approval == Approval::after(status) && !was_held_otherwise(comment);
    if history == v1::HistoryEvent::default() && is_said {
        return None;
    }
    history.posted_pending = comment.held;
    history.comment_id = comment.id.to_string();
    history.first_held_time = show::time(comment.approval.first_held);
    history.first_approved_time = show::time(comment.approval.first_approved);
    Some(event(status.at.max(*posted).max(Time(0)), Kind::History(history)))
}

fn edit(edit: &Edit) -> v1::text_history::Edit {
    v1::text_history::Edit {
        time: show::time(edit.at),
        write_time: show::time(edit.written),
        hash: edit.hash.0,
        fingerprint: edit.fingerprint.0,
        signature: edit.signature.0,
        pending: edit.pending,
    }
}
