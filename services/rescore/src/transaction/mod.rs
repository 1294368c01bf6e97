//! One transaction: lock, drop repeats, fold in memory, save in bulk, and queue what reaches further.

mod activity;
mod counts;
mod duplicates;
mod purges;
mod similarity;
mod topics;
mod users;
mod voters;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use upthread_api::Result;
use upthread_boards::{Change, record_changes};
use upthread_domain::{
    Event, FactKey, Sighting,
    event::{About, Outcome},
    fold::Changes,
};
use upthread_indexer::Commit;
use upthread_jobs::{Lane, Task};
use upthread_policy::{Inputs, Policy};
use upthread_proto::MAX_PUBLISH_EVENTS;
use upthread_store::Transaction;

use crate::Dependencies;

/// A row takes some kilobytes while it is in a transaction. So a call with more is written in parts,
/// and a transaction that has this many takes in no further call.
pub(crate) const MAX_TRANSACTION_ROWS: usize = MAX_PUBLISH_EVENTS;

pub(crate) struct Written {
    /// One for each event.
    pub outcomes: Vec<Outcome>,
    pub commits: Vec<Commit>,
    /// The lanes that have new jobs.
    pub lanes: BTreeSet<Lane>,
    pub has_counts: bool,
}

/// Writes the events, and commits.
pub(crate) async fn write(
    deps: &Dependencies,
    mut transaction: Transaction,
    policy: &Policy,
    events: &[Event],
    event_id_memory: Duration,
) -> Result<Written> {
    let named = events.iter().filter_map(|event| match &event.about {
        About::Topic(topic, _) => Some(topic),
        About::User(..) | About::Exposure(_) | About::View(_) | About::HotList { .. } => None,
    });
    let named = named.collect();
    let locked = transaction.lock_topics(&named).await?;
    let ids: BTreeSet<_> = events.iter().filter_map(|event| event.id.as_ref()).collect();
    let new_ids = transaction.claim_event_ids(&ids, event_id_memory).await?;

    let (mut of_topics, mut of_users, mut first_with_id) = (Vec::new(), Vec::new(), HashMap::new());
    let mut new = Vec::new();
    for (place, event) in events.iter().enumerate() {
        let is_first =
            |id| new_ids.contains(id) && *first_with_id.entry(id).or_insert(place) == place;
        match &event.about {
            _ if !event.id.as_ref().is_none_or(is_first) => continue,
            About::Topic(topic, kind) => of_topics.push((place, (event.time, topic, kind))),
            About::User(user, kind) => of_users.push((place, (event.time, user, kind))),
            About::Exposure(_) | About::View(_) | About::HotList { .. } => {}
        }
        new.push((place, event));
    }

    let (mut outcomes, mut tasks) = (vec![Outcome::Repeated; events.len()], BTreeSet::new());
    new.iter().for_each(|(place, _)| outcomes[*place] = Outcome::Applied);
    let mut board_changes = Vec::new();
    let users = users::write(&mut transaction, of_users, &mut outcomes, &mut board_changes).await?;
    let exposures =
        activity::write(&deps.experiments, &mut transaction, &new, &mut outcomes).await?;
    let voters =
        voters::load(&mut transaction, deps.store.database().hash_key(), policy, &new).await?;
    let changes =
        topics::write(&mut transaction, locked, &voters, of_topics, &mut outcomes).await?;
    let has_counts =
        counts::queue(&mut transaction, policy, &voters, &exposures, (&new, &changes)).await?;
    let is_rejected = |place: &usize| matches!(outcomes[*place], Outcome::Rejected(_));
    // Similarity goes first, because duplicates take locks that other topics wait for.
    let mut derived = similarity::settle(&mut transaction, &changes).await?;
    let flags =
        duplicates::settle(&mut transaction, &changes, &named, &mut tasks, &mut board_changes);
    derived.extend(flags.await?);
    let derived = topics::write_derived(&mut transaction, &derived).await?;
    new.retain(|(place, _)| !is_rejected(place));
    let lost = new.iter().filter(|(place, _)| outcomes[*place] == Outcome::Superseded);
    let (mut doubtful, has_boards) = (changed_facts(lost), policy.boards().is_some());
    let mut sighted = if has_boards { sightings(&new) } else { Vec::new() };
    // A comment's or a topic's key doesn't name its author, but its origin does.
    let author = |(key, sighting): &(FactKey, Sighting)| {
        let user = sighting.origin.as_ref()?.1.as_ref().filter(|_| key.users().next().is_none());
        user.cloned().map(FactKey::User)
    };
    doubtful.extend(sighted.iter().filter_map(author));
    let removed = transaction.removed_among(&doubtful).await?;
    sighted.retain(|one| author(one).is_none_or(|author| !removed.covers(&author)));
    let mut changed = changed_facts(new.iter());
    changed.retain(|key| !removed.covers(key));
    transaction.log_changes(&changed, &sighted).await?;
    if has_boards {
        board_changes.extend(new.iter().flat_map(|(_, event)| Change::of(event)));
        record_changes(transaction.connection(), &board_changes).await?;
    }
    tasks.extend(purges::follow_up(&mut transaction, policy, &new, &outcomes).await?);
    let hidden_or_restored = changes.iter().filter(|changes| changes.is_hidden_or_restored);
    tasks.extend(hidden_or_restored.map(|changes| Task::Originals(changes.topic.id.clone())));
    let predicted = changes.iter().filter(|changes| concerns_a_model(changes, policy));
    tasks.extend(predicted.map(|changes| Task::Predict(changes.topic.id.clone())));

    let unused_ids = first_with_id.iter().filter(|(_, place)| is_rejected(place));
    transaction.release_event_ids(&unused_ids.map(|(id, _)| *id).collect::<Vec<_>>()).await?;
    // Last, so that it sees a policy that came into force while this transaction ran.
    tasks.extend(users::tasks(&mut transaction, users).await?);
    deps.queue.request_in(transaction.connection(), &tasks).await?;
    transaction.commit().await?;

    // A repeat within the transaction is rejected with the event that it repeats.
    for (place, event) in events.iter().enumerate() {
        if let Some(original) = event.id.as_ref().and_then(|id| first_with_id.get(id))
            && let rejected @ Outcome::Rejected(_) = outcomes[*original].clone()
        {
            outcomes[place] = rejected;
        }
    }
    Ok(Written {
        outcomes,
        commits: changes.into_iter().map(Commit::from).chain(derived).collect(),
        lanes: tasks.iter().map(Task::lane).collect(),
        has_counts,
    })
}

/// Each once, in the order of arrival. An event that lost may still have set a part of its fact.
fn changed_facts<'a>(events: impl Iterator<Item = &'a (usize, &'a Event)>) -> Vec<FactKey> {
    let mut named = HashSet::new();
    let keys = events.flat_map(|(_, event)| FactKey::changed_by(event));
    keys.filter(|key| named.insert(key.clone())).collect()
}

fn sightings(events: &[(usize, &Event)]) -> Vec<(FactKey, Sighting)> {
    let of = |(_, event): &(usize, &Event)| {
        let sighting = Sighting::of(event)?;
        Some((FactKey::changed_by(event).pop()?, sighting))
    };
    events.iter().filter_map(of).collect()
}

/// A vote costs a model of text nothing. What a formula's value is now, only the job can tell.
fn concerns_a_model(changes: &Changes<'_>, policy: &Policy) -> bool {
    policy.stored_models().any(|model| match model.inputs {
        Inputs::Formulas(_) => true,
        Inputs::Text => changes.comments.iter().any(|comment| {
            let basis = comment.features.of(model.fingerprint).map(|feature| feature.basis);
            comment.is_visible() && basis != Some(comment.text.value.hash.0.cast_unsigned())
        }),
    })
}
