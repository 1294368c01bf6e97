//! Brings an index up to its topic by scoring only the rows that changed. Writers and readers
//! both do it, so a crash between a commit and its index update heals itself.

use std::{collections::HashSet, sync::Arc};

use upthread_api::Result;
use upthread_domain::{Comment, Entry, List, Member, Topic};
use upthread_index::{Stamp, Update};
use upthread_policy::Strategy;
use upthread_scoring::{Batch, reads_topic};

use crate::{Indexer, key};

#[derive(PartialEq)]
pub(super) enum CatchUp {
    /// The index has reached the topic, through this call or one that raced with it.
    Done,
    NeedsResort,
}

impl Indexer {
    /// `in_hand` is every row that changed after the stamp and every move, if the caller has them.
    pub(super) async fn catch_up(
        &self,
        list: &List,
        strategy: &Arc<Strategy>,
        stamp: Stamp,
        topic: &Arc<Topic>,
        in_hand: Option<(&[Comment], &[Member])>,
    ) -> Result<CatchUp> {
        if stamp.version >= topic.version {
            return Ok(CatchUp::Done);
        }
        if is_obsolete(stamp, strategy, topic) {
            return Ok(CatchUp::NeedsResort);
        }
        let most = most_changes(topic);
        let is_here = |row: &Comment| list.is_home_of(row);
        let (changed, moved): (Vec<_>, _) = match in_hand {
            Some((rows, moved)) => {
                (rows.iter().filter(|row| is_here(row)).cloned().collect(), moved.to_vec())
            }
            None => {
                let logged = self.store.changed(&list.topic, stamp.version..topic.version, most);
                let Some(logged) = logged.await? else { return Ok(CatchUp::NeedsResort) };
                let rows = self.store.comments(&list.topic, &logged.ids).await?;
                (rows.into_iter().filter(is_here).collect(), logged.moved)
            }
        };
        if changed.len().max(moved.len()) > most {
            return Ok(CatchUp::NeedsResort);
        }

        let (comments, gone): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|row| list.holds(row));
        // At the index's own time, so that a comment gains nothing by being rescored later.
        let batch = Batch { topic: topic.clone(), comments, as_of: stamp.as_of };
        let put = self.scorer.entries(batch, std::slice::from_ref(strategy)).await?;
        let put: Vec<Entry> = put.into_iter().next().unwrap_or_default();
        // Whichever list a comment has moved from, removing it from this one does no harm.
        let mut remove: HashSet<_> = gone.iter().map(Comment::member).chain(moved).collect();
        put.iter().for_each(|entry| _ = remove.remove(&entry.member));
        let update = Update { from: stamp, to: topic.version, put, remove: Vec::from_iter(remove) };
        self.indexes.update(&key(list, strategy), update).await?;
        Ok(CatchUp::Done)
    }
}

/// Whether a change since the stamp reaches beyond the rows that bear it.
pub(super) fn is_obsolete(stamp: Stamp, strategy: &Strategy, topic: &Topic) -> bool {
    stamp.version < topic.reshaped_version
        || (stamp.version < topic.factors_version && reads_topic(&strategy.score))
}

/// Past a quarter of the comments a rebuild costs no more, and one update must not hold up Redis.
fn most_changes(topic: &Topic) -> usize {
    (topic.comment_count as usize / 4).clamp(1000, 20_000)
}
