//! Queues the exposures and live likes, which `crate::counts` later adds to their topics' rows.

use std::collections::{BTreeMap, HashMap};

use upthread_api::Result;
use upthread_domain::{
    Count, Event, Reader, Voters,
    event::{About, Exposure, Kind},
    experiment::bucket_id,
    fold::Changes,
};
use upthread_policy::Policy;
use upthread_store::Transaction;

/// `exposures` are those of the events that are to count. Each has its place among all the events.
/// Returns whether there was anything to queue.
pub(super) async fn queue(
    transaction: &mut Transaction,
    policy: &Policy,
    voters: &Voters,
    exposures: &[(usize, &Event, &Exposure)],
    (events, changes): (&[(usize, &Event)], &[Changes<'_>]),
) -> Result<bool> {
    let mut counts = Vec::new();
    for &(place, event, Exposure { topic, user, comments, .. }) in exposures {
        let reader = user.as_ref().and_then(|id| Reader::new(id, voters.get(id, event.time)));
        counts.push((place, topic, Count::Exposure(reader, comments.clone())));
    }

    let mut votes = HashMap::new();
    for (place, event) in events {
        if let About::Topic(topic, Kind::Vote { comment: Some(comment), user, .. }) = &event.about {
            votes.insert((topic, comment, user), (*place, event.visitor.as_ref()));
        }
    }
    for Changes { topic, live_likes, .. } in changes {
        for live in live_likes {
            let voter = live.voter.as_ref();
            let vote = voter.and_then(|voter| votes.get(&(&topic.id, &live.comment, voter)));
            let (place, visitor) = vote.copied().unwrap_or((usize::MAX, None));
            let (strategy, _) = policy.assign(&topic.channel.value, bucket_id(visitor, voter));
            counts.push((place, &topic.id, Count::Likes(live.clone(), strategy.name.clone())));
        }
    }

    counts.sort_by_key(|(place, ..)| *place);
    let mut by_topic = BTreeMap::<_, Vec<_>>::new();
    counts.into_iter().for_each(|(_, topic, count)| by_topic.entry(topic).or_default().push(count));
    transaction.queue_counts(&by_topic).await?;
    Ok(!by_topic.is_empty())
}
