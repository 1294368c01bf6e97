//! The rows behind expected likes: who has seen what, which likes wait to be shared out, and which
//! comments wait for a try.

use std::time::Duration;

use upthread_db::{Cell, Result, Statement, Value, ago, insert, now};
use upthread_domain::{Comment, List, TopicId, UnsharedLikes, fold::Changes};

use crate::{Store, Transaction, record::comments};

/// How many of a list's latest untried comments are searched for different authors.
const UNTRIED_SEARCHED: u32 = 500;

/// A row keeps the time of its first exposure, so that a later one updates no index.
pub(crate) fn save_seen<'a>(all: &'a [Changes<'_>]) -> Statement<'a> {
    let rows = all.iter().flat_map(|changes| {
        changes.seen.iter().map(|(reader, ordinals)| {
            let mut bytes = Vec::with_capacity(ordinals.serialized_size());
            // Writing to memory can't fail.
            _ = ordinals.serialize_into(&mut bytes);
            vec![
                reader.value(),
                changes.topic.id.value(),
                Value::Bytes(bytes.into()),
                now().0.into(),
            ]
        })
    });
    let sql = insert("seen", "user_id, topic_id", "ordinals, at")
        + " WHERE true ON CONFLICT (user_id, topic_id) DO UPDATE SET ordinals = excluded.ordinals";
    Statement::batch(sql, rows)
}

impl Transaction {
    pub async fn save_unshared_likes(&mut self, all: &[(&TopicId, UnsharedLikes)]) -> Result<()> {
        let rows = all.iter().map(|(topic, UnsharedLikes { number, comment, strategy, likes })| {
            vec![
                topic.value(),
                number.value(),
                comment.value(),
                Value::from(&**strategy),
                likes.value(),
            ]
        });
        let sql = insert("unshared_likes", "topic_id, number", "comment_id, strategy, likes");
        self.connection.execute(Statement::batch(sql, rows)).await.map(drop)
    }
}

impl Store {
    /// In order, going on after a number.
    pub async fn unshared_likes(
        &self,
        topic: &TopicId,
        after: u64,
        limit: u32,
    ) -> Result<Vec<UnsharedLikes>> {
        let statement = Statement::new(
            "SELECT number, comment_id, strategy, likes FROM unshared_likes
             WHERE topic_id = $1 AND number > $2 ORDER BY number LIMIT $3",
            [topic.value(), after.value(), limit.value()],
        );
        let rows = self.database.select(statement, |row| {
            let (number, comment) = (row.get()?, row.get()?);
            Ok(UnsharedLikes { number, comment, strategy: row.text()?.into(), likes: row.get()? })
        });
        rows.await
    }

    pub async fn purge_shared_likes(&self, topic: &TopicId) -> Result<()> {
        let statement = Statement::new(
            "DELETE FROM unshared_likes
             WHERE topic_id = $1 AND number <= (SELECT likes_shared FROM topics WHERE topic_id = $1)",
            [topic.value()],
        );
        self.database.writer().await?.execute(statement).await.map(drop)
    }

    /// Deletes up to `limit` records of what a reader saw, and says how many.
    pub async fn purge_old_seen(&self, kept: Duration, limit: u32) -> Result<usize> {
        let statement = Statement::new(
            "DELETE FROM seen WHERE (user_id, topic_id) IN
               (SELECT user_id, topic_id FROM seen WHERE at < $1 ORDER BY at LIMIT $2)
             RETURNING at",
            [ago(kept), limit.value()],
        );
        Ok(self.database.writer().await?.all(statement, |_| Ok(())).await?.len())
    }

    /// The list's untried comments that came last. Copies are left out, and each author has one at
    /// most, so that a flood does not crowd out the rest.
    pub async fn untried(&self, list: &List, limit: u32) -> Result<Vec<Comment>> {
        let (home, key) = match &list.flat {
            Some(thread) => ("thread = $2 AND parent_id <> ''", thread.value()),
            None => ("parent_id = $2", list.parent.value()),
        };
        let sql = format!(
            "SELECT {} FROM comments WHERE topic_id = $1 AND {home} AND untried = 1 AND ordinal IN (
                 SELECT MAX(ordinal) FROM (
                     SELECT ordinal, author_id FROM comments
                     WHERE topic_id = $1 AND {home} AND untried = 1
                     ORDER BY ordinal DESC LIMIT {UNTRIED_SEARCHED}
                 ) AS latest
                 GROUP BY author_id, CASE WHEN author_id = '' THEN ordinal END
                 ORDER BY 1 DESC LIMIT $3
             ) ORDER BY ordinal DESC",
            comments::COLUMNS
        );
        let statement = Statement::new(sql, [list.topic.value(), key, limit.value()]);
        self.database.select(statement, comments::read).await
    }
}
