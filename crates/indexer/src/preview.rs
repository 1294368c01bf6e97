//! Ranks a topic under a strategy that need not be in force, and keeps nothing.

use std::{collections::HashMap, sync::Arc};

use upthread_api::Result;
use upthread_domain::{List, Member, Time, Topic};
use upthread_policy::Strategy;
use upthread_scoring::{Batch, HEAD_SIZE};

use crate::Indexer;

pub struct Preview {
    /// The whole top level, in an anonymous reader's order as of their first page.
    pub order: Vec<Member>,
    /// For how many comments `score` is not finite, and for how many candidates `rerank` is not.
    pub non_finite: [usize; 2],
}

impl Indexer {
    pub async fn preview(
        &self,
        topic: &Arc<Topic>,
        strategy: &Arc<Strategy>,
        now: Time,
    ) -> Result<Preview> {
        let list = List::top_level(topic.id.clone());
        let (mut parts, mut entries) =
            (self.rank(&list, std::slice::from_ref(strategy), topic, now), Vec::new());
        while let Some(part) = parts.next().await? {
            entries.extend(part.into_iter().flatten());
        }
        let non_finite_scores = entries.iter().filter(|one| one.key.stored().is_infinite()).count();
        let sort = move || {
            entries.sort();
            entries.into_iter().map(|entry| entry.member).collect::<Vec<_>>()
        };
        let mut order = tokio::task::spawn_blocking(sort).await?;

        let mut leaders: Vec<_> = self
            .store
            .pins(&list, u32::MAX)
            .await?
            .into_iter()
            .map(|(ordinal, _)| ordinal)
            .collect();
        let head: Vec<_> =
            order.iter().take(HEAD_SIZE as usize).map(|member| member.id.clone()).collect();
        let comments = self.candidate_rows(&list, strategy, &head, order.len() as u32).await?;
        let batch = Batch { topic: topic.clone(), comments, as_of: now };
        let (reranked, non_finite_reranks) = self.rerank_anonymously(batch, strategy).await?;
        leaders.extend(reranked.iter().map(|one| one.ordinal));

        // In reverse, so that a pin keeps the first of its two places.
        let places: HashMap<_, _> =
            leaders.into_iter().enumerate().map(|(at, one)| (one, at as u32)).rev().collect();
        order.sort_by_cached_key(|member| places.get(&member.ordinal).copied().unwrap_or(u32::MAX));
        Ok(Preview { order, non_finite: [non_finite_scores, non_finite_reranks] })
    }
}
