//! Says where a comment stands by walking the reader's own pages until it comes up.

use std::sync::Arc;

use tonic::Status;
use upthread_domain::CommentId;
use upthread_proto::v1;
use upthread_scoring::{Batch, Candidate, Contender, Result};

use crate::{
    assign::assign,
    head::Head,
    query::{DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE},
    select::Selection,
    token::Walk,
    visit::Visit,
};

/// `rerank` sees each page afresh, so the order depends a little on the size of the pages. They
/// have the default size as far as anyone reads, and then the largest.
const READ_IN_DEFAULT_PAGES: usize = 1000;

/// No reader gets further, and a call must not cost more with each comment in the list.
const FURTHEST_WALKED: usize = 10_000;

impl Visit<'_> {
    pub async fn explain(
        &self,
        id: &CommentId,
        strategy: Option<&str>,
    ) -> Result<v1::ExplainCommentResponse, Status> {
        let topic = &self.view.topic;
        let strategy =
            assign(&self.revision.policy, topic, self.viewer.id.as_ref(), strategy, None)?.strategy;
        let lineage = self.lineage(id).await?;
        let unknown = || {
            Status::not_found(format!(
                "topic {:?} has no comment {:?}",
                topic.id.as_str(),
                id.as_str()
            ))
        };
        let comment = lineage.first().filter(|row| row.exists()).ok_or_else(unknown)?;
        let parent = match comment.parent {
            Some(_) if strategy.flat => lineage.last().map(|root| &root.id),
            ref parent => parent.as_ref(),
        };
        let head = self.head(parent, strategy.flat, &strategy).await?;
        let candidate = head.score(vec![comment.clone()]).await?.pop().ok_or_else(unknown)?;
        self.note_model_lacking(candidate.lacks_model && !self.viewer.private.is_own(id));

        let mut standing = None;
        if head.list.holds(comment) {
            standing = self.find(&head, &candidate).await?;
        }
        let offline_rank = match standing {
            Some(_) => head.place_of(&candidate.score.entry).await? + 1,
            None => 0,
        };
        let (final_rank, pool) = standing.unwrap_or_default();
        let position = pool.iter().position(|one| one.candidate.comment.id == *id);
        let round = self.round(&head, &pool);
        let batch = Batch {
            topic: head.view.topic.clone(),
            comments: vec![comment.clone()],
            as_of: head.as_of,
        };
        let explanation = head
            .indexer
            .scorer
            .explain(batch, &head.strategy, position.map(|at| (&round, at)))
            .await?;
        Ok(v1::ExplainCommentResponse {
            strategy: head.strategy.name.clone(),
            score: candidate.score.shown(&head.strategy, self.now),
            factors: explanation.factors,
            terms: explanation.terms,
            offline_rank: offline_rank as i32,
            final_rank: final_rank as i32,
            rerank_score: explanation.rerank,
            pinned: comment.pinned_at().is_some()
                && !self.viewer.blocks(candidate.score.entry.author),
            degraded: self.degraded(),
        })
    }

    /// Its rank, and the candidates that it was ranked among.
    async fn find(
        &self,
        head: &Head,
        candidate: &Arc<Candidate>,
    ) -> Result<Option<(usize, Vec<Contender>)>> {
        let is_it = |one: &Contender| one.candidate.comment.id == candidate.comment.id;
        let place = head.place_of(&candidate.score.entry).await?;
        let Some(alone) = self.filter(head, candidate, place).await? else { return Ok(None) };
        let (mut walk, mut above) = (Walk::default(), 0);
        while above < FURTHEST_WALKED {
            let size =
                if above < READ_IN_DEFAULT_PAGES { DEFAULT_PAGE_SIZE } else { MAX_PAGE_SIZE };
            let Selection { page, is_last, pool } =
                self.select(head, &mut walk, None, size).await?;
            if let Some(at) = page.iter().position(is_it) {
                // A pin is not reranked, but its factors are still worth showing.
                let among = if pool.iter().any(is_it) { pool } else { vec![alone] };
                return Ok(Some((above + at + 1, among)));
            }
            if is_last {
                return Ok(None);
            }
            above += size;
        }
        Ok(Some((above.max(place as usize) + 1, vec![alone])))
    }
}
