//! Ranks a topic under a strategy that need not be in force, and keeps nothing.

use std::{collections::HashMap, sync::Arc};

use upthread_api::Result;
use upthread_domain::{List, Member, Time, Topic};
use upthread_policy::Strategy;
use upthread_scoring::{Batch, Candidate, HEAD_SIZE, Reader, RerankInput};

use crate::Indexer;

impl Indexer {
    /// The whole top level, in an anonymous reader's order as of their first page.
    pub async fn preview(
        &self,
        topic: &Arc<Topic>,
        strategy: &Arc<Strategy>,
        now: Time,
    ) -> Result<Vec<Member>> {
        let list = List::top_level(topic.id.clone());
        let (mut parts, mut entries) =
            (self.rank(&list, std::slice::from_ref(strategy), topic, now), Vec::new());
        while let Some(part) = parts.next().await? {
            entries.extend(part.into_iter().flatten());
        }
        let sort = move || {
            entries.sort();
            entries.into_iter().map(|entry| entry.member).collect::<Vec<_>>()
        };
        let mut order = tokio::task::spawn_blocking(sort).await?;

        let mut leaders: Vec<_> =
            self.store.pins(&list).await?.into_iter().map(|(ordinal, _)| ordinal).collect();
        let head = order.iter().take(HEAD_SIZE as usize);
        let ids: Vec<_> = head.map(|member| member.id.clone()).collect();
        let batch = Batch {
            topic: topic.clone(),
            comments: self.store.comments(&topic.id, &ids).await?,
            as_of: now,
        };
        let mut head = self.scorer.score(batch, strategy).await?;
        head.sort_by(|a, b| a.score.entry.cmp(&b.score.entry));
        let unpinned =
            head.into_iter().zip(0..).filter(|(one, _)| one.comment.pinned_at().is_none());
        let candidates: Vec<_> =
            unpinned.map(|(one, place)| Candidate::new(Arc::new(one), place, false)).collect();
        let input =
            RerankInput { strategy, reader: &Reader::default(), candidates: &candidates, now };
        let reranked = self.scorer.rerank(&input, candidates.len()).await?.order;
        leaders.extend(
            reranked.into_iter().filter_map(|at| Some(candidates.get(at)?.scored.comment.ordinal)),
        );

        let places: HashMap<_, _> = leaders.into_iter().zip(0..).collect();
        order.sort_by_cached_key(|member| places.get(&member.ordinal).copied().unwrap_or(u32::MAX));
        Ok(order)
    }
}
