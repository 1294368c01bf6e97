//! What readers saw and visited: enrolments, interleaved picks and views, and their expiry.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use upthread_domain::{Event, Time, TopicId, UserId, event::View, experiment::Treatment};

use crate::{
    Result, Store, Transaction,
    cell::Cell,
    database::{Statement, Value},
    now,
    record::{insert, upsert},
};

const NANOS_PER_DAY: i64 = 86_400_000_000_000;
const PICK_KEY: &str = "user_id, phase_id, topic_id, comment_id";

/// A reader's exposure to a page of an experiment.
pub struct Sighting<'a> {
    pub at: Time,
    pub user: &'a UserId,
    pub topic: &'a TopicId,
    pub treatment: &'a Treatment,
}

impl Transaction {
    /// The earliest exposure gives a reader's arm, and a comment's side. One from no known phase is
    /// passed over.
    pub async fn enrol(&mut self, mut sightings: Vec<Sighting<'_>>) -> Result<()> {
        let served: BTreeSet<_> = sightings
            .iter()
            .map(|one| (&one.treatment.experiment, &one.treatment.revision))
            .collect();
        let sql = self.store.database.lookup(
            "column1, column2, phase_id",
            "phases",
            "experiment = column1 AND last_revision >= column2 AND first_revision <= column2",
        );
        let keys: Vec<_> =
            served.iter().map(|(key, revision)| vec![key.value(), revision.value()]).collect();
        let phases = self
            .connection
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
                    vec![
                        user.value(),
                        phase.value(),
                        topic.value(),
                        comment.value(),
                        side.value(),
                        at.value(),
                        now().0.into(),
                    ]
                });
            }
        }
        let if_earlier = |table, key, columns| {
            format!("{} WHERE excluded.at < {table}.at", upsert(table, key, columns))
        };
        let statements = [
            Statement::batch(
                if_earlier("enrolments", "phase_id, user_id", "arm, at"),
                enrolments.into_values(),
            ),
            Statement::batch(
                if_earlier("picks", PICK_KEY, "side, at, received_at"),
                picks.into_values(),
            ),
        ];
        for statement in statements {
            self.connection.execute(statement).await?;
        }
        Ok(())
    }

    pub async fn save_views(&mut self, views: &[(&Event, &View)]) -> Result<()> {
        let received = now();
        let rows = views.iter().map(|(event, view)| {
            let dwell = Value::Int(view.dwell.as_millis() as i64);
            vec![
                received.value(),
                event.id.value(),
                view.topic.value(),
                view.user.value(),
                view.session.value(),
                event.time.at().0.into(),
                event.origin.network.value(),
                dwell,
            ]
        });
        let sql = insert(
            "views",
            "received_at, event_id",
            "topic_id, user_id, session, at, network, dwell_millis",
        );
        self.connection.execute(Statement::batch(sql, rows)).await.map(drop)
    }
}

impl Store {
    /// Deletes up to `limit` views that came longer ago than `kept`, and says how many. What they
    /// added to experiments stays.
    pub async fn forget_views(&self, kept: Duration, limit: u32) -> Result<usize> {
        let mut transaction = self.database.transaction().await?;
        let expired = Statement::new(
            "DELETE FROM views WHERE received_at < $1 AND (received_at, event_id) IN
               (SELECT received_at, event_id FROM views WHERE received_at < $1 ORDER BY received_at, event_id LIMIT $2)
             RETURNING user_id, at, dwell_millis",
            [ago(kept), limit.value()],
        );
        let mut views: Vec<(Option<UserId>, Time, u64)> =
            transaction.all(expired, |row| Ok((row.get()?, row.get()?, row.get()?))).await?;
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
        let rows: Vec<_> = views
            .iter()
            .map(|(user, at, dwell)| vec![user.value(), at.value(), dwell.value()])
            .collect();
        transaction.execute(Statement::batch(roll_up, rows)).await?;
        transaction.commit().await.map(|()| views.len())
    }

    /// Goes through up to `limit` picks that came longer ago than `kept`, and says how many. One
    /// that its reader liked is part of a report, and stays for good.
    pub async fn forget_picks(&self, kept: Duration, limit: u32) -> Result<usize> {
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

pub(crate) fn ago(duration: Duration) -> Value<'static> {
    Value::Int((now() - duration).0)
}
