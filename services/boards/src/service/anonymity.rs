//! Blanks the other user in a ledger's line if its owner's pages would hide them. The lines stay,
//! so that they still add up. It reads the facts, and so holds however far behind the boards are.

use std::collections::HashSet;

use upthread_boards::{Action, ActionKey, BoardStore, Side};
use upthread_db::Result;
use upthread_domain::{UserId, board::ActionKind};
use upthread_proto::v1::LedgerLine;

use super::lines::Draft;

pub(super) async fn anonymise(
    store: &BoardStore,
    user: &UserId,
    drafts: Vec<Draft>,
) -> Result<Vec<LedgerLine>> {
    // The comment is the other user's if it is their reply, or the one that this user liked.
    let their_comment = |key: &ActionKey, side| {
        let is_theirs = (key.kind == ActionKind::Comment) == (side == Side::Receiver);
        key.topic.clone().zip(key.comment.clone()).filter(|_| is_theirs)
    };
    let shared = || drafts.iter().filter(|draft| !draft.line.other_id.is_empty());
    let others = Vec::from_iter(shared().map(|draft| draft.line.other_id.as_str()));
    let users = store.facts.user_listings(&others).await?;
    let blocked = store.facts.blocked_among(user, &others).await?;
    let topics = Vec::from_iter(shared().map(|draft| draft.line.topic_id.as_str()));
    let topics = store.facts.topic_listings(&topics).await?;
    let comments =
        Vec::from_iter(shared().filter_map(|draft| their_comment(&draft.action.key, draft.side)));
    let comments = store.facts.comments_anywhere(&comments).await?.into_iter();
    let visible = comments.filter(|(_, comment)| comment.is_visible());
    let visible: HashSet<_> = visible.map(|(topic, comment)| (topic, comment.id)).collect();

    let show = |Draft { action: Action { key, .. }, side, mut line }| {
        let is_shown = users.get(&line.other_id).is_none_or(|other| other.is_active)
            && !blocked.contains(&line.other_id)
            && topics.get(&line.topic_id).is_none_or(|topic| topic.is_visible)
            && their_comment(&key, side).is_none_or(|comment| visible.contains(&comment));
        if is_shown || line.other_id.is_empty() {
            return line;
        }
        line.other_id.clear();
        if side == Side::Receiver {
            // The action's id would reveal the reply, or who liked.
            (line.action_id, line.can_appeal) = (String::new(), false);
            if key.kind == ActionKind::Comment {
                line.comment_id.clear();
            }
        }
        line
    };
    Ok(drafts.into_iter().map(show).collect())
}
