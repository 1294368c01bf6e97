//! Which readers are in which arm, and which side picked what they saw.
//!
//! A reader is whoever was bucketed: a visitor under their pseudonym, or else a user.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use upthread_db::{Cell, Connection, Result, Statement, now, upsert};
use upthread_domain::{CommentId, Ordinal, Time, TopicId, UserId, experiment::Treatment};

use crate::{Act, ExperimentStore, visitors::Visit};

pub(crate) const PICK_KEY: &str = "user_id, phase_id, topic_id, comment_id";

/// A phase's id, start and end.
type Span = (u32, Time, Time);

/// A reader's exposure to a page of a phase.
struct Sighting<'a> {
    at: Time,
    phase: u32,
    reader: &'a UserId,
    /// `None` for a hot list, which has no picks.
    topic: Option<&'a TopicId>,
    treatment: &'a Treatment,
}

impl<'a> Sighting<'a> {
    /// `None` if it names no reader, or is dated after the phase's end.
    fn new((act, visitor): &'a Visit<'a>, (phase, started, ended): Span) -> Option<Self> {
        let (Act { event, user, .. }, treatment) = (*act, act.treatment?);
        let arrived = event.time.at();
        let at = (arrived - act.delay()).max(started.min(arrived));
        let reader = visitor.as_ref().filter(|_| treatment.by_visitor).or(*user)?;
        let is_in_time = at < ended.or_earlier(Time::END);
        is_in_time.then_some(Self { at, phase, reader, topic: act.topic, treatment })
    }
}

impl ExperimentStore {
    /// The earliest exposure gives a reader's arm, and a comment's side. One from no known phase is
    /// passed over.
    pub(crate) async fn enrol(
        &self,
        transaction: &mut Connection,
        visits: &[Visit<'_>],
    ) -> Result<()> {
        let phases = self.phases_served(transaction, visits).await?;
        let mut sightings = Vec::new();
        for visit in visits {
            let served = visit.0.treatment.map(|one| (one.experiment.clone(), one.revision));
            let phase = served.and_then(|served| phases.get(&served));
            sightings.extend(phase.and_then(|phase| Sighting::new(visit, *phase)));
        }
        let offered = self.comments_offered(transaction, &sightings).await?;

        sightings.sort_by_key(|sighting| sighting.at);
        // In key order, so that two transactions never wait for each other.
        let (mut enrolments, mut picks) = (BTreeMap::new(), BTreeMap::new());
        for Sighting { at, phase, reader, topic, treatment } in &sightings {
            enrolments.entry((phase, reader)).or_insert_with(|| {
                vec![phase.value(), reader.value(), treatment.arm.value(), at.value()]
            });
            let Some(topic) = topic else { continue };
            let exposed = treatment.picks.iter().map(|(comment, side)| (comment, side));
            let offered = treatment.offered.iter().filter_map(|(ordinal, side)| {
                Some((offered.get(&((*topic).clone(), *ordinal))?, side))
            });
            for (comment, side) in exposed.chain(offered) {
                picks.entry((reader, phase, topic, comment)).or_insert_with(|| {
                    let key = [reader.value(), phase.value(), topic.value(), comment.value()];
                    key.into_iter().chain([side.value(), at.value(), now().0.into()]).collect()
                });
            }
        }
        let enrol = keep_earliest("enrolments", "phase_id, user_id", "arm, at");
        transaction.execute(Statement::batch(enrol, enrolments.into_values())).await?;
        let pick = keep_earliest("picks", PICK_KEY, "side, at, received_at");
        transaction.execute(Statement::batch(pick, picks.into_values())).await.map(drop)
    }

    /// By experiment and revision.
    async fn phases_served(
        &self,
        transaction: &mut Connection,
        visits: &[Visit<'_>],
    ) -> Result<HashMap<(String, u32), Span>> {
        let treatments = visits.iter().filter_map(|(act, _)| act.treatment);
        let served: BTreeSet<_> = treatments.map(|one| (&one.experiment, &one.revision)).collect();
        let sql = self.database.lookup(
            "column1, column2, phase_id, started_at, ended_at",
            "phases",
            "experiment = column1 AND last_revision >= column2 AND first_revision <= column2",
        );
        let keys: Vec<_> =
            served.iter().map(|(key, revision)| vec![key.value(), revision.value()]).collect();
        let phases = transaction.all(Statement::batch(sql, keys), |row| {
            Ok(((row.get()?, row.get()?), (row.get()?, row.get()?, row.get()?)))
        });
        Ok(phases.await?.into_iter().collect())
    }

    async fn comments_offered(
        &self,
        transaction: &mut Connection,
        sightings: &[Sighting<'_>],
    ) -> Result<HashMap<(TopicId, Ordinal), CommentId>> {
        let mut wanted = BTreeSet::new();
        for Sighting { topic, treatment, .. } in sightings {
            let Some(topic) = topic else { continue };
            wanted.extend(treatment.offered.iter().map(|(ordinal, _)| (*topic, ordinal)));
        }
        let sql = self.database.lookup(
            "topic_id, ordinal, comment_id",
            "comments",
            "comment_id <> '' AND topic_id = column1 AND ordinal = column2",
        );
        let keys: Vec<_> =
            wanted.iter().map(|(topic, ordinal)| vec![topic.value(), ordinal.value()]).collect();
        let found = transaction
            .all(Statement::batch(sql, keys), |row| Ok(((row.get()?, row.get()?), row.get()?)));
        Ok(found.await?.into_iter().collect())
    }
}

/// An upsert that replaces a row only by one with an earlier `at`.
pub(crate) fn keep_earliest(table: &str, key: &str, columns: &str) -> String {
    format!("{} WHERE excluded.at < {table}.at", upsert(table, key, columns))
}
