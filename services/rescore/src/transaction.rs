//! One transaction: lock the topics, drop repeats, fold in memory, save in bulk.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use upthread_domain::{
    Event, TopicId,
    event::Rejection,
    fold::{Changes, Loaded, fold},
};
use upthread_scoring::{Commit, Result};
use upthread_store::{Store, Transaction};

/// Folding more events than this would keep other tasks waiting.
const FOLDED_IN_PLACE: usize = 500;

pub(crate) type Outcome = Result<(), Rejection>;

/// A topic's events, and the place of each among all the events.
#[derive(Default)]
struct Share<'a> {
    events: Vec<&'a Event>,
    places: Vec<usize>,
}

pub(crate) async fn write(
    store: &Store,
    events: &[Event],
    event_id_memory: Duration,
) -> Result<(Vec<Outcome>, Vec<Commit>)> {
    let mut transaction = store.begin().await?;
    let topics =
        transaction.lock_topics(&events.iter().map(|event| &event.topic).collect()).await?;
    let ids: BTreeSet<_> = events.iter().filter_map(|event| event.id.as_ref()).collect();
    let new_ids = transaction.claim_event_ids(&ids, event_id_memory).await?;

    let mut shares = BTreeMap::<_, Share>::new();
    let mut first_with_id = HashMap::new();
    for (place, event) in events.iter().enumerate() {
        let is_first =
            |id| new_ids.contains(id) && *first_with_id.entry(id).or_insert(place) == place;
        if event.id.as_ref().is_none_or(is_first) {
            let share = shares.entry(&event.topic).or_default();
            share.events.push(event);
            share.places.push(place);
        }
    }
    let (changes, rejections) = fold_all(&mut transaction, topics, shares).await?;

    let unused_ids = first_with_id.iter().filter(|(_, place)| rejections.contains_key(place));
    transaction.release_event_ids(&unused_ids.map(|(id, _)| *id).collect::<Vec<_>>()).await?;
    transaction.save(&changes).await?;
    transaction.commit().await?;

    // A repeat within the transaction fares as the event that it repeats.
    let outcomes = events.iter().enumerate().map(|(place, event)| {
        let original = event.id.as_ref().and_then(|id| first_with_id.get(id)).unwrap_or(&place);
        rejections.get(original).cloned().map_or(Ok(()), Err)
    });
    let commits = changes.into_iter().map(Commit::from);
    Ok((outcomes.collect(), commits.collect()))
}

/// Folds in rounds. Each round loads, for all topics at once, the rows that the last one lacked.
async fn fold_all<'a>(
    transaction: &mut Transaction,
    mut topics: BTreeMap<TopicId, Loaded>,
    mut shares: BTreeMap<&TopicId, Share<'a>>,
) -> Result<(Vec<Changes<'a>>, HashMap<usize, Rejection>)> {
    let (mut changes, mut rejections) = (Vec::new(), HashMap::new());
    loop {
        let count: usize = shares.values().map(|share| share.events.len()).sum();
        let mut wants = Vec::new();
        let mut round = || {
            for (id, loaded) in &topics {
                let Some(share) = shares.get(id) else { continue };
                match fold(loaded, &share.events) {
                    Err(lacking) => wants.push((id.clone(), *lacking)),
                    Ok(folded) => {
                        changes.extend(folded.changes);
                        let rejected = folded.rejections.into_iter();
                        rejections.extend(rejected.map(|(at, cause)| (share.places[at], cause)));
                        shares.remove(id);
                    }
                }
            }
        };
        if count > FOLDED_IN_PLACE {
            tokio::task::block_in_place(round)
        } else {
            round()
        }
        if wants.is_empty() {
            return Ok((changes, rejections));
        }
        transaction.load(wants, &mut topics).await?;
    }
}
