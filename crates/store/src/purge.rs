//! Deletes what a purged topic leaves, and finds what has been deleted for long enough to be purged.

use std::collections::{BTreeSet, HashSet};

use upthread_db::{Cell, Result, Statement};
use upthread_domain::{Time, TopicId};

use crate::{Store, Target, Transaction};

impl Transaction {
    /// Takes no lock. A purge that races with this is made good by its job.
    pub async fn purged_among(&mut self, ids: &BTreeSet<&TopicId>) -> Result<HashSet<TopicId>> {
        let purged = "topic_id = column1 AND purged = 1";
        let sql = self.store.database.lookup("topic_id", "topics", purged);
        let statement = Statement::batch(sql, ids.iter().map(|id| vec![id.value()]));
        Ok(self.connection.all(statement, |row| row.get()).await?.into_iter().collect())
    }
}

impl Store {
    /// Deletes all its rows but its own.
    pub async fn purge_topic(&self, topic: &TopicId) -> Result<()> {
        for (table, key) in [
            ("texts", "topic_id, comment_id"),
            ("comments", "topic_id, comment_id"),
            ("text_sketches", "topic_id, comment_id"),
            ("text_bands", "topic_id, band, place"),
            ("votes", "user_id, topic_id, comment_id"),
            ("reports", "topic_id, comment_id, user_id"),
            ("seen", "user_id, topic_id"),
            ("awards", "user_id, action, topic_id, source"),
            ("counts", crate::counts::KEY),
            ("predictions", "topic_id"),
            ("changes", "topic_id, version"),
        ] {
            self.database.purge_rows(table, key, "topic_id", topic.as_str()).await?;
        }
        Ok(())
    }

    /// Up to `limit` topics and as many comments that were deleted by then, and are not purged.
    pub async fn deleted_by(&self, time: Time, limit: u32) -> Result<Vec<Target>> {
        let mut found = Vec::new();
        for sql in [
            "SELECT topic_id, '' FROM topics
             WHERE status = 3 AND purged = 0 AND status_at <= $1 ORDER BY status_at LIMIT $2",
            "SELECT topic_id, comment_id FROM comments
             WHERE deleted_at >= 0 AND deleted_at <= $1
               AND (SELECT purged FROM topics WHERE topics.topic_id = comments.topic_id) = 0
             ORDER BY deleted_at LIMIT $2",
        ] {
            let statement = Statement::new(sql, [time.value(), limit.value()]);
            found
                .extend(self.database.select(statement, |row| Ok((row.get()?, row.get()?))).await?);
        }
        Ok(found)
    }
}
