//! What a phase's readers did from their first exposure on. It is read from the facts when a report
//! is asked for, so neither the order of arrival nor an undone like can make it wrong.

mod queries;

use std::{collections::BTreeMap, time::Duration};

use queries::{Amount, Whose, metric_queries};
use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{
    Time, UserId,
    experiment::{Phase, metric},
};
use upthread_store::unpack;

use crate::ExperimentStore;

/// Divides a phase's time evenly, from its start.
#[derive(Clone, Copy)]
pub struct Slots {
    pub each: Duration,
}

pub struct Enrolled {
    /// A user's id, or a visitor's pseudonym.
    pub id: UserId,
    pub arm: u32,
    pub first_exposure: Time,
    /// In the order of their slots.
    pub gains: Vec<Gain>,
}

/// What one reader added to one metric in one slot.
pub struct Gain {
    pub metric: String,
    /// Past the phase's own if the site's clock says so.
    pub slot: i64,
    pub amount: f64,
}

impl ExperimentStore {
    /// In the order of their ids, going on after one. Banned users are left out, and so are the
    /// visitors that they have been.
    pub async fn enrolled(
        &self,
        phase: &Phase,
        slots: Slots,
        after: &Option<UserId>,
        limit: u32,
    ) -> Result<Vec<Enrolled>> {
        let standing = |of: &str| {
            format!(
                "coalesce((SELECT standing FROM sanctions WHERE sanctions.user_id = {of}.user_id), 1)"
            )
        };
        let sql = format!(
            "SELECT user_id, arm, at FROM enrolments
             WHERE phase_id = $1 AND user_id > $2 AND at < $4 AND {} = 1
               AND (SELECT 1 FROM sign_ins WHERE visitor = enrolments.user_id AND {} <> 1 LIMIT 1) IS NULL
             ORDER BY user_id LIMIT $3",
            standing("enrolments"),
            standing("sign_ins"),
        );
        let values = [phase.id.value(), after.value(), limit.value(), phase.end().0.into()];
        let read = |row: &mut Row<'_>| {
            let (id, arm, first_exposure) = (row.get()?, row.get()?, row.get()?);
            Ok(Enrolled { id, arm, first_exposure, gains: Vec::new() })
        };
        let mut readers = self.database.select(Statement::new(sql, values), read).await?;
        for ((place, slot, metric), amount) in self.gains(phase, slots, &readers).await? {
            if let Some(reader) = readers.get_mut(place as usize) {
                let per_unit = if metric == metric::DWELL { 1000.0 } else { 1.0 };
                reader.gains.push(Gain { metric, slot, amount: amount as f64 / per_unit });
            }
        }
        Ok(readers)
    }

    /// By the reader's place, the slot and the metric. Dwell is in milliseconds.
    async fn gains(
        &self,
        phase: &Phase,
        slots: Slots,
        readers: &[Enrolled],
    ) -> Result<BTreeMap<(i64, i64, String), i64>> {
        let ids = Vec::from_iter(readers.iter().map(|reader| &reader.id));
        let accounts = self.accounts(&ids).await?;
        // Each reader's place with themself, and then with each user who has been them.
        let own = ids.iter().copied().enumerate();
        let pairs = Vec::from_iter(own.chain(accounts.iter().map(|(place, user)| (*place, user))));
        let sign_ins = self.sign_ins(phase, pairs.iter().map(|(_, user)| *user).collect()).await?;

        let (mut gains, each) = (BTreeMap::new(), (Time(0) + slots.each).0.max(1));
        for query in metric_queries(phase) {
            let count = if query.whose == Whose::Users { pairs.len() } else { readers.len() };
            let rows = (0..).zip(&pairs[..count]).filter_map(|(pair, (place, user))| {
                let Enrolled { id, first_exposure, .. } = readers.get(*place)?;
                let (since, end) = (first_exposure.value(), phase.end().0.into());
                Some(vec![Value::Int(pair), id.value(), user.value(), phase.id.value(), since, end])
            });
            let rows = Vec::from_iter(rows);
            let add = |row: &mut Row<'_>| {
                let (pair, at, mut name): (_, Time, String) = (row.int()?, row.get()?, row.get()?);
                let Some(&(place, user)) = pairs.get(pair as usize) else { return Ok(()) };
                if query.whose == Whose::Users && sign_ins.reader(user, at) != ids[place] {
                    return Ok(());
                }
                let amount = match query.amount {
                    Amount::One => 1,
                    Amount::Dwell => row.int()?,
                    Amount::Award => {
                        if metric::is_like_a_guardrail(&name) {
                            name.insert_str(0, metric::AWARD);
                        }
                        1
                    }
                    // One damaged row must not cost the whole report.
                    Amount::IfRemoved => {
                        unpack(row.get()?, row.bytes()?).is_ok_and(|it| it.is_removed()).into()
                    }
                };
                let slot = (Time(0) + (at - phase.started)).0 / each;
                *gains.entry((place as i64, slot, name)).or_default() += amount;
                Ok(())
            };
            self.database.select(Statement::batch(query.sql(&self.database), rows), add).await?;
        }
        Ok(gains)
    }
}
