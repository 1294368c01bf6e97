//! Applies the reader's blocks, under which another's comments are as if deleted.

use std::sync::Arc;

use tracing::{Instrument, debug_span};
use upthread_api::Result;
use upthread_domain::{Comment, RelationKind};
use upthread_scoring::{Candidate, ScoredComment};

use crate::{
    cache::{Head, TopicLists},
    viewer::Viewer,
};

/// Past this many lists a placeholder is kept, though it may lead to nothing.
const MOST_LISTS_SEARCHED: usize = 32;

/// `None` if it is not listed for this reader.
pub(super) async fn filter(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    scored: &Arc<ScoredComment>,
    place: u32,
) -> Result<Option<Candidate>> {
    let (comment, masked) = (&scored.comment, viewer.blocks(scored.score.entry.author));
    let is_in_doubt = masked
        || (!comment.is_visible() && !viewer.reader().others(RelationKind::Block).is_empty());
    if is_in_doubt
        && (head.list.flat.is_some()
            || !Box::pin(
                leads_to_a_comment(lists, viewer, head, comment).instrument(debug_span!("filter")),
            )
            .await?)
    {
        return Ok(None);
    }
    Ok(Some(Candidate::new(scored.clone(), place, masked)))
}

/// As [`filter`], for a comment that was found by its id and not in a list. Flat replies have no placeholders.
pub(super) async fn filter_alone(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    scored: &Arc<ScoredComment>,
    is_flat: bool,
) -> Result<Option<Candidate>> {
    let may_be_placeholder = !is_flat || scored.comment.parent.is_none();
    let found = filter(lists, viewer, head, scored, 0).await?;
    Ok(found.filter(|found| may_be_placeholder || is_shown(found)))
}

/// Whether its author and text are shown. If not, it is a placeholder.
pub(super) fn is_shown(candidate: &Candidate) -> bool {
    candidate.scored.comment.is_visible() && !candidate.masked
}

/// Whether the reader can see one of its descendants.
async fn leads_to_a_comment(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    comment: &Comment,
) -> Result<bool> {
    let may_lead_on = |row: &Comment| row.listed_replies > 0 || viewer.private.leads_on(&row.id);
    let mut open = Vec::from_iter(may_lead_on(comment).then(|| comment.id.clone()));
    for _ in 0..MOST_LISTS_SEARCHED {
        let Some(parent) = open.pop() else { return Ok(false) };
        let replies = lists.head(Some(&parent), false, &head.strategy).await?;
        let is_shown = |reply: &Arc<ScoredComment>| {
            reply.comment.is_visible() && !viewer.blocks(reply.score.entry.author)
        };
        if viewer.private.leads_on(&parent)
            || !replies.is_whole_list()
            || replies.best.iter().any(is_shown)
        {
            return Ok(true);
        }
        let onward = replies.best.iter().map(|reply| &reply.comment).filter(|row| may_lead_on(row));
        open.extend(onward.map(|row| row.id.clone()));
    }
    Ok(true)
}
