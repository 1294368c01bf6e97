//! The events that lock no topic: exposures, views and awards, and what any event means to an experiment.

use upthread_api::Result;
use upthread_domain::{
    Event, Standing,
    event::{About, Exposure, Outcome, UserKind},
};
use upthread_experiment::{Act, ExperimentStore};
use upthread_store::Transaction;

/// Returns the exposures that are to count, each after its place and its event.
pub(super) async fn write<'a>(
    experiments: &ExperimentStore,
    transaction: &mut Transaction,
    events: &[(usize, &'a Event)],
    outcomes: &mut [Outcome],
) -> Result<Vec<(usize, &'a Event, &'a Exposure)>> {
    let (mut exposures, mut views, mut grants) = (Vec::new(), Vec::new(), Vec::new());
    for &(place, event) in events {
        match &event.about {
            About::Exposure(exposure) => exposures.push((place, event, exposure)),
            About::View(view) => views.push((event, view)),
            About::User(_, UserKind::Award(key, grant)) => {
                grants.push((key, grant, event.time, place))
            }
            About::User(_, UserKind::Describe { .. } | UserKind::Relate { .. })
            | About::Topic(..)
            | About::HotList { .. } => {}
        }
    }
    let mut acts: Vec<_> = events.iter().filter_map(|(_, event)| Act::of(event)).collect();
    let users = acts.iter().filter_map(|act| act.user);
    let users = users.chain(exposures.iter().filter_map(|(.., one)| one.user.as_ref()));
    let users = users.chain(views.iter().filter_map(|(.., view)| view.user.as_ref()));
    let users = users.chain(grants.iter().map(|(key, ..)| &key.user)).collect();
    let standings = transaction.standings(&users).await?;
    let remains = |user| standings.of(user) != Standing::Erased;
    acts.retain(|act| act.user.is_none_or(remains));
    views.retain(|(.., view)| view.user.as_ref().is_none_or(remains));
    grants.retain(|(key, ..)| remains(&key.user));

    let topics = acts.iter().filter_map(|act| act.topic);
    let topics = topics.chain(exposures.iter().map(|(.., one)| &one.topic));
    let topics = topics.chain(views.iter().map(|(_, view)| &view.topic));
    let topics = topics.chain(grants.iter().filter_map(|(key, ..)| key.topic.as_ref())).collect();
    let purged = transaction.purged_among(&topics).await?;
    acts.retain(|act| act.topic.is_none_or(|topic| !purged.contains(topic)));
    views.retain(|(_, view)| !purged.contains(&view.topic));
    grants.retain(|(key, ..)| key.topic.as_ref().is_none_or(|topic| !purged.contains(topic)));
    exposures.retain(|(place, _, Exposure { topic, user, comments, .. })| {
        let standing = user.as_ref().map(|user| standings.of(user)).unwrap_or_default();
        let is_dropped = standing == Standing::Erased || purged.contains(topic);
        outcomes[*place] = Outcome::applied_if(!is_dropped);
        !is_dropped && standing == Standing::Active && !comments.is_empty()
    });

    let mut awards = transaction.awards(&grants.iter().map(|(key, ..)| *key).collect()).await?;
    for (key, grant, time, place) in grants {
        let award = awards.entry(key.clone()).or_default();
        outcomes[place] = Outcome::applied_if(award.absorb(grant, time));
    }
    transaction.save_awards(&awards).await?;
    transaction.save_views(&views).await?;
    experiments.record(transaction.connection(), &acts).await?;
    Ok(exposures)
}
