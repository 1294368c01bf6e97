//! What scoring and serving read.
//!
//! No read needs a snapshot. A caller reads the topic first, so the rows are at least as new as
//! its version, and any that are newer will come up again when it next catches up.

use std::{collections::HashMap, iter::successors};

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{Comment, CommentId, List, Ordinal, Status, Topic, TopicId, Version};

use crate::{
    Store,
    record::{comments, topics},
};

pub(crate) const BY_TOPIC: &str = "topic_id = column1";
pub(crate) const BY_COMMENT: &str = "topic_id = column1 AND comment_id = column2";

/// The part of a topic's row that tells whether a cached copy still holds.
pub struct TopicState {
    pub version: Version,
    pub is_visible: bool,
}

impl Store {
    /// A topic that no event has named is an empty one.
    pub async fn topic(&self, id: &TopicId) -> Result<Topic> {
        let found = self.topics(std::slice::from_ref(id)).await?.pop();
        Ok(found.unwrap_or_else(|| Topic::unknown(id.clone())))
    }

    /// Leaves out unknown topics. In no order.
    pub async fn topics(&self, ids: &[TopicId]) -> Result<Vec<Topic>> {
        let sql = self.database.lookup(&topics::columns(), "topics", BY_TOPIC);
        self.database
            .select(Statement::batch(sql, ids.iter().map(|id| vec![id.value()])), topics::read)
            .await
    }

    /// The visible topics with the longest top levels. Those that changed after `since` come first.
    ///
    /// It reads every topic's row, since an index for it would cost each write.
    pub async fn busiest_topics(&self, since: Version, limit: u32) -> Result<Vec<Topic>> {
        let sql = format!(
            "SELECT {} FROM topics WHERE listed > 0 AND status <= {}
             ORDER BY version > $1 DESC, listed DESC, topic_id LIMIT $2",
            topics::columns(),
            Status::Visible as i64,
        );
        self.database
            .select(Statement::new(sql, [since.value(), limit.value()]), topics::read)
            .await
    }

    /// One for each id, in no order. An unknown topic is at version 0.
    pub async fn topic_states(&self, ids: &[TopicId]) -> Result<Vec<(TopicId, TopicState)>> {
        let sql = "SELECT column1,
              coalesce((SELECT version FROM topics WHERE topic_id = column1), 0),
              coalesce((SELECT status FROM topics WHERE topic_id = column1), 0)
            FROM {batch}";
        self.database
            .select(Statement::batch(sql, ids.iter().map(|id| vec![id.value()])), |row| {
                let (id, version, status) = (row.get()?, row.get()?, row.get::<Option<Status>>()?);
                let is_visible = status.is_none_or(|status| status == Status::Visible);
                Ok((id, TopicState { version, is_visible }))
            })
            .await
    }

    pub async fn comment(&self, topic: &TopicId, id: &CommentId) -> Result<Option<Comment>> {
        Ok(self.comments(topic, std::slice::from_ref(id)).await?.pop())
    }

    /// Leaves out unknown comments. In no order.
    pub async fn comments(&self, topic: &TopicId, ids: &[CommentId]) -> Result<Vec<Comment>> {
        let sql = self.database.lookup(comments::COLUMNS, "comments", BY_COMMENT);
        self.database.select(by_comment(sql, topic, ids), comments::read).await
    }

    /// Leaves out rows that are missing or damaged. A damaged row must not hold up other topics.
    pub async fn comments_anywhere(
        &self,
        keys: &[(TopicId, CommentId)],
    ) -> Result<Vec<(TopicId, Comment)>> {
        let sql = self.database.lookup(
            &format!("topic_id, {}", comments::COLUMNS),
            "comments",
            BY_COMMENT,
        );
        let keys = keys.iter().map(|(topic, id)| vec![topic.value(), id.value()]);
        let found = self.database.select(Statement::batch(sql, keys), |row| {
            let topic: TopicId = row.get()?;
            let comment = comments::read(row)
                .inspect_err(|error| tracing::error!(%error, %topic, "passing over a comment"));
            Ok(comment.ok().map(|comment| (topic, comment)))
        });
        Ok(found.await?.into_iter().flatten().collect())
    }

    /// Leaves out comments that have no text. In no order.
    pub async fn texts(
        &self,
        topic: &TopicId,
        ids: &[CommentId],
    ) -> Result<Vec<(CommentId, String)>> {
        let sql = self.database.lookup("comment_id, text", "texts", BY_COMMENT);
        self.database.select(by_comment(sql, topic, ids), |row| Ok((row.get()?, row.get()?))).await
    }

    /// A list's entries in ordinal order, starting at `from`.
    pub async fn listed(&self, list: &List, from: Ordinal, limit: u32) -> Result<Vec<Comment>> {
        self.database.select(entries(comments::COLUMNS, list, from, limit), comments::read).await
    }

    /// As [`Self::listed`], without the cost of the whole rows.
    pub async fn listed_ids(
        &self,
        list: &List,
        from: Ordinal,
        limit: u32,
    ) -> Result<Vec<(Ordinal, CommentId)>> {
        self.database.select(entries("ordinal, comment_id", list, from, limit), numbered).await
    }

    /// A list's pinned comments, the latest pin first.
    pub async fn pins(&self, list: &List, limit: u32) -> Result<Vec<(Ordinal, CommentId)>> {
        let (home, key) = match &list.flat {
            Some(thread) => ("thread = $2 AND parent_id <> ''", thread.value()),
            None => ("parent_id = $2", list.parent.value()),
        };
        let sql = format!(
            "SELECT ordinal, comment_id FROM comments WHERE topic_id = $1 AND {home} AND pinned_at >= 0
             ORDER BY pinned_at DESC, created_at, comment_id LIMIT $3"
        );
        let statement = Statement::new(sql, [list.topic.value(), key, limit.value()]);
        self.database.select(statement, numbered).await
    }

    /// A topic's comments of every kind in the order of their ids, going on after one.
    pub async fn comments_after(
        &self,
        topic: &TopicId,
        after: &Option<CommentId>,
        limit: u32,
    ) -> Result<Vec<Comment>> {
        let sql = format!(
            "SELECT {} FROM comments WHERE topic_id = $1 AND comment_id > $2 ORDER BY comment_id LIMIT $3",
            comments::COLUMNS
        );
        self.database
            .select(
                Statement::new(sql, [topic.value(), after.value(), limit.value()]),
                comments::read,
            )
            .await
    }

    /// A comment and then its ancestors, up to `limit` in all.
    pub async fn lineage(
        &self,
        topic: &TopicId,
        id: &CommentId,
        limit: u32,
    ) -> Result<Vec<Comment>> {
        let climb = Statement::new(
            "WITH RECURSIVE lineage (id, depth) AS (
               SELECT comment_id, 1 FROM comments WHERE topic_id = $1 AND comment_id = $2
               UNION ALL
               SELECT (SELECT parent_id FROM comments WHERE topic_id = $1 AND comment_id = id), depth + 1
               FROM lineage WHERE id <> '' AND depth < $3)
             SELECT id FROM lineage WHERE id <> ''",
            [topic.value(), id.value(), limit.value()],
        );
        let rows =
            self.comments(topic, &self.database.select(climb, |row| row.get()).await?).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        Ok(successors(rows.remove(id), |row| rows.remove(row.parent.as_ref()?)).collect())
    }

    /// The ancestor of a reply whose parent is `under`. With `None`, that is its top-level comment.
    pub async fn ancestor_under(
        &self,
        topic: &TopicId,
        reply: &Comment,
        under: Option<&CommentId>,
    ) -> Result<Option<CommentId>> {
        let Some(under) = under else {
            return Ok(self.thread_roots(topic, &[reply.thread]).await?.pop().map(|(_, id)| id));
        };
        // UNION would end even a cycle, though the fold lets none in.
        let climb = Statement::new(
            "WITH RECURSIVE climb (id, parent) AS (
               SELECT comment_id, parent_id FROM comments WHERE topic_id = $1 AND comment_id = $2
                 AND thread = (SELECT thread FROM comments WHERE topic_id = $1 AND comment_id = $3)
               UNION
               SELECT parent, (SELECT parent_id FROM comments WHERE topic_id = $1 AND comment_id = parent)
               FROM climb WHERE parent <> '' AND parent <> $3)
             SELECT id FROM climb WHERE parent = $3",
            [topic.value(), reply.id.value(), under.value()],
        );
        Ok(self.database.select(climb, |row| row.get()).await?.pop())
    }
}

fn by_comment<'a>(sql: String, topic: &'a TopicId, ids: &'a [CommentId]) -> Statement<'a> {
    Statement::batch(sql, ids.iter().map(|id| vec![topic.value(), id.value()]))
}

fn entries<'a>(columns: &str, list: &'a List, from: Ordinal, limit: u32) -> Statement<'a> {
    let (held, key) = match &list.flat {
        Some(thread) => ("thread = $2 AND visible = 1 AND parent_id <> ''", thread.value()),
        None => ("parent_id = $2 AND listed = 1", list.parent.value()),
    };
    let sql = format!(
        "SELECT {columns} FROM comments
         WHERE topic_id = $1 AND {held} AND ordinal >= $3 ORDER BY ordinal LIMIT $4"
    );
    Statement::new(
        sql,
        [list.topic.value(), key, Value::Int(from.0.into()), Value::Int(limit.into())],
    )
}

fn numbered(row: &mut Row<'_>) -> Result<(Ordinal, CommentId)> {
    Ok((row.get()?, row.get()?))
}
