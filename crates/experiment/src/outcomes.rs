//! What a phase's readers did from their first exposure on. It is read from the facts when a report
//! is asked for, so neither the order of arrival nor an undone like can make it wrong.

use std::time::Duration;

use upthread_db::{Cell, Result, Row, Statement};
use upthread_domain::{
    Time, UserId,
    experiment::{
        Phase,
        metric::{COMMENTS, CREDITS, DWELL, LIKES},
    },
};
use upthread_store::FIRST_LIKED;

use crate::ExperimentStore;

/// Divides a phase's time evenly, from its start.
#[derive(Clone, Copy)]
pub struct Slots {
    pub each: Duration,
}

pub struct Enrolled {
    pub user: UserId,
    pub arm: u32,
    pub first_exposure: Time,
    pub gains: Vec<Gain>,
}

/// What one reader added to one metric in one slot.
pub struct Gain {
    pub metric: String,
    /// Outside the phase's own if the site's clock says so.
    pub slot: i64,
    pub amount: f64,
}

/// Where a metric comes from. In the SQL, the rows are `fact`.
struct MetricQuery {
    table: String,
    user: &'static str,
    time: &'static str,
    metric: String,
    amount: &'static str,
    condition: &'static str,
    per_unit: f64,
}

impl ExperimentStore {
    /// In the order of their ids, going on after one. Banned readers are left out.
    pub async fn enrolled(
        &self,
        phase: &Phase,
        slots: Slots,
        after: &Option<UserId>,
        limit: u32,
    ) -> Result<Vec<Enrolled>> {
        let statement = Statement::new(
            "SELECT user_id, arm, at FROM enrolments WHERE phase_id = $1 AND user_id > $2
               AND coalesce((SELECT standing FROM users WHERE users.user_id = enrolments.user_id), 1) = 1
             ORDER BY user_id LIMIT $3",
            [phase.id.value(), after.value(), limit.value()],
        );
        let read = |row: &mut Row<'_>| {
            let (user, arm, first_exposure) = (row.get()?, row.get()?, row.get()?);
            Ok(Enrolled { user, arm, first_exposure, gains: Vec::new() })
        };
        let mut readers = self.database.select(statement, read).await?;
        let Some(last) = readers.last().map(|reader| reader.user.clone()) else {
            return Ok(readers);
        };
        let end = if phase.ended.has_happened() { phase.ended } else { Time::END };

        for MetricQuery { table, user, time, metric, amount, condition, per_unit } in
            metric_queries(phase)
        {
            let sql = format!(
                "SELECT enrolments.user_id, {metric}, (fact.{time} - $4) / $5, CAST({amount} AS BIGINT)
                 FROM enrolments CROSS JOIN {table} AS fact
                 WHERE enrolments.phase_id = $1 AND enrolments.user_id > $2 AND enrolments.user_id <= $3
                   AND fact.{user} = enrolments.user_id AND fact.{user} > $2 AND fact.{user} <= $3
                   AND fact.{time} >= enrolments.at AND fact.{time} < $6 AND {condition}
                 GROUP BY 1, 2, 3"
            );
            let values = [
                phase.id.value(),
                after.value(),
                last.value(),
                phase.started.value(),
                (Time(0) + slots.each).0.into(),
                end.value(),
            ];
            let add = |row: &mut Row<'_>| {
                let (user, metric): (UserId, _) = (row.get()?, row.get()?);
                let gain = Gain { metric, slot: row.int()?, amount: row.int()? as f64 / per_unit };
                if let Ok(at) = readers.binary_search_by(|reader| reader.user.cmp(&user)) {
                    readers[at].gains.push(gain);
                }
                Ok(())
            };
            self.database.select(Statement::new(sql, values), add).await?;
        }
        Ok(readers)
    }
}

fn metric_queries(phase: &Phase) -> Vec<MetricQuery> {
    let count = |table: &str, metric: &str, condition| MetricQuery {
        table: table.to_owned(),
        user: "user_id",
        time: "at",
        metric: format!("CAST('{metric}' AS TEXT)"),
        amount: "count(*)",
        condition,
        per_unit: 1.0,
    };
    let liked = "fact.value = 1 AND fact.void = 0";
    if phase.design.interleaved {
        let credited = &format!(
            "(SELECT user_id, {FIRST_LIKED} AS at, value, void, side
              FROM picks JOIN votes USING (user_id, topic_id, comment_id)
              WHERE phase_id = $1 AND side IN (0, 1) AND {FIRST_LIKED} >= picks.at)"
        );
        let metric = format!("CASE side WHEN 0 THEN '{}' ELSE '{}' END", CREDITS[0], CREDITS[1]);
        return vec![MetricQuery { metric, ..count(credited, "", liked) }];
    }
    let dwell = |table, condition| MetricQuery {
        amount: "sum(dwell_millis)",
        per_unit: 1000.0,
        ..count(table, DWELL, condition)
    };
    let votes = format!("(SELECT user_id, {FIRST_LIKED} AS at, value, void FROM votes)");
    vec![
        count(&votes, LIKES, liked),
        MetricQuery {
            user: "author_id",
            time: "created_at",
            ..count("comments", COMMENTS, "author_id <> '' AND visible = 1")
        },
        dwell("views", "fact.user_id <> ''"),
        dwell("past_dwell", "fact.phase_id = $1"),
        MetricQuery {
            metric: "action".into(),
            time: "earned_at",
            ..count("awards", "", "revoked = 0")
        },
    ]
}
