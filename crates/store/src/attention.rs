//! The rows behind expected likes: who has seen what, and which comments wait for a try.

use std::{collections::HashMap, time::Duration};

use roaring::RoaringBitmap;
use upthread_db::{Cell, DbError, Result, Row, Statement, Value, ago, insert, now};
use upthread_domain::{Comment, List, TopicId, UserId, fold::Changes};

use crate::{Store, record::comments};

pub(crate) const BY_READER: &str = "topic_id = column1 AND user_id = column2";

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

pub(crate) fn read_seen(row: &mut Row<'_>) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(row.bytes()?).map_err(DbError::corrupt)
}

impl Store {
    /// The ordinals of the comments that each reader has seen. Leaves out those who have seen none.
    pub async fn seen(
        &self,
        readers: &[(&TopicId, &UserId)],
    ) -> Result<HashMap<(TopicId, UserId), RoaringBitmap>> {
        let sql = self.database.lookup("topic_id, user_id, ordinals", "seen", BY_READER);
        let keys = readers.iter().map(|(topic, user)| vec![topic.value(), user.value()]);
        let read = |row: &mut Row<'_>| Ok(((row.get()?, row.get()?), read_seen(row)?));
        Ok(self.database.select(Statement::batch(sql, keys), read).await?.into_iter().collect())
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
