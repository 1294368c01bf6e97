//! Each topic's totals of views, by period.

use std::{collections::BTreeSet, time::Duration};

use upthread_db::{Cell, Result, Row, Statement, Value, ago, delete, update, upsert};
use upthread_domain::{TopicId, board::PeriodLabel};

use super::{
    Work, record_changes,
    views::{OF_HOUR, VIEW_COLUMNS, read_view},
};
use crate::{Activity, BoardStore, BoardTask, Change, DayKey, StoredView};

pub(super) const KEY: &str = "topic_id, unit, period";
const TOTALS: &str = "views, visitors, dwell_millis, dwells, first_at";

/// The unit and the label of the one period that is all time.
pub const ALL_TIME: &str = "all";

/// A topic, the name of a unit, and a period's label.
pub type ActivityKey = (TopicId, &'static str, PeriodLabel);

/// As [`ActivityKey`], with the first label and the last.
pub type ActivityRange<'a> = (&'a TopicId, &'static str, PeriodLabel, PeriodLabel);

impl BoardStore {
    /// Calls `take` with the index of a range, and the label and activity of each period in it.
    /// They are not collected, since together they may be large.
    pub async fn activity(
        &self,
        ranges: &[ActivityRange<'_>],
        with_sketch: impl Fn(usize) -> bool,
        mut take: impl FnMut(usize, PeriodLabel, Activity) + Send,
    ) -> Result<()> {
        let sketch = |column| format!("CASE WHEN column6 = 1 THEN {column} ELSE '' END");
        let sql = self.database.lookup(
            &format!("column1, period, {TOTALS}, {}, {}", sketch("sketch"), sketch("recent")),
            "activity",
            "topic_id = column2 AND unit = column3 AND period >= column4 AND period <= column5",
        );
        let rows = ranges.iter().enumerate().map(|(at, (topic, unit, first, last))| {
            let (at, with_sketch) = (Value::Int(at as i64), Value::Int(with_sketch(at).into()));
            vec![at, topic.value(), (*unit).into(), first.value(), last.value(), with_sketch]
        });
        let read = |row: &mut Row<'_>| {
            let (at, label) = (row.int()? as usize, row.get()?);
            let [views, visitors, dwell_millis, dwells] =
                [row.get()?, row.get()?, row.get()?, row.get()?];
            let (first, parts) = (row.get()?, [row.bytes()?, row.bytes()?]);
            let (sketch, appended) = (parts.concat(), Some(parts[1].len()));
            take(
                at,
                label,
                Activity { views, visitors, dwell_millis, dwells, first, sketch, appended },
            );
            Ok(())
        };
        self.database.select(Statement::batch(sql, rows), read).await.map(drop)
    }

    /// Calls `take` with each stored view that has added to one of a day's hours.
    pub async fn views_on(
        &self,
        key: &DayKey,
        mut take: impl FnMut(StoredView) + Send,
    ) -> Result<()> {
        let sql = format!("SELECT {VIEW_COLUMNS} FROM views WHERE {}", on_day("$"));
        let statement = Statement::new(sql, day_values(key));
        self.database.select(statement, |row| read_view(row).map(&mut take)).await.map(drop)
    }

    /// The days to which no stored view has added anything.
    pub async fn days_without_views(&self, days: &[&DayKey]) -> Result<Vec<DayKey>> {
        let any = super::actions::more_than(0, "views", &on_day("column"));
        let sql = format!("SELECT column1, column2 FROM {{batch}} WHERE NOT ({any})");
        let read = |row: &mut Row<'_>| Ok(DayKey { topic: row.get()?, day: row.get()? });
        self.database
            .select(Statement::batch(sql, days.iter().map(|key| day_values(key))), read)
            .await
    }

    /// The days of up to `limit` of the oldest views that came longer ago than `kept`.
    pub async fn days_of_old_views(&self, kept: Duration, limit: u32) -> Result<BTreeSet<DayKey>> {
        let sql = "SELECT topic_id, substr(local_hour, 1, 10) FROM views
            WHERE received_at < $1 ORDER BY received_at, event_id LIMIT $2";
        let read = |row: &mut Row<'_>| {
            let (topic, day) = (row.get().ok(), row.get::<PeriodLabel>()?);
            Ok(topic.filter(|_| !day.is_empty()).map(|topic| DayKey { topic, day }))
        };
        let days = self.database.select(Statement::new(sql, [ago(kept), limit.value()]), read);
        Ok(days.await?.into_iter().flatten().collect())
    }

    pub async fn retire_days(&self, days: BTreeSet<DayKey>) -> Result<()> {
        let changes =
            Vec::from_iter(days.into_iter().map(|day| Change::Task(BoardTask::Retire(day))));
        record_changes(&mut self.database.writer().await?, &changes).await
    }
}

/// The condition for a day's views, given how [`day_values`] are named. An hour's label is its
/// day's, and then `T` and two digits.
fn on_day(name: &str) -> String {
    format!("{OF_HOUR} AND topic_id = {name}1 AND local_hour > {name}2 AND local_hour < {name}3")
}

fn day_values(DayKey { topic, day }: &DayKey) -> Vec<Value<'_>> {
    vec![topic.value(), day.value(), Value::Text(format!("{day}U").into())]
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 3] {
    let (mut emptied, mut appended, mut rewritten) = (Vec::new(), Vec::new(), Vec::new());
    for ((topic, unit, period), one) in &work.activity {
        let mut row = vec![topic.value(), (*unit).into(), period.value()];
        if one.is_empty() {
            emptied.push(row);
            continue;
        }
        row.extend([&one.views, &one.visitors, &one.dwell_millis, &one.dwells].map(Cell::value));
        let (sketch, recent) = one.sketch.split_at(one.sketch.len() - one.appended.unwrap_or(0));
        row.extend([one.first.value(), recent.into()]);
        match one.appended {
            Some(_) => appended.push(row),
            None => rewritten.push(row.into_iter().chain([sketch.into()]).collect()),
        }
    }
    let set = "views = column4, visitors = column5, dwell_millis = column6, dwells = column7,
        first_at = column8, recent = column9";
    [
        Statement::batch(delete("activity", KEY), emptied),
        Statement::batch(update("activity", KEY, set), appended),
        Statement::batch(upsert("activity", KEY, &format!("{TOTALS}, recent, sketch")), rewritten),
    ]
}
