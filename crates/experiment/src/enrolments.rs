//! Which readers are in which arm, which side picked what they saw, and what outlasts their views.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use upthread_db::{Cell, Connection, Result, Statement, ago, now, upsert};
use upthread_domain::{Time, TopicId, UserId, experiment::Treatment};

use crate::ExperimentStore;

const NANOS_PER_DAY: i64 = 86_400_000_000_000;
const PICK_KEY: &str = "user_id, phase_id, topic_id, comment_id";

/// A reader's exposure to a page of an experiment.
pub struct Sighting<'a> {
    pub at: Time,
    pub user: &'a UserId,
    pub topic: &'a TopicId,
    pub treatment: &'a Treatment,
}

impl ExperimentStore {
    /// The earliest exposure gives a reader's arm, and a comment's side. One from no known phase is
    /// passed over.
    pub async fn enrol(
        &self,
        transaction: &mut Connection,
        mut sightings: Vec<Sighting<'_>>,
    ) -> Result<()> {
        let treatments = sightings.iter().map(|one| one.treatment);
        let served: BTreeSet<_> = treatments.map(|one| (&one.experiment, &one.revision)).collect();
        let sql = self.database.lookup(
            "column1, column2, phase_id",
            "phases",
            "experiment = column1 AND last_revision >= column2 AND first_revision <= column2",
        );
        let keys: Vec<_> =
            served.iter().map(|(key, revision)| vec![key.value(), revision.value()]).collect();
        let phases = transaction
            .all(Statement::batch(sql, keys), |row| Ok(((row.get()?, row.get()?), row.get()?)));
        let phases: HashMap<(String, u32), u32> = phases.await?.into_iter().collect();

        sightings.sort_by_key(|sighting| sighting.at);
        // In key order, so that two transactions never wait for each other.
        let (mut enrolments, mut picks) = (BTreeMap::new(), BTreeMap::new());
        for Sighting { at, user, topic, treatment } in &sightings {
            let Some(phase) = phases.get(&(treatment.experiment.clone(), treatment.revision))
            else {
                continue;
            };
            enrolments.entry((phase, user)).or_insert_with(|| {
                vec![phase.value(), user.value(), treatment.arm.value(), at.value()]
            });
            for (comment, side) in &treatment.picks {
                picks.entry((user, phase, topic, comment)).or_insert_with(|| {
                    let key = [user.value(), phase.value(), topic.value(), comment.value()];
                    key.into_iter().chain([side.value(), at.value(), now().0.into()]).collect()
                });
            }
        }
        let if_earlier = |table, key, columns| {
            format!("{} WHERE excluded.at < {table}.at", upsert(table, key, columns))
        };
        let enrol = if_earlier("enrolments", "phase_id, user_id", "arm, at");
        transaction.execute(Statement::batch(enrol, enrolments.into_values())).await?;
        let pick = if_earlier("picks", PICK_KEY, "side, at, received_at");
        transaction.execute(Statement::batch(pick, picks.into_values())).await.map(drop)
    }

    /// Deletes up to `limit` views that came longer ago than `kept`, and says how many. What they
    /// added to experiments stays.
    pub async fn purge_old_views(&self, kept: Duration, limit: u32) -> Result<usize> {
        let mut transaction = self.store.begin().await?;
        let mut views = transaction.purge_views(kept, limit).await?;
        views.sort();
        let roll_up = format!(
            "INSERT INTO past_dwell (user_id, phase_id, day, at, dwell_millis)
             SELECT user_id, phases.phase_id, column2 / {NANOS_PER_DAY}, min(column2), sum(column3)
             FROM {{batch}} CROSS JOIN enrolments CROSS JOIN phases
             WHERE user_id = column1 AND column2 >= at AND phases.phase_id = enrolments.phase_id
               AND (ended_at = -1 OR column2 < ended_at)
             GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
             ON CONFLICT (user_id, phase_id, day) DO UPDATE SET dwell_millis = past_dwell.dwell_millis + excluded.dwell_millis"
        );
        let rows =
            views.iter().map(|(user, at, dwell)| vec![user.value(), at.value(), dwell.value()]);
        transaction.connection().execute(Statement::batch(roll_up, rows)).await?;
        transaction.commit().await.map(|()| views.len())
    }

    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        for (table, key) in [
            ("enrolments", "phase_id, user_id"),
            ("picks", PICK_KEY),
            ("past_dwell", "user_id, phase_id, day"),
        ] {
            self.database.purge_rows(table, key, "user_id", user.as_str()).await?;
        }
        Ok(())
    }

    pub async fn purge_topic(&self, topic: &TopicId) -> Result<()> {
        self.database.purge_rows("picks", PICK_KEY, "topic_id", topic.as_str()).await
    }

    /// Goes through up to `limit` picks that came longer ago than `kept`, and says how many. One
    /// that its reader liked is part of a report, and stays for good.
    pub async fn purge_old_picks(&self, kept: Duration, limit: u32) -> Result<usize> {
        let oldest = format!(
            "({PICK_KEY}) IN (SELECT {PICK_KEY} FROM picks WHERE received_at < $1 ORDER BY received_at LIMIT $2)"
        );
        let liked = "EXISTS (SELECT 1 FROM votes WHERE value = 1 AND votes.user_id = picks.user_id
            AND votes.topic_id = picks.topic_id AND votes.comment_id = picks.comment_id LIMIT 1 OFFSET 0)";
        let mut count = 0;
        for sql in [
            format!("DELETE FROM picks WHERE {oldest} AND NOT {liked} RETURNING side"),
            format!(
                "UPDATE picks SET received_at = {} WHERE {oldest} AND {liked} RETURNING side",
                Time::END.0
            ),
        ] {
            let statement = Statement::new(sql, [ago(kept), limit.value()]);
            count += self.database.writer().await?.all(statement, |_| Ok(())).await?.len();
        }
        Ok(count)
    }
}
