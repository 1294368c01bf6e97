//! Attaches replies to a page's comments: previews, a permalink's path, and tokens to go on with.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use upthread_api::Result;
use upthread_domain::List;
use upthread_policy::Strategy;
use upthread_scoring::Candidate;

use super::select::select;
use crate::{
    cache::{Head, TopicLists},
    token::Walk,
    viewer::Viewer,
};

const PREVIEWS_AT_ONCE: usize = 8;

/// How the lists under a page are to be served.
pub(super) struct Replies<'a> {
    pub strategy: &'a Arc<Strategy>,
    pub chosen: bool,
    pub flat: bool,
    pub preview: usize,
}

pub(super) struct Node {
    pub candidate: Candidate,
    pub score: f64,
    pub replies: Vec<Node>,
    pub replies_token: String,
}

/// `path` is empty, or goes down from the page's first entry.
pub(super) async fn attach(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    page: &[Candidate],
    path: &[Candidate],
    how: &Replies<'_>,
) -> Result<Vec<Node>> {
    let below = path.iter().skip(1).rev();
    let mut focus = below.fold(None, |child, step| {
        Some(node(lists, viewer, head, step.clone(), Vec::from_iter(child), how))
    });
    let nodes = page
        .iter()
        .map(|entry| node(lists, viewer, head, entry.clone(), Vec::from_iter(focus.take()), how));
    if how.preview == 0 {
        return Ok(nodes.collect());
    }
    let previews: Vec<_> = nodes.map(|entry| preview(lists, viewer, entry, how)).collect();
    Box::pin(stream::iter(previews).buffered(PREVIEWS_AT_ONCE).try_collect()).await
}

/// An entry with these replies under it, and a token for the rest of its replies.
fn node(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    head: &Head,
    candidate: Candidate,
    replies: Vec<Node>,
    how: &Replies<'_>,
) -> Node {
    let comment = &candidate.scored.comment;
    // A flat list already holds the replies to its entries.
    let is_flat_entry = how.flat
        && comment.parent.is_some()
        && (head.list.flat.is_some() || head.list.parent.is_none());
    let mut replies_token = String::new();
    if !is_flat_entry && comment.listed_replies > 0 {
        let list = List::under(head.list.topic.clone(), comment, how.flat);
        let shown = replies.iter().filter(|reply| list.is_home_of(&reply.candidate.scored.comment));
        if list.size_under(comment) as usize > shown.count() {
            replies_token = walk_after(lists, viewer, &replies, how)
                .begun(&lists.snapshot.topic)
                .into_token(&list);
        }
    }
    Node {
        replies_token,
        score: candidate.scored.score.shown(&head.strategy, lists.now),
        candidate,
        replies,
    }
}

async fn preview(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    mut entry: Node,
    how: &Replies<'_>,
) -> Result<Node> {
    let room = how.preview.saturating_sub(entry.replies.len());
    if room == 0 || entry.replies_token.is_empty() {
        return Ok(entry);
    }
    let head = lists.head(Some(&entry.candidate.scored.comment.id), how.flat, how.strategy).await?;
    let mut walk = walk_after(lists, viewer, &entry.replies, how);
    walk.turn_to(&head.strategy, head.snapshot.topic.version);
    let selection = select(lists, viewer, &head, &mut walk, None, room).await?;
    let has_more = selection.advance(&mut walk, room);
    entry.replies.extend(
        selection.page.into_iter().map(|reply| node(lists, viewer, &head, reply, Vec::new(), how)),
    );
    entry.replies_token = if has_more {
        walk.begun(&head.snapshot.topic).into_token(&head.list)
    } else {
        String::new()
    };
    Ok(entry)
}

fn walk_after(
    lists: &TopicLists<'_>,
    viewer: &Viewer,
    replies: &[Node],
    how: &Replies<'_>,
) -> Walk {
    let seen = replies.iter().map(|reply| reply.candidate.scored.comment.ordinal.0).collect();
    let mut walk = Walk {
        chosen: how.chosen,
        flat: how.flat,
        needs_fresh: viewer.presence.has_private,
        seen,
        ..Walk::default()
    };
    walk.turn_to(how.strategy, lists.snapshot.topic.version);
    walk
}
