//! Finds the way down to the comment of a permalink.

use upthread_api::Result;
use upthread_domain::{Comment, CommentId, List};
use upthread_scoring::Candidate;

use super::{
    filter::filter_alone,
    present::{MAX_ENTRIES_BYTES, MAX_TEXT_BYTES},
};
use crate::{
    cache::{Head, TopicLists},
    request::PageOptions,
    viewer::Viewer,
};

/// Protobuf's and JSON's usual readers refuse messages that are nested much deeper.
const DEEPEST_NESTING: usize = 48;

/// Room for all but the texts of an entry, its previews and its path.
const OTHER_FIELDS_BYTES: usize = 128 << 10;

/// From the list's entry down to the focus. Empty if the list does not lead there for this
/// reader. A path that is too long to nest, or too large for an answer, skips from the entry to its
/// last part.
pub(super) async fn path_to(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    focus: &CommentId,
    options: &PageOptions,
) -> Result<Vec<Candidate>> {
    let mut path = lineage(lists, viewer, &head.list, focus).await?;
    let Some(entry) = path.iter().position(|row| head.list.is_home_of(row)) else {
        return Ok(Vec::new());
    };
    path.truncate(entry + 1);
    let is_flat = head.list.flat.is_some() || (head.list.parent.is_none() && head.strategy.flat);
    let kept = if is_flat { 1 } else { steps_that_fit(&path, options) };
    path.drain(kept.min(entry)..entry);
    if path.first().is_none_or(|focus| !focus.is_listed()) {
        return Ok(Vec::new());
    }

    let candidates = head.score(&viewer.scorer(head), path).await?;
    let Some((focus, ancestors)) = candidates.split_first() else { return Ok(Vec::new()) };
    let Some(focus) = filter_alone(lists, viewer, head, focus, is_flat).await? else {
        return Ok(Vec::new());
    };
    let ancestors = ancestors
        .iter()
        .rev()
        .map(|one| Candidate::new(one.clone(), 0, viewer.blocks(one.score.entry.author)));
    Ok(ancestors.chain([focus]).collect())
}

/// How many comments of a path, from the focus up, are sure to fit under the entry beside its previews.
fn steps_that_fit(path: &[Comment], options: &PageOptions) -> usize {
    let mut room =
        MAX_ENTRIES_BYTES - OTHER_FIELDS_BYTES - (1 + options.reply_preview) * MAX_TEXT_BYTES;
    let fits = |row: &&Comment| {
        // A row knows the length of its text in characters, each of up to four bytes.
        let bytes = MAX_TEXT_BYTES.min(4 * row.shown_text().length as usize);
        !options.include_text || room.checked_sub(bytes).map(|left| room = left).is_some()
    };
    path.iter().take(DEEPEST_NESTING - 1).take_while(fits).count()
}

/// A comment and its nearest ancestors, as the reader sees them. If the list's entry is further up,
/// that comes last.
async fn lineage(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    list: &List,
    id: &CommentId,
) -> Result<Vec<Comment>> {
    let store = &lists.caches.deps.store;
    let mut rows = store.lineage(&list.topic, id, DEEPEST_NESTING as u32).await?;
    if !rows.iter().any(|row| list.is_home_of(row))
        && let Some(last) = rows.last().filter(|last| last.parent.is_some())
        && let Some(entry) = store.ancestor_under(&list.topic, last, list.parent.as_ref()).await?
    {
        rows.extend(store.comment(&list.topic, &entry).await?);
    }
    Ok(rows.into_iter().map(|row| viewer.private.adapt(row)).collect())
}
