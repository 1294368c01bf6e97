//! A ledger's line as the API shows it, and its reasons in plain words.

use upthread_api::show;
use upthread_boards::{Action, Line, Side};
use upthread_domain::{CommentId, TopicId, UserId};
use upthread_proto::v1::{
    self,
    ledger_line::{Cause, Reason},
};

use super::action_id;

/// A line on its way to its user.
pub(super) struct Draft {
    pub action: Action,
    pub side: Side,
    pub line: v1::LedgerLine,
}

/// Leaves out what anyone wrote, since each text is for only one of the two users.
pub(super) fn present(action: &Action, line: Line<'_>) -> v1::LedgerLine {
    let other_side = if line.side == Side::Actor { Side::Receiver } else { Side::Actor };
    v1::LedgerLine {
        action_id: action_id(&action.key),
        time: show::time(action.at),
        action: line.rule.as_str().trim_matches(['(', ')']).into(),
        topic_id: TopicId::or_empty(&action.key.topic).into(),
        comment_id: CommentId::or_empty(&action.key.comment).into(),
        source_id: action.key.source.clone(),
        user_id: UserId::or_empty(action.other_than(other_side)).into(),
        other_id: UserId::or_empty(action.other_than(line.side)).into(),
        worth: line.worth,
        points: line.points,
        can_appeal: line.can_appeal(action),
        reasons: line.reasons.into_iter().map(Into::into).collect(),
        ..Default::default()
    }
}

impl Draft {
    /// Adds the explanation, and the texts that this user wrote or that were written for them.
    pub fn write_for(&mut self, user: &UserId) {
        let Self { action, line, .. } = self;
        let is_addressee = action.addressee() == Some(user);
        line.explanation = explanation(line, if is_addressee { &action.review.reason } else { "" });
        if action.review.appellant.as_ref() == Some(user) {
            line.appeal.clone_from(&action.review.appeal);
        }
    }
}

/// A sentence for each of the line's reasons, and then the moderator's own.
pub(super) fn explanation(line: &v1::LedgerLine, note: &str) -> String {
    let mut sentences = Vec::from_iter(line.reasons().map(|reason| -> &str { explain(reason) }));
    if let (Some(first), Some(exact)) = (sentences.first_mut(), explain_cause(line)) {
        *first = exact;
    }
    sentences.push(note);
    sentences.join(" ").trim().into()
}

fn explain_cause(line: &v1::LedgerLine) -> Option<&'static str> {
    let is_of_topic = line.comment_id.is_empty();
    Some(match line.cause() {
        Cause::Unspecified => return None,
        Cause::Unliked => "The like was taken back.",
        Cause::Revoked => "The award was revoked.",
        Cause::Deleted if is_of_topic => "The topic was deleted.",
        Cause::Deleted => "The comment was deleted.",
        Cause::Pending if is_of_topic => "The topic is awaiting moderation.",
        Cause::Pending => "The comment is awaiting moderation.",
        Cause::NotShown if is_of_topic => "The topic that was liked is not shown to readers.",
        Cause::NotShown => "The comment that was liked is not shown to readers.",
        Cause::OwnTopic => "Commenting at the top level of your own topic earns nothing.",
        Cause::Duplicate => {
            "The comment repeats an earlier one, and does not meet the bar for quality."
        }
    })
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::Unspecified => "",
        Reason::Undone => "It, or what it was done to, is taken back or not shown.",
        Reason::Own => "Liking or answering yourself earns nothing.",
        Reason::ExcludedChannel => "This channel earns no points.",
        Reason::LowQuality => "The comment does not meet the bar for quality.",
        Reason::SharedDevice => "Held: it came from a device that many accounts share.",
        Reason::NetworkBurst => "Held: it came in a burst from one network.",
        Reason::StillHeld => "It was held, and earns nothing until a moderator accepts it.",
        Reason::Ring => "Discounted: these accounts mostly like each other.",
        Reason::HourlyCap => "The hourly cap was reached.",
        Reason::DailyCap => "The daily cap was reached.",
        Reason::WeeklyCap => "The weekly cap was reached.",
        Reason::Appealed => "An appeal is waiting.",
        Reason::Accepted => "A moderator accepted it.",
        Reason::Denied => "A moderator denied it.",
    }
}
