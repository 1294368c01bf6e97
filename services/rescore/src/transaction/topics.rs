use std::collections::BTreeMap;

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    EventTime, TopicId, Voters,
    event::{Kind, Outcome},
    fold::{Changes, Loaded, fold},
};
use upthread_indexer::Commit;
use upthread_store::Transaction;

/// Folding more events or rows than this would keep other tasks waiting.
const FOLDED_IN_PLACE: usize = 500;

/// A topic's events, and the place of each among all the events.
#[derive(Default)]
struct Share<'a> {
    events: Vec<(EventTime, &'a Kind)>,
    places: Vec<usize>,
}

/// Folds in rounds. Each round loads, for all topics at once, the rows that the last one lacked.
pub(super) async fn write<'a>(
    transaction: &mut Transaction,
    mut topics: BTreeMap<TopicId, Loaded>,
    voters: &Voters,
    events: Vec<(usize, (EventTime, &TopicId, &'a Kind))>,
    outcomes: &mut [Outcome],
) -> Result<Vec<Changes<'a>>> {
    let actors = events.iter().filter_map(|(_, (.., kind))| kind.actor()).collect();
    let standings = transaction.standings(&actors).await?;
    let mut shares = BTreeMap::<_, Share>::new();
    for (place, (at, topic, kind)) in events {
        let share = shares.entry(topic).or_default();
        share.events.push((at, kind));
        share.places.push(place);
    }

    let mut changes = Vec::new();
    loop {
        let events: usize = shares.values().map(|share| share.events.len()).sum();
        let count = events.max(topics.values().map(|loaded| loaded.sought.comments.len()).sum());
        let mut wants = Vec::new();
        let mut round = || {
            for (id, loaded) in &topics {
                let Some(share) = shares.get(id) else { continue };
                match fold(loaded, &standings, voters, &share.events) {
                    Err(lacking) => wants.push((id.clone(), *lacking)),
                    Ok(folded) => {
                        changes.extend(folded.changes);
                        for (place, outcome) in share.places.iter().zip(folded.outcomes) {
                            outcomes[*place] = outcome;
                        }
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
            transaction.save(&changes, &topics).await?;
            return Ok(changes);
        }
        transaction.load(wants, &mut topics).await?;
    }
}

/// Folds the events that follow from what this transaction has saved, in topics that it holds.
pub(super) async fn write_derived(
    transaction: &mut Transaction,
    derived: &[(TopicId, Kind)],
) -> Result<Vec<Commit>> {
    let saved = transaction.lock_topics(&derived.iter().map(|(topic, _)| topic).collect()).await?;
    let (time, mut outcomes) = (EventTime::new(None, now()), vec![Outcome::Applied; derived.len()]);
    let events = derived.iter().map(|(topic, kind)| (time, topic, kind)).enumerate().collect();
    let changes = write(transaction, saved, &Voters::default(), events, &mut outcomes).await?;
    Ok(changes.into_iter().map(Commit::from).collect())
}
