//! Views that are yet to be counted, and what the others have added up to.

use std::{collections::HashMap, time::Duration};

use upthread_domain::{EventId, Time, TopicId, board::Activity, event::View};

use super::Work;
use crate::{Result, Store, activity::ago, cell::Cell, database::Statement, record::upsert};

const TOTALS: &str = "views, visitors, dwell_millis, dwells, first_at";

pub struct Visit {
    pub received: Time,
    pub(super) id: EventId,
    pub at: Time,
    pub network: i64,
    pub view: View,
}

/// A topic, the name of a unit, and a period's label.
pub type ActivityKey = (TopicId, &'static str, String);

/// As [`ActivityKey`], with the first label and the last.
pub type ActivityRange<'a> = (&'a TopicId, &'static str, String, String);

impl Store {
    /// In the order in which they came.
    pub async fn uncounted_views(&self, limit: u32) -> Result<Vec<Visit>> {
        let sql =
            "SELECT received_at, event_id, at, network, topic_id, user_id, session, dwell_millis
                   FROM views WHERE counted = 0 ORDER BY received_at LIMIT $1";
        self.select(Statement::new(sql, [limit.value()]), |row| {
            Ok(Visit {
                received: row.get()?,
                id: row.get()?,
                at: row.get()?,
                network: row.get()?,
                view: View {
                    topic: row.get()?,
                    user: row.get()?,
                    session: row.get()?,
                    dwell: Duration::from_millis(row.get()?),
                },
            })
        })
        .await
    }

    /// Those that exist.
    pub async fn view_marks(&self, marks: &[i64]) -> Result<HashMap<i64, u32>> {
        let sql = self.database.lookup("mark, views", "view_marks", "mark = column1");
        let found = self
            .select(Statement::batch(sql, marks.iter().map(|mark| vec![mark.value()])), |row| {
                Ok((row.get()?, row.get()?))
            });
        Ok(found.await?.into_iter().collect())
    }

    /// Hands each period's activity to `take`, with the place of its range, since together they may be large.
    pub async fn activity(
        &self,
        ranges: &[ActivityRange<'_>],
        with_sketch: impl Fn(usize) -> bool,
        mut take: impl FnMut(usize, Activity) + Send,
    ) -> Result<()> {
        let sql = self.database.lookup(
            &format!("column1, {TOTALS}, CASE WHEN column6 = 1 THEN sketch ELSE '' END"),
            "activity",
            "topic_id = column2 AND unit = column3 AND period >= column4 AND period <= column5",
        );
        let rows = ranges.iter().enumerate().map(|(at, (topic, unit, first, last))| {
            vec![
                (at as i64).into(),
                topic.value(),
                (*unit).into(),
                first.as_str().into(),
                last.as_str().into(),
                i64::from(with_sketch(at)).into(),
            ]
        });
        self.select(Statement::batch(sql, rows), |row| {
            let at = row.int()? as usize;
            take(
                at,
                Activity {
                    views: row.get()?,
                    visitors: row.get()?,
                    dwell_millis: row.get()?,
                    dwells: row.get()?,
                    first: row.get()?,
                    sketch: row.bytes()?.to_vec(),
                },
            );
            Ok(())
        })
        .await
        .map(drop)
    }

    /// Deletes up to `limit` that were last seen longer ago than `kept`, and says how many.
    pub async fn forget_view_marks(&self, kept: Duration, limit: u32) -> Result<usize> {
        let statement = Statement::new(
            "DELETE FROM view_marks WHERE mark IN (SELECT mark FROM view_marks WHERE seen_at < $1 LIMIT $2) RETURNING views",
            [ago(kept), limit.value()],
        );
        Ok(self.database.writer().await?.all(statement, |_| Ok(())).await?.len())
    }
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 2] {
    let activity = work.activity.iter().map(|((topic, unit, period), one)| {
        vec![
            topic.value(),
            (*unit).into(),
            period.as_str().into(),
            one.views.value(),
            one.visitors.value(),
            one.dwell_millis.value(),
            one.dwells.value(),
            one.first.value(),
            one.sketch[..].into(),
        ]
    });
    [
        Statement::batch(
            "UPDATE views SET counted = 1 FROM {batch} WHERE received_at = column1 AND event_id = column2",
            work.counted.iter().map(|visit| vec![visit.received.value(), visit.id.value()]),
        ),
        Statement::batch(
            upsert("activity", "topic_id, unit, period", &format!("{TOTALS}, sketch")),
            activity,
        ),
    ]
}
