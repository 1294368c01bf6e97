//! Finds the comments of a fingerprint whose duplicate flag may be wrong.

use std::collections::BTreeSet;

use upthread_db::{Cell, Connection, Database, Result, Row, Statement, Value, delete};
use upthread_domain::{TextFingerprint, duplicate::Occurrence};

use crate::{Store, Transaction};

const COLUMNS: &str =
    "wording, created_at + worded_after, comment_id, topic_id, CAST(duplicate AS BIGINT)";

/// A comment in a deleted or pending topic is neither an original nor a copy.
const IS_PUBLIC: &str =
    "(SELECT status FROM topics WHERE topics.topic_id = comments.topic_id) <= 1";

/// A text may have any number of copies, so only this many are read at a time.
const COPIES_PER_READ: usize = 32;

impl Transaction {
    /// Waits for its turn at each fingerprint, so that it sees the comments of every transaction that
    /// had one before. Two new comments that each missed the other would both pass as the original.
    pub async fn occurrences(
        &mut self,
        fingerprints: &BTreeSet<TextFingerprint>,
    ) -> Result<Vec<Occurrence>> {
        let database = &self.store.database;
        if database.writes_in_parallel() && !fingerprints.is_empty() {
            // Rows, because PostgreSQL's table of advisory locks is too small for an import's.
            let lock = "INSERT INTO fingerprint_locks SELECT * FROM {batch}";
            let statements = [lock.into(), delete("fingerprint_locks", "fingerprint")];
            let statements = statements.map(|sql| Statement::batch(sql, keys(fingerprints)));
            self.connection.execute_all(statements.into()).await?;
            database.await_commits(Some(&mut self.connection)).await?;
        }
        occurrences(database, &mut self.connection, fingerprints).await
    }
}

impl Store {
    pub async fn occurrences(
        &self,
        fingerprints: &BTreeSet<TextFingerprint>,
    ) -> Result<Vec<Occurrence>> {
        occurrences(&self.database, &mut self.database.reader().await?, fingerprints).await
    }
}

/// For each fingerprint, those that are not flagged and the earliest that is.
async fn occurrences(
    database: &Database,
    connection: &mut Connection,
    fingerprints: &BTreeSet<TextFingerprint>,
) -> Result<Vec<Occurrence>> {
    let flagged = |flag| {
        let rows = format!("wording <> 0 AND wording = column1 AND duplicate = {flag}");
        database.lookup(COLUMNS, "comments", &format!("{rows} AND {IS_PUBLIC}"))
    };
    let mut found = connection.all(Statement::batch(flagged(0), keys(fingerprints)), read).await?;

    // Citus can't take the first of each from all shards at once. But most texts have no copies.
    let some_copies = format!("{} LIMIT {COPIES_PER_READ}", flagged(1));
    let earliest = format!(
        "SELECT {COLUMNS} FROM comments WHERE wording <> 0 AND wording = $1 AND duplicate = 1
           AND {IS_PUBLIC} ORDER BY created_at + worded_after, comment_id, topic_id LIMIT 1"
    );
    let mut unknown = fingerprints.clone();
    loop {
        let copies = connection.all(Statement::batch(&some_copies, keys(&unknown)), read).await?;
        for Occurrence { fingerprint, .. } in &copies {
            if unknown.remove(fingerprint) {
                let statement = Statement::new(&earliest, [fingerprint.value()]);
                found.extend(connection.all(statement, read).await?);
            }
        }
        if copies.len() < COPIES_PER_READ {
            return Ok(found);
        }
    }
}

fn keys(fingerprints: &BTreeSet<TextFingerprint>) -> Vec<Vec<Value<'_>>> {
    fingerprints.iter().map(|fingerprint| vec![fingerprint.value()]).collect()
}

fn read(row: &mut Row<'_>) -> Result<Occurrence> {
    Ok(Occurrence {
        fingerprint: row.get()?,
        written: row.get()?,
        comment: row.get()?,
        topic: row.get()?,
        flagged: row.get()?,
    })
}
