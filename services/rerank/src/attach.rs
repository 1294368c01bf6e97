//! Attaches replies to a page's comments: previews, a permalink's path, and tokens to go on with.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use upthread_domain::List;
use upthread_policy::Strategy;
use upthread_scoring::{Contender, Result};

use crate::{head::Head, token::Walk, visit::Visit};

const PREVIEWS_AT_ONCE: usize = 8;

/// How the lists under a page are to be served.
pub(crate) struct Replies<'a> {
    pub strategy: &'a Arc<Strategy>,
    pub chosen: bool,
    pub flat: bool,
    pub preview: usize,
}

pub(crate) struct Node {
    pub contender: Contender,
    pub score: f64,
    pub replies: Vec<Node>,
    pub replies_token: String,
}

impl Visit<'_> {
    /// `path` is empty, or goes down from the page's first entry.
    pub async fn attach(
        &self,
        head: &Head,
        page: Vec<Contender>,
        path: &[Contender],
        how: &Replies<'_>,
    ) -> Result<Vec<Node>> {
        let below = path.iter().skip(1).rev();
        let mut focus = below.fold(None, |child, step| {
            Some(self.node(head, step.clone(), Vec::from_iter(child), how))
        });
        let nodes =
            page.into_iter().map(|entry| self.node(head, entry, Vec::from_iter(focus.take()), how));
        if how.preview == 0 {
            return Ok(nodes.collect());
        }
        let previews: Vec<_> = nodes.map(|node| self.preview(node, how)).collect();
        Box::pin(stream::iter(previews).buffered(PREVIEWS_AT_ONCE).try_collect()).await
    }

    /// Its token goes on after the replies that it has.
    fn node(
        &self,
        head: &Head,
        contender: Contender,
        replies: Vec<Node>,
        how: &Replies<'_>,
    ) -> Node {
        let comment = &contender.candidate.comment;
        // A flat list already holds the replies to its entries.
        let is_flat_entry = how.flat
            && comment.parent.is_some()
            && (head.list.flat.is_some() || head.list.parent.is_none());
        let mut replies_token = String::new();
        if !is_flat_entry
            && (comment.listed_replies > 0 || self.viewer.private.leads_on(&comment.id))
        {
            let list = List::under(head.list.topic.clone(), comment, how.flat);
            let shown =
                replies.iter().filter(|reply| list.is_home_of(&reply.contender.candidate.comment));
            if self.viewer.private.size_under(&list, comment) as usize > shown.count() {
                replies_token = self.walk_after(&replies, how).into_token(&list);
            }
        }
        Node {
            replies_token,
            score: contender.candidate.score.shown(&head.strategy, self.now),
            contender,
            replies,
        }
    }

    async fn preview(&self, mut node: Node, how: &Replies<'_>) -> Result<Node> {
        let room = how.preview.saturating_sub(node.replies.len());
        if room == 0 || node.replies_token.is_empty() {
            return Ok(node);
        }
        let head =
            self.head(Some(&node.contender.candidate.comment.id), how.flat, how.strategy).await?;
        let mut walk = self.walk_after(&node.replies, how);
        walk.turn_to(&head.strategy, head.view.topic.version);
        let selection = self.select(&head, &mut walk, None, room).await?;
        node.replies.extend(
            selection.page.into_iter().map(|reply| self.node(&head, reply, Vec::new(), how)),
        );
        node.replies_token =
            if selection.is_last { String::new() } else { walk.into_token(&head.list) };
        Ok(node)
    }

    fn walk_after(&self, replies: &[Node], how: &Replies<'_>) -> Walk {
        let seen = replies.iter().map(|reply| reply.contender.candidate.comment.ordinal).collect();
        let mut walk = Walk {
            chosen: how.chosen,
            flat: how.flat,
            needs_fresh: self.viewer.presence.has_private,
            seen,
            ..Walk::default()
        };
        walk.turn_to(how.strategy, self.view.topic.version);
        walk
    }
}
