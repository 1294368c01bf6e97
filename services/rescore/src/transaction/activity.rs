//! The events that change no score: views, awards, and what an exposure means to an experiment.

use upthread_api::Result;
use upthread_domain::{
    Event, Standing,
    event::{About, Kind, Outcome, UserKind},
};
use upthread_experiment::{ExperimentStore, Sighting};
use upthread_store::Transaction;

pub(super) async fn write(
    experiments: &ExperimentStore,
    transaction: &mut Transaction,
    events: &[(usize, &Event)],
    outcomes: &mut [Outcome],
) -> Result<()> {
    let (mut sightings, mut views, mut grants) = (Vec::new(), Vec::new(), Vec::new());
    for &(place, event) in events {
        let at = event.time.at();
        match &event.about {
            About::Topic(
                topic,
                Kind::Exposure { user: Some(user), treatment: Some(treatment), .. },
            ) => {
                sightings.push(Sighting { at, user, topic, treatment });
            }
            About::View(view) => views.push((event, view)),
            About::User(_, UserKind::Award(key, grant)) => {
                grants.push((key, grant, event.time, place))
            }
            About::User(_, UserKind::Describe { .. } | UserKind::Relate { .. })
            | About::Topic(
                _,
                Kind::Comment(_)
                | Kind::Vote { .. }
                | Kind::Tally { .. }
                | Kind::Status { .. }
                | Kind::Pin { .. }
                | Kind::Report { .. }
                | Kind::DismissReports { .. }
                | Kind::Signals { .. }
                | Kind::Purge { .. }
                | Kind::Restore(_)
                | Kind::Topic(_)
                | Kind::Exposure { .. }
                | Kind::Rescore { .. }
                | Kind::Reapply { .. }
                | Kind::Duplicate { .. }
                | Kind::Similar { .. }
                | Kind::Reread { .. }
                | Kind::Predicted { .. }
                | Kind::ShareLikes { .. },
            ) => {}
        }
    }
    if sightings.is_empty() && views.is_empty() && grants.is_empty() {
        return Ok(());
    }

    let users = sightings.iter().map(|sighting| sighting.user);
    let users = users.chain(views.iter().filter_map(|(.., view)| view.user.as_ref()));
    let users = users.chain(grants.iter().map(|(key, ..)| &key.user)).collect();
    let standings = transaction.standings(&users).await?;
    let remains = |user| standings.of(user) != Standing::Erased;
    sightings.retain(|sighting| remains(sighting.user));
    views.retain(|(.., view)| view.user.as_ref().is_none_or(remains));
    grants.retain(|(key, ..)| remains(&key.user));

    let topics = sightings.iter().map(|sighting| sighting.topic);
    let topics = topics.chain(views.iter().map(|(_, view)| &view.topic));
    let topics = topics.chain(grants.iter().filter_map(|(key, ..)| key.topic.as_ref())).collect();
    let purged = transaction.purged_among(&topics).await?;
    sightings.retain(|sighting| !purged.contains(sighting.topic));
    views.retain(|(_, view)| !purged.contains(&view.topic));
    grants.retain(|(key, ..)| key.topic.as_ref().is_none_or(|topic| !purged.contains(topic)));

    let mut awards = transaction.awards(&grants.iter().map(|(key, ..)| *key).collect()).await?;
    for (key, grant, time, place) in grants {
        let award = awards.entry(key.clone()).or_default();
        outcomes[place] = Outcome::applied_if(award.absorb(grant, time));
    }
    transaction.save_awards(&awards).await?;
    transaction.save_views(&views).await?;
    Ok(experiments.enrol(transaction.connection(), sightings).await?)
}
