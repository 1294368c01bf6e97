//! Users' weeks, and the earnings that they add up to.

use std::collections::HashMap;

use upthread_db::{Cell, Result, Row, Statement, json, upsert};
use upthread_domain::{Time, UserId};

use super::Work;
use crate::{BoardStore, Earnings, Week, WeekKey};

const KEY: &str = "user_id, week";
const SUMS: &str = "first_at, abnormal_days, totals, running";

impl BoardStore {
    /// All of these users' weeks, in no order.
    pub async fn weeks(&self, users: &[&UserId]) -> Result<Vec<Week>> {
        let sql = self.database.lookup(&format!("{KEY}, {SUMS}"), "weeks", "user_id = column1");
        let rows = users.iter().map(|user| vec![user.value()]);
        self.database.select(Statement::batch(sql, rows), read).await
    }

    /// Those that exist, in no order.
    pub async fn named_weeks(&self, keys: &[&WeekKey]) -> Result<Vec<Week>> {
        let named = "user_id = column1 AND week = column2";
        let sql = self.database.lookup(&format!("{KEY}, {SUMS}"), "weeks", named);
        let rows = keys.iter().map(|key| vec![key.user.value(), key.week.value()]);
        self.database.select(Statement::batch(sql, rows), read).await
    }

    /// Users who have never had a line are left out.
    pub async fn earnings(&self, users: &[&UserId]) -> Result<HashMap<UserId, Earnings>> {
        let sql = self.database.lookup("user_id, points, counts", "earnings", "user_id = column1");
        let rows = users.iter().map(|user| vec![user.value()]);
        let read = |row: &mut Row<'_>| {
            Ok((row.get()?, Earnings { points: row.get()?, counts: row.json()? }))
        };
        Ok(self.database.select(Statement::batch(sql, rows), read).await?.into_iter().collect())
    }

    /// When each user first did or received anything, or [`Time::END`].
    pub async fn first_actions(&self, users: &[UserId]) -> Result<Vec<(UserId, Time)>> {
        let sql = format!(
            "SELECT column1, coalesce((SELECT first_at FROM weeks WHERE user_id = column1 AND first_at < {never}
               ORDER BY week LIMIT 1), {never}) FROM {{batch}}",
            never = Time::END.0
        );
        let rows = users.iter().map(|user| vec![user.value()]);
        self.database.select(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?))).await
    }
}

fn read(row: &mut Row<'_>) -> Result<Week> {
    let (user, label, first) = (row.get()?, row.get()?, row.get()?);
    let (abnormal_days, totals) = (row.get()?, row.json()?);
    // Damaged running totals mend themselves, since the week is then worked out again.
    Ok(Week { user, label, first, abnormal_days, totals, running: row.json().unwrap_or_default() })
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 2] {
    let weeks =
        work.weeks.iter().map(|Week { user, label, first, abnormal_days, totals, running }| {
            vec![
                user.value(),
                label.value(),
                first.value(),
                abnormal_days.value(),
                json(totals),
                json(running),
            ]
        });
    let earnings = work.earnings.iter();
    let earnings =
        earnings.map(|(user, one)| vec![user.value(), one.points.value(), json(&one.counts)]);
    [
        Statement::batch(upsert("weeks", KEY, SUMS), weeks),
        Statement::batch(upsert("earnings", "user_id", "points, counts"), earnings),
    ]
}
