//! Turns counts into events. A live like either followed an exposure, or is shared out as expected
//! likes by the places that its list's comments held.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use upthread_api::Result;
use upthread_domain::{
    Comment, CommentId, Count, List, LiveLikes, StrategyName, Topic, TopicId, UserId, event::Kind,
    share_by_place,
};
use upthread_policy::Strategy;
use upthread_store::QueuedCounts;

use crate::Dependencies;

/// A topic that has likes among its counts.
struct Liked {
    topic: Arc<Topic>,
    /// The liked comments as they stood before those likes, which have moved them since.
    before: HashMap<CommentId, Comment>,
    /// Each voter, with a comment that they had seen before these counts.
    seen: HashSet<(UserId, CommentId)>,
}

/// In the order of the counts, which decides each exposure's worth.
pub(super) async fn events(
    deps: &Dependencies,
    rows: &[QueuedCounts],
) -> Result<Vec<(TopicId, Kind)>> {
    let (liked, mut events) = (load(deps, rows).await?, Vec::new());
    for rows in rows.chunk_by(|a, b| a.topic == b.topic) {
        let (id, turn) = (&rows[0].topic, rows[0].received.0.cast_unsigned());
        let (liked, mut shown) = (liked.get(id), HashSet::new());
        let mut unexplained = BTreeMap::<_, (&Comment, u32)>::new();
        for count in rows.iter().flat_map(|row| &row.counts) {
            match (count, liked) {
                (Count::Exposure(reader, comments), _) => {
                    if let Some((reader, liked)) = reader.as_ref().zip(liked)
                        && reader.counts_in(&liked.topic)
                    {
                        shown.extend(comments.iter().map(|comment| (&reader.id, comment)));
                    }
                    let (reader, comments) = (reader.clone(), comments.clone());
                    events.push((id.clone(), Kind::Impressions { reader, comments }));
                }
                (Count::Likes(LiveLikes { comment, voter, likes }, strategy), Some(liked)) => {
                    let has_seen = |voter: &UserId| {
                        shown.contains(&(voter, comment))
                            || liked.seen.contains(&(voter.clone(), comment.clone()))
                    };
                    if voter.as_ref().is_some_and(has_seen) {
                        events.push((id.clone(), Kind::ExposedLike));
                    } else if let Some(row) = liked.before.get(comment) {
                        let (_, sum) =
                            unexplained.entry((&row.parent, strategy)).or_insert((row, 0));
                        *sum = sum.saturating_add(*likes);
                    }
                }
                (Count::Likes(..), None) => {}
            }
        }
        let Some(liked) = liked else { continue };
        for ((_, strategy), (comment, likes)) in unexplained {
            let order = liked.order_around(deps, comment, strategy).await?;
            let shares = share_by_place(likes, order.len(), turn);
            let shares = shares.map(|(place, share)| (order[place].clone(), share));
            events.push((id.clone(), Kind::ShareLikes(shares.collect())));
        }
    }
    Ok(events)
}

async fn load(deps: &Dependencies, rows: &[QueuedCounts]) -> Result<HashMap<TopicId, Liked>> {
    let mut likes = Vec::new();
    for QueuedCounts { topic, counts, .. } in rows {
        likes.extend(counts.iter().filter_map(|count| match count {
            Count::Likes(live, _) => Some((topic, live)),
            Count::Exposure(..) => None,
        }));
    }
    let keys =
        BTreeSet::from_iter(likes.iter().map(|&(id, live)| (id.clone(), live.comment.clone())));
    let ids = BTreeSet::from_iter(keys.iter().map(|(id, _)| id.clone()));
    let mut all = HashMap::new();
    for topic in deps.store.topics(&Vec::from_iter(ids)).await? {
        let (before, seen) = Default::default();
        all.insert(topic.id.clone(), Liked { topic: Arc::new(topic), before, seen });
    }
    for (id, comment) in deps.store.comments_anywhere(&Vec::from_iter(keys)).await? {
        all.entry(id).and_modify(|liked| _ = liked.before.insert(comment.id.clone(), comment));
    }

    let is_exposed =
        |id: &TopicId| all.get(id).is_some_and(|one| one.topic.attention.exposures > 0);
    let exposed = likes.iter().filter(|(id, _)| is_exposed(id));
    let voters =
        BTreeSet::from_iter(exposed.filter_map(|(id, live)| Some((*id, live.voter.as_ref()?))));
    let seen = deps.store.seen(&Vec::from_iter(voters)).await?;
    for (id, LiveLikes { comment, voter, likes }) in likes {
        let Some(liked) = all.get_mut(id) else { continue };
        let Some(row) = liked.before.get_mut(comment) else { continue };
        row.rewind(*likes);
        if let Some(voter) = voter
            && seen.get(&(id.clone(), voter.clone())).is_some_and(|all| all.contains(row.ordinal.0))
        {
            liked.seen.insert((voter.clone(), comment.clone()));
        }
    }
    Ok(all)
}

impl Liked {
    /// The top of the list that the strategy showed the comment in. If the strategy is gone, the
    /// default stands in.
    async fn order_around(
        &self,
        deps: &Dependencies,
        comment: &Comment,
        strategy: &StrategyName,
    ) -> Result<Vec<CommentId>> {
        let (revision, topic) = (deps.policy.current(), &self.topic);
        let default = || revision.policy.default_for(&topic.channel.value);
        let strategy = revision.policy.strategy(strategy).unwrap_or_else(default);
        let (list, size) = self.list_of(deps, comment, strategy).await?;
        let earlier = self.before.values().filter(|row| list.holds(row)).cloned().collect();
        let order = deps.indexer.served_before(&list, strategy, topic, size, earlier).await?;
        Ok(order.into_iter().map(|member| member.id).collect())
    }

    async fn list_of(
        &self,
        Dependencies { store, .. }: &Dependencies,
        comment: &Comment,
        strategy: &Strategy,
    ) -> Result<(List, u32)> {
        let id = &self.topic.id;
        let parent = match &comment.parent {
            Some(_) if strategy.flat => store.ancestor_under(id, comment, None).await?,
            parent => parent.clone(),
        };
        Ok(match store.comments(id, parent.as_slice()).await?.pop() {
            Some(parent) => {
                let list = List::under(id.clone(), &parent, strategy.flat);
                (list.clone(), list.size_under(&parent))
            }
            None => (List::top_level(id.clone()), self.topic.listed),
        })
    }
}
