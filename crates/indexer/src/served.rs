//! The order in which an anonymous reader meets the top of a list.

use std::{cmp::Reverse, collections::HashSet, sync::Arc, time::SystemTime};

use upthread_api::Result;
use upthread_domain::{Comment, CommentId, List, Member, Ordinal, Topic};
use upthread_policy::Strategy;
use upthread_scoring::{
    Batch, Candidate, HEAD_SIZE, Reader, RerankInput, Reranked, UNTRIED_CANDIDATES,
};

use crate::Indexer;

impl Indexer {
    /// The top of the list as it was before some of its comments changed. `earlier` has their rows
    /// as they were then.
    pub async fn served_before(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        topic: &Arc<Topic>,
        size: u32,
        earlier: Vec<Comment>,
    ) -> Result<Vec<Member>> {
        let mut comments = if size <= HEAD_SIZE {
            self.store.listed(list, Ordinal::FIRST, HEAD_SIZE).await?
        } else {
            let head = self.read(list, strategy, topic, size, 0..HEAD_SIZE).await?.members;
            let pins = self.store.pins(list, HEAD_SIZE).await?.into_iter();
            let ids: HashSet<_> =
                head.into_iter().map(|member| member.id).chain(pins.map(|(_, id)| id)).collect();
            self.candidate_rows(list, strategy, &Vec::from_iter(ids), size).await?
        };
        let changed: HashSet<_> = earlier.iter().map(|row| row.ordinal).collect();
        comments.retain(|row| !changed.contains(&row.ordinal));
        comments.extend(earlier);
        comments.retain(|row| list.holds(row));
        let batch = Batch { topic: topic.clone(), comments, as_of: SystemTime::now().into() };
        Ok(self.rerank_anonymously(batch, strategy).await?.0)
    }

    /// The rows of the list's head, and of the untried comments beyond it.
    pub(super) async fn candidate_rows(
        &self,
        list: &List,
        strategy: &Strategy,
        head: &[CommentId],
        size: u32,
    ) -> Result<Vec<Comment>> {
        let mut rows = self.store.comments(&list.topic, head).await?;
        if size > HEAD_SIZE && strategy.gives_tries() {
            let untried = self.store.untried(list, UNTRIED_CANDIDATES).await?;
            rows.extend(untried.into_iter().filter(|row| !head.contains(&row.id)));
        }
        Ok(rows)
    }

    /// The pins, and then the others as `rerank` has them. Also how many of its values are not finite.
    pub(super) async fn rerank_anonymously(
        &self,
        batch: Batch,
        strategy: &Strategy,
    ) -> Result<(Vec<Member>, usize)> {
        let now = batch.as_of;
        let mut scored = self.scorer.score(batch, strategy).await?;
        scored.sort_by(|a, b| a.score.entry.cmp(&b.score.entry));
        let (mut pins, candidates): (Vec<_>, Vec<_>) = (scored.into_iter().zip(0..))
            .map(|(one, place)| Candidate::new(Arc::new(one), place, false))
            .partition(|one| one.scored.comment.pinned_at().is_some());
        pins.sort_by_key(|pin| Reverse(pin.scored.comment.pin.at));
        let input =
            RerankInput { strategy, reader: &Reader::default(), candidates: &candidates, now };
        let Reranked { order, non_finite, .. } =
            self.scorer.rerank(&input, candidates.len()).await?;
        let served = pins.iter().chain(order.into_iter().filter_map(|at| candidates.get(at)));
        Ok((served.map(|one| one.scored.comment.member()).collect(), non_finite))
    }
}
