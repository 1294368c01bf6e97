//! The comments that are brought up from beyond the head for the readers who know their authors.
//! Many readers know the same ones, and nothing kept here says who they are.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use upthread_api::Result;
use upthread_domain::{Ordinal, RevisionId, StrategyName, StrategyVersion, Time, TopicId, Version};
use upthread_index::Placed;
use upthread_scoring::ScoredComment;

use super::{
    head::Head,
    recent::{Recent, Weigh},
};

const BUDGET_BYTES: usize = 24 << 20;

/// Short enough for an erased row to be gone within a minute, so these need no other check.
const LIFE: Duration = Duration::from_secs(30);

type Key = (TopicId, Ordinal, StrategyName, RevisionId);

struct Kept {
    scored: Arc<ScoredComment>,
    loaded: Instant,
    /// The topic's version before the row was read.
    version: Version,
    as_of: Time,
    strategy_version: StrategyVersion,
}

pub(crate) struct SocialCandidates(Recent<Key, Kept>);

impl SocialCandidates {
    pub fn new() -> Self {
        Self(Recent::new("social_candidates", BUDGET_BYTES))
    }

    pub fn remove_old(&self) {
        let now = Instant::now();
        self.0.remove_if(|_, kept| now - kept.loaded > LIFE);
    }

    /// Each with its place, in no order.
    pub async fn candidates(
        &self,
        head: &Head,
        revision: RevisionId,
        wanted: Vec<Placed>,
    ) -> Result<Vec<(Arc<ScoredComment>, u32)>> {
        let (topic, strategy, now) = (&head.snapshot.topic, &head.strategy, Instant::now());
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
                    && kept.strategy_version == strategy.version
                    && (kept.as_of == head.as_of || !strategy.reads_age)
            };
            match self.0.find(&key(placed.member.ordinal), now, is_current) {
                Some(kept) => found.push((kept.scored.clone(), placed.place)),
                None => missing.push(placed),
            }
        }
        if missing.is_empty() {
            return Ok(found);
        }

        let ids: Vec<_> = missing.iter().map(|placed| placed.member.id.clone()).collect();
        for scored in Box::pin(head.fetch(&ids)).await? {
            let ordinal = scored.comment.ordinal;
            let places = missing.iter().filter(|placed| placed.member.ordinal == ordinal);
            found.extend(places.map(|placed| (scored.clone(), placed.place)));
            let kept = Kept {
                scored,
                loaded: now,
                version: topic.version,
                as_of: head.as_of,
                strategy_version: strategy.version.clone(),
            };
            self.0.insert(key(ordinal), now, kept);
        }
        Ok(found)
    }
}

impl Weigh for Kept {
    fn bytes(&self) -> usize {
        self.scored.bytes() + 400
    }
}
