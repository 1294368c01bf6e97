//! The comments that are brought up from beyond the head for the readers who know their authors.
//! Many readers know the same ones, and nothing kept here says who they are.

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use upthread_domain::{Ordinal, Time, TopicId, Version};
use upthread_scoring::{Candidate, Placed, Result};

use crate::{head::Head, recent::Weigh};

const BUDGET_BYTES: u64 = 24 << 20;
const IDLE_LIFE: Duration = Duration::from_secs(60);

/// The comment, the strategy's name and the policy's revision.
type Key = (TopicId, Ordinal, String, u32);

#[derive(Clone)]
struct Kept {
    candidate: Arc<Candidate>,
    /// Of the topic, before the row was read.
    version: Version,
    as_of: Time,
    strategy_version: Arc<str>,
}

pub(crate) struct Far(Cache<Key, Kept>);

impl Far {
    pub fn new() -> Self {
        let weigh = |_: &Key, kept: &Kept| (kept.candidate.bytes() + 400) as u32;
        Self(
            Cache::builder()
                .max_capacity(BUDGET_BYTES)
                .weigher(weigh)
                .time_to_idle(IDLE_LIFE)
                .build(),
        )
    }

    /// Each with its place, in no order.
    pub async fn candidates(
        &self,
        head: &Head,
        revision: u32,
        wanted: Vec<Placed>,
    ) -> Result<Vec<(Arc<Candidate>, u32)>> {
        let (topic, strategy) = (&head.view.topic, &head.strategy);
        let key = |ordinal| (topic.id.clone(), ordinal, strategy.name.clone(), revision);
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for placed in wanted {
            // A reply also names its parent's author, which may change while the reply does not.
            let changed = match head.list.parent {
                None => placed.version.max(topic.factors_version),
                Some(_) => topic.version,
            };
            let is_current = |kept: &Kept| {
                kept.version >= changed
                    && *kept.strategy_version == strategy.version
                    && (kept.as_of == head.as_of || !strategy.reads_age)
            };
            match self.0.get(&key(placed.member.ordinal)).await.filter(is_current) {
                Some(kept) => found.push((kept.candidate, placed.place)),
                None => missing.push(placed),
            }
        }
        if missing.is_empty() {
            return Ok(found);
        }

        let ids: Vec<_> = missing.iter().map(|placed| placed.member.id.clone()).collect();
        for candidate in Box::pin(head.fetch(&ids)).await? {
            let ordinal = candidate.comment.ordinal;
            let places = missing.iter().filter(|placed| placed.member.ordinal == ordinal);
            found.extend(places.map(|placed| (candidate.clone(), placed.place)));
            let kept = Kept {
                candidate,
                version: topic.version,
                as_of: head.as_of,
                strategy_version: strategy.version.as_str().into(),
            };
            Box::pin(self.0.insert(key(ordinal), kept)).await;
        }
        Ok(found)
    }
}
