//! Reads which users have been which visitors, and when.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{Time, UserId, experiment::Phase};

use crate::ExperimentStore;

/// The visitor that a user became, if any, and when that one was enrolled.
type SignIn = (Option<UserId>, Time);

/// Some users' sign-ins during one phase, by their times.
#[derive(Default)]
pub(crate) struct SignIns(HashMap<UserId, BTreeMap<Time, SignIn>>);

impl SignIns {
    /// Whom a user's act is credited to: the visitor that they then were if enrolled, or else themself.
    pub fn reader<'a>(&'a self, user: &'a UserId, at: Time) -> &'a UserId {
        match self.0.get(user).and_then(|all| all.range(..=at).next_back()) {
            Some((_, (Some(visitor), enrolled))) if *enrolled <= at => visitor,
            _ => user,
        }
    }
}

impl ExperimentStore {
    /// The users who have been each reader, by the reader's place.
    pub(crate) async fn accounts(&self, readers: &[&UserId]) -> Result<Vec<(usize, UserId)>> {
        let sql =
            self.database.lookup("DISTINCT column1, user_id", "sign_ins", "visitor = column2");
        let keys = (0..).zip(readers).map(|(place, id)| vec![Value::Int(place), id.value()]);
        let read = |row: &mut Row<'_>| Ok((row.int()? as usize, row.get()?));
        self.database.select(Statement::batch(sql, Vec::from_iter(keys)), read).await
    }

    pub(crate) async fn sign_ins(
        &self,
        phase: &Phase,
        users: BTreeSet<&UserId>,
    ) -> Result<SignIns> {
        let columns = format!(
            "user_id, at, visitor, coalesce((SELECT enrolments.at FROM enrolments
               WHERE phase_id = column2 AND enrolments.user_id = visitor), {})",
            Time::END.0
        );
        // A reader may have been enrolled by an event that is dated before the phase.
        let sql = self.database.lookup(&columns, "sign_ins", "user_id = column1 AND at < column3");
        let rows = users.iter().map(|id| vec![id.value(), phase.id.value(), phase.end().0.into()]);
        let mut found = SignIns::default();
        let add = |row: &mut Row<'_>| {
            found.0.entry(row.get()?).or_default().insert(row.get()?, (row.get()?, row.get()?));
            Ok(())
        };
        self.database.select(Statement::batch(sql, Vec::from_iter(rows)), add).await?;
        Ok(found)
    }
}
