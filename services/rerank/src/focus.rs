//! Finds the way down to the comment of a permalink.

use foldhash::HashMap;
use upthread_domain::{Comment, CommentId};
use upthread_scoring::{Contender, Result};

use crate::{head::Head, visit::Visit};

/// Protobuf's and JSON's usual readers refuse messages that are nested much deeper.
const DEEPEST_NESTING: usize = 48;

impl Visit<'_> {
    /// From the list's entry down to the focus. Empty if the list does not lead there for this
    /// reader. A path that is too long to nest skips from the entry to its last part.
    pub async fn path_to(&self, head: &Head, focus: &CommentId) -> Result<Vec<Contender>> {
        let mut path = self.lineage(focus).await?;
        let Some(entry) = path.iter().position(|row| head.list.is_home_of(row)) else {
            return Ok(Vec::new());
        };
        path.truncate(entry + 1);
        let is_flat =
            head.list.flat.is_some() || (head.list.parent.is_none() && head.strategy.flat);
        let kept = if is_flat { 1 } else { DEEPEST_NESTING - 1 };
        path.drain(kept.min(entry)..entry);
        if path.first().is_none_or(|focus| !focus.is_listed()) {
            return Ok(Vec::new());
        }

        let candidates = head.score(path).await?;
        let Some((focus, ancestors)) = candidates.split_first() else { return Ok(Vec::new()) };
        let Some(focus) = self.filter(head, focus, 0).await? else { return Ok(Vec::new()) };
        let is_placeholder = focus.masked || !focus.candidate.comment.is_visible();
        if is_flat && is_placeholder && focus.candidate.comment.parent.is_some() {
            return Ok(Vec::new());
        }
        let ancestors = ancestors
            .iter()
            .rev()
            .map(|one| Contender::new(one.clone(), 0, self.viewer.blocks(one.score.entry.author)));
        Ok(ancestors.chain([focus]).collect())
    }

    /// A comment and then its ancestors, as the reader sees them.
    pub async fn lineage(&self, id: &CommentId) -> Result<Vec<Comment>> {
        let rows = self.rerank.indexer.store.lineage(&self.view.topic.id, id).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        let lineage =
            std::iter::successors(rows.remove(id), |row| rows.remove(row.parent.as_ref()?));
        Ok(lineage.map(|row| self.viewer.private.adapt(row)).collect())
    }
}
