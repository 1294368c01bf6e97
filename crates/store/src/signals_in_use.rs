//! Which of the authors' signals an index may hold scores of. A change to any other concerns no comment.
//!
//! A writer can't tell this from its own policy. Another process may have a newer one, and an index
//! of an older one is served again if that is rolled back to.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use upthread_db::{Cell, Result, Statement, Value};
use upthread_domain::Time;

use crate::{Store, Transaction};

/// Well past the idle life of an index.
const TERM: Duration = Duration::from_secs(2 * 3600);

impl Store {
    /// A process calls this before it scores with these signals, and some times an hour from then on.
    ///
    /// Returns since when each has been in use without a break, such as a promotion that lost its row.
    pub async fn declare_signals_in_use(
        &self,
        names: &BTreeSet<String>,
    ) -> Result<HashMap<String, Time>> {
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let now = self.database.now();
        let sql = format!(
            "INSERT INTO signals_in_use AS known (name, since, expires_at)
             SELECT column1, {now}, {now} + column2 FROM {{batch}}
             WHERE true ON CONFLICT (name) DO UPDATE SET expires_at = excluded.expires_at,
               since = CASE WHEN known.expires_at > excluded.since THEN known.since ELSE excluded.since END
             RETURNING name, since"
        );
        let rows = names.iter().map(|name| vec![Value::from(name.as_str()), TERM.value()]);
        let mut writer = self.database.writer().await?;
        let since = writer.all(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?)));
        Ok(since.await?.into_iter().collect())
    }
}

impl Transaction {
    pub async fn signals_in_use(&mut self) -> Result<BTreeSet<String>> {
        let now = self.store.database.now();
        let sql = format!("SELECT name FROM signals_in_use WHERE expires_at > {now}");
        Ok(self
            .connection
            .all(Statement::new(sql, []), |row| row.get())
            .await?
            .into_iter()
            .collect())
    }
}
