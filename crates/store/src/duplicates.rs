//! Finds the comments of a fingerprint whose duplicate flag may be wrong.

use std::collections::BTreeSet;

use upthread_db::{Cell, Connection, Database, Result, Statement};
use upthread_domain::{TextFingerprint, duplicate::Occurrence};

use crate::{Store, Transaction};

/// A comment in a deleted or pending topic is neither an original nor a copy.
const WORDED: &str = "wording <> 0 AND wording = column1
    AND (SELECT status FROM topics WHERE topics.topic_id = comments.topic_id) <= 1";

/// Wordings share this many locks, since PostgreSQL's table of them has a fixed size.
const STRIPES: i64 = 64;

impl Transaction {
    /// Waits for its turn at each fingerprint, so that it sees the comments of every transaction that
    /// had one before. Two new comments that each missed the other would both pass as the original.
    pub async fn occurrences(
        &mut self,
        fingerprints: &BTreeSet<TextFingerprint>,
    ) -> Result<Vec<Occurrence>> {
        if let Some(lock) = self.store.database.lock_stripes().filter(|_| !fingerprints.is_empty())
        {
            let stripes: BTreeSet<_> =
                fingerprints.iter().map(|w| w.0.rem_euclid(STRIPES)).collect();
            let keys = stripes.into_iter().map(|stripe| vec![stripe.into()]);
            self.connection.execute(Statement::batch(lock, keys)).await?;
        }
        occurrences(&self.store.database, &mut self.connection, fingerprints).await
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
    let earliest = |column| {
        format!(
            "{column} = (SELECT {column} FROM comments WHERE {WORDED} AND duplicate = 1
                         ORDER BY created_at + worded_after, comment_id, topic_id LIMIT 1)"
        )
    };
    let mut found = Vec::new();
    for condition in [
        format!("{WORDED} AND duplicate = 0"),
        format!("{} AND {}", earliest("topic_id"), earliest("comment_id")),
    ] {
        let columns =
            "wording, created_at + worded_after, comment_id, topic_id, CAST(duplicate AS BIGINT)";
        let keys: Vec<_> =
            fingerprints.iter().map(|fingerprint| vec![fingerprint.value()]).collect();
        let statement = Statement::batch(database.lookup(columns, "comments", &condition), keys);
        let rows = connection.all(statement, |row| {
            Ok(Occurrence {
                fingerprint: row.get()?,
                written: row.get()?,
                comment: row.get()?,
                topic: row.get()?,
                flagged: row.get()?,
            })
        });
        found.extend(rows.await?);
    }
    Ok(found)
}
