use std::collections::{BTreeSet, HashMap};

use upthread_db::{Cell, Result, Row, Statement, Value, json, upsert};
use upthread_domain::{Award, AwardKey, Fact, Grant};

use crate::{Store, Transaction};

const KEY: &str = "user_id, action, topic_id, source";
const COLUMNS: &str = "earned_at, at, revoked, signals";

impl Transaction {
    /// Leaves out keys that have no row.
    pub async fn awards(&mut self, keys: &BTreeSet<&AwardKey>) -> Result<HashMap<AwardKey, Award>> {
        let statement = lookup(&self.store, keys.iter().copied());
        Ok(self.connection.all(statement, read).await?.into_iter().collect())
    }

    /// Their users must be locked.
    pub async fn save_awards(&mut self, awards: &HashMap<AwardKey, Award>) -> Result<()> {
        let rows = awards.iter().map(|(one, Award { earned, latest })| {
            let signals = json(&latest.value.signals);
            let rest = [earned.value(), latest.at.value(), latest.value.revoked.value(), signals];
            key(one).into_iter().chain(rest).collect()
        });
        self.connection
            .execute(Statement::batch(upsert("awards", KEY, COLUMNS), rows))
            .await
            .map(drop)
    }
}

impl Store {
    /// Leaves out keys that have no row.
    pub async fn awards(&self, keys: &[AwardKey]) -> Result<HashMap<AwardKey, Award>> {
        Ok(self.database.select(lookup(self, keys.iter()), read).await?.into_iter().collect())
    }
}

fn lookup<'a>(store: &Store, keys: impl Iterator<Item = &'a AwardKey>) -> Statement<'a> {
    let named =
        "user_id = column1 AND action = column2 AND topic_id = column3 AND source = column4";
    Statement::batch(
        store.database.lookup(&format!("{KEY}, {COLUMNS}"), "awards", named),
        keys.map(key),
    )
}

fn key(key: &AwardKey) -> Vec<Value<'_>> {
    vec![
        key.user.value(),
        key.action.as_str().into(),
        key.topic.value(),
        key.source.as_str().into(),
    ]
}

fn read(row: &mut Row<'_>) -> Result<(AwardKey, Award)> {
    let key =
        AwardKey { user: row.get()?, action: row.get()?, topic: row.get()?, source: row.get()? };
    let (earned, at, revoked) = (row.get()?, row.get()?, row.get()?);
    let signals = row.json()?;
    Ok((key, Award { earned, latest: Fact { value: Grant { revoked, signals }, at } }))
}
