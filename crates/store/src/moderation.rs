//! Finds topics, and comments across all topics, for the people who look after a site.

use upthread_db::{Cell, Result, Statement};
use upthread_domain::{Comment, CommentId, TopicId, UserId, Version};

use crate::{Store, record::comments};

pub enum CommentFilter {
    /// Oldest first.
    Pending,
    /// Most reported first.
    Reported,
    /// Newest first.
    By(UserId),
}

/// A comment's place in a filter's order, from which the next page goes on.
pub type Place = (i64, TopicId, CommentId);

pub struct TopicHeading {
    pub id: TopicId,
    pub title: String,
    pub version: Version,
}

impl Store {
    pub async fn find_comments(
        &self,
        filter: &CommentFilter,
        after: Option<&Place>,
        limit: u32,
    ) -> Result<Vec<(Place, Comment)>> {
        let (condition, key, user) = match filter {
            CommentFilter::Pending => ("pending = 1", "created_at", None),
            CommentFilter::Reported => ("reports > 0", "reports", None),
            CommentFilter::By(user) => {
                ("author_id <> '' AND author_id = $5", "created_at", Some(user))
            }
        };
        let (beyond, order, start) = match filter {
            CommentFilter::Pending => (">", "ASC", i64::MIN),
            _ => ("<", "DESC", i64::MAX),
        };
        let sql = format!(
            "SELECT {key}, topic_id, {} FROM comments
             WHERE {condition} AND ({key}, topic_id, comment_id) {beyond} ($1, $2, $3)
             ORDER BY {key} {order}, topic_id {order}, comment_id {order} LIMIT $4",
            comments::COLUMNS
        );
        let (number, topic, comment) =
            after.map_or((start, "", ""), |(n, t, c)| (*n, t.as_str(), c.as_str()));
        let mut values = vec![number.into(), topic.into(), comment.into(), limit.value()];
        values.extend(user.map(Cell::value));
        self.database
            .select(Statement::new(sql, values), |row| {
                let (number, topic, comment) = (row.int()?, row.get()?, comments::read(row)?);
                Ok(((number, topic, comment.id.clone()), comment))
            })
            .await
    }

    /// In the order of their ids, from the first that is not less than `from`.
    pub async fn topic_headings(&self, from: &str, limit: u32) -> Result<Vec<TopicHeading>> {
        let statement = Statement::new(
            "SELECT topic_id, title, version FROM topics WHERE topic_id >= $1 AND version > 0 ORDER BY topic_id LIMIT $2",
            [from.into(), limit.value()],
        );
        self.database
            .select(statement, |row| {
                Ok(TopicHeading { id: row.get()?, title: row.get()?, version: row.get()? })
            })
            .await
    }
}
