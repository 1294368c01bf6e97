//! Compares live indexes with a recompute from SQL, while writes go on.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use upthread_domain::{Entry, TopicId};
use upthread_index::{IndexKey, Stamp};
use upthread_policy::Strategy;
use upthread_store::Lane;

use super::{Indexer, catch_up::is_obsolete};
use crate::{Result, factors};

#[derive(Default)]
pub struct Audit {
    pub checked: u32,
    /// Each index that differs, and how.
    pub differences: Vec<(IndexKey, String)>,
    /// Empty once every topic has been visited.
    pub cursor: String,
}

enum Verdict {
    Equal,
    Differs(String),
    /// It would be rebuilt before it was served, or it was while it was being compared.
    Moot,
}

impl Indexer {
    /// Checks some topics' indexes, going on from the cursor of the last audit.
    pub async fn audit(&self, cursor: &str, repair: bool) -> Result<Audit> {
        let (topics, cursor) = self.indexes.topics(cursor).await?;
        let mut audit = Audit { cursor, ..Audit::default() };
        let revision = self.policy.current();
        for (key, stamp) in self.indexes.live(&topics).await? {
            let Some(strategy) = revision.find(&key.strategy, &key.strategy_version) else {
                continue;
            };
            match self.compare(&key, stamp, strategy).await? {
                Verdict::Moot => continue,
                Verdict::Equal => {}
                Verdict::Differs(detail) => {
                    if repair {
                        self.build(&key.list, std::slice::from_ref(strategy)).await?;
                    }
                    audit.differences.push((key, detail));
                }
            }
            audit.checked += 1;
        }
        Ok(audit)
    }

    async fn compare(
        &self,
        key: &IndexKey,
        stamp: Stamp,
        strategy: &Arc<Strategy>,
    ) -> Result<Verdict> {
        let (list, id) = (&key.list, &key.list.topic);
        let topic = Arc::new(self.store.topic(id).await?);
        if stamp.version > topic.version {
            let (index, sql) = (stamp.version, topic.version);
            return Ok(Verdict::Differs(format!(
                "it is at version {index}, and SQL only at {sql}"
            )));
        }
        let held = self.indexes.entries(key).await?;
        let (mut parts, mut ranked) =
            (self.rank(list, std::slice::from_ref(strategy), &topic, stamp.as_of), Vec::new());
        while let Some(part) = parts.next().await? {
            ranked.extend(part);
        }

        // An author's new signals reach the indexes through a job, which marks their rows changed.
        if factors::reads_authors(&strategy.score) {
            let fanning_out = self.store.queue_depth(Lane::FanOut).await?;
            if fanning_out.queued + fanning_out.running > 0 {
                return Ok(Verdict::Moot);
            }
        }
        // Read last, so that it covers whatever changed under either reading above.
        let now = self.store.topic(id).await?;
        let changed = self.store.changed(id, stamp.version..now.version, usize::MAX).await?;
        let changed: HashSet<_> = match changed {
            Some(ids)
                if !is_obsolete(stamp, strategy, &now)
                    && self.is_still_live(id, key, stamp).await? =>
            {
                ids.into_iter().collect()
            }
            _ => return Ok(Verdict::Moot),
        };

        let settled = |entry: Entry| {
            (!changed.contains(&entry.member.id)).then_some(Entry { author: None, ..entry })
        };
        let held: BTreeSet<_> = held.into_iter().filter_map(settled).collect();
        let expected: BTreeSet<_> = ranked.into_iter().flatten().filter_map(settled).collect();
        let wrong: BTreeSet<_> =
            held.symmetric_difference(&expected).map(|e| &e.member.id).collect();
        Ok(wrong.first().map_or(Verdict::Equal, |first| {
            let count = wrong.len();
            Verdict::Differs(format!(
                "missing, extra or misscored comments: {count}, such as {:?}",
                first.as_str()
            ))
        }))
    }

    async fn is_still_live(&self, topic: &TopicId, key: &IndexKey, stamp: Stamp) -> Result<bool> {
        let live = self.indexes.live(std::slice::from_ref(topic)).await?;
        Ok(live.iter().any(|(other, now)| other == key && now.build == stamp.build))
    }
}
