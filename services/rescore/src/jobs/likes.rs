//! Shares a topic's new likes out as expected likes, by the places that its comments held.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use upthread_api::Result;
use upthread_domain::{
    Comment, CommentId, List, StrategyName, Topic, TopicId, UnsharedLikes, event::Kind,
    share_by_place,
};
use upthread_policy::Strategy;

use super::Jobs;

const ROWS_PER_WRITE: u32 = 2000;
/// Each list costs some queries, and up to 200 changed rows.
const LISTS_PER_WRITE: usize = 50;

/// The likes that the readers of one strategy gave in one list.
struct Liked {
    list: List,
    size: u32,
    strategy: Arc<Strategy>,
    likes: u32,
}

impl Jobs {
    pub(super) async fn share_likes(&self, id: &TopicId) -> Result<()> {
        let store = &self.deps.store;
        let mut topic = Arc::new(store.topic(id).await?);
        // Likes that come meanwhile have asked for another run.
        let last = topic.attention.recorded;
        loop {
            let rows = store.unshared_likes(id, topic.attention.shared, ROWS_PER_WRITE).await?;
            if rows.is_empty() || self.share_some(&topic, &rows).await? >= last {
                return Ok(store.purge_shared_likes(id).await?);
            }
            topic = Arc::new(store.topic(id).await?);
        }
    }

    /// Shares out the first of the rows in one write, and returns the number of the last that it took.
    async fn share_some(&self, topic: &Arc<Topic>, rows: &[UnsharedLikes]) -> Result<u64> {
        let ids: Vec<_> = rows.iter().map(|row| row.comment.clone()).collect();
        let comments = self.deps.store.comments(&topic.id, &ids).await?;
        let mut before: HashMap<_, _> =
            comments.into_iter().map(|row| (row.id.clone(), row)).collect();
        // The likes have already moved their comments. What counts is where those stood when they were read.
        for row in rows {
            before.entry(row.comment.clone()).and_modify(|comment| comment.rewind(row.likes));
        }

        let mut lists = BTreeMap::<(&Option<CommentId>, &StrategyName), Liked>::new();
        let mut taken = topic.attention.shared;
        for row in rows {
            if let Some(comment) = before.get(&row.comment) {
                let key = (&comment.parent, &row.strategy);
                if !lists.contains_key(&key) {
                    if lists.len() == LISTS_PER_WRITE {
                        break;
                    }
                    lists.insert(key, self.list_of(topic, comment, &row.strategy).await?);
                }
                lists
                    .entry(key)
                    .and_modify(|liked| liked.likes = liked.likes.saturating_add(row.likes));
            }
            taken = row.number;
        }

        let mut shares = Vec::new();
        for Liked { list, size, strategy, likes } in lists.into_values() {
            let earlier = before.values().filter(|row| list.holds(row)).cloned().collect();
            let order =
                self.deps.indexer.served_before(&list, &strategy, topic, size, earlier).await?;
            let by_place = share_by_place(likes, order.len(), taken);
            shares.extend(by_place.map(|(place, share)| (order[place].id.clone(), share)));
        }
        let numbers = topic.attention.shared + 1..=taken;
        self.ingest.apply([(topic.id.clone(), Kind::ShareLikes { numbers, shares })]).await?;
        Ok(taken)
    }

    /// The list that the strategy shows the comment in. If the strategy is gone, the default stands in.
    async fn list_of(&self, topic: &Topic, comment: &Comment, strategy: &str) -> Result<Liked> {
        let (store, revision) = (&self.deps.store, self.deps.policy.current());
        let default = || revision.policy.default_for(&topic.channel.value);
        let strategy = revision.policy.strategy(strategy).unwrap_or_else(default).clone();
        let parent = match &comment.parent {
            Some(_) if strategy.flat => {
                store.thread_roots(&topic.id, &[comment.thread]).await?.pop().map(|(_, id)| id)
            }
            parent => parent.clone(),
        };
        let (list, size) = match store.comments(&topic.id, parent.as_slice()).await?.pop() {
            Some(parent) => {
                let list = List::under(topic.id.clone(), &parent, strategy.flat);
                (list.clone(), list.size_under(&parent))
            }
            None => (List::top_level(topic.id.clone()), topic.listed),
        };
        Ok(Liked { list, size, strategy, likes: 0 })
    }
}
