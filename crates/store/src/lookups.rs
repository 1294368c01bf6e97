//! Loads facts of any topics and users by their keys, for exports. Keys that have no row are left out.

use std::collections::HashMap;

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{Comment, CommentId, Fact, Relation, Report, TopicId, UserId};

use crate::{
    CommentKey, Store,
    read::BY_COMMENT,
    record::comments,
    users::{read_relation, relation_lookup},
    write::{BY_USER, read_report},
};

impl Store {
    /// In bytes.
    pub async fn text_sizes(&self, keys: &[CommentKey]) -> Result<HashMap<CommentKey, u64>> {
        let columns = "topic_id, comment_id, CAST(length(text) AS BIGINT)";
        let sql = self.database.lookup(columns, "texts", BY_COMMENT);
        let read = |row: &mut Row<'_>| Ok(((row.get()?, row.get()?), row.get()?));
        let found = self.database.select(Statement::batch(sql, keys.iter().map(values)), read);
        Ok(found.await?.into_iter().collect())
    }

    /// Takes each key with whether its text is wanted. One statement reads both, so that a text that
    /// awaits approval never comes with the row of the one before.
    pub async fn comments_with_texts(
        &self,
        wanted: &HashMap<CommentKey, bool>,
    ) -> Result<HashMap<CommentKey, (Comment, String)>> {
        let columns = format!(
            "topic_id, {}, coalesce((SELECT text FROM texts WHERE column3 = 1
                AND texts.topic_id = comments.topic_id AND texts.comment_id = comments.comment_id), '')",
            comments::COLUMNS
        );
        let sql = self.database.lookup(&columns, "comments", BY_COMMENT);
        let rows =
            wanted.iter().map(|(key, with_text)| [values(key), vec![with_text.value()]].concat());
        let found = self.database.select(Statement::batch(sql, rows), |row| {
            let (topic, comment) = (row.get()?, comments::read(row)?);
            Ok(((topic, comment.id.clone()), (comment, row.get()?)))
        });
        Ok(found.await?.into_iter().collect())
    }

    pub async fn comments_at(&self, topic: &TopicId, ordinals: &[u32]) -> Result<Vec<CommentId>> {
        let named = "comment_id <> '' AND topic_id = column1 AND ordinal = column2";
        let sql = self.database.lookup("comment_id", "comments", named);
        let rows = ordinals.iter().map(|ordinal| vec![topic.value(), ordinal.value()]);
        self.database.select(Statement::batch(sql, rows), |row| row.get()).await
    }

    pub async fn reports(
        &self,
        keys: &[(CommentKey, UserId)],
    ) -> Result<HashMap<(CommentKey, UserId), Report>> {
        let columns = "topic_id, comment_id, user_id, value, at, void, suspect";
        let sql = self.database.lookup(columns, "reports", BY_USER);
        let rows = keys.iter().map(|(key, user)| [values(key), vec![user.value()]].concat());
        let found = self.database.select(Statement::batch(sql, rows), |row| {
            Ok((((row.get()?, row.get()?), row.get()?), read_report(row)?))
        });
        Ok(found.await?.into_iter().collect())
    }

    pub async fn relation_facts(&self, keys: &[Relation]) -> Result<HashMap<Relation, Fact<bool>>> {
        let found = self.database.select(relation_lookup(self, keys.iter()), read_relation);
        Ok(found.await?.into_iter().collect())
    }
}

fn values((topic, comment): &CommentKey) -> Vec<Value<'_>> {
    vec![topic.value(), comment.value()]
}
