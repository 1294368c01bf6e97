//! Finds comments across all topics, for the people who look after a site.

use upthread_db::{Cell, Result, Statement, Value};
use upthread_domain::{Comment, CommentId, TopicId, UserId};

use crate::{Store, record::comments};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommentList {
    /// Oldest first.
    Pending,
    /// Most reported first.
    Reported,
    /// The latest deletion first.
    Deleted,
    /// Newest first. Only for one author, since no index holds all comments in that order.
    Posted,
}

pub struct CommentFilter {
    pub list: CommentList,
    pub topic: Option<TopicId>,
    pub author: Option<UserId>,
}

/// A comment's place in a list's order, from which the next page goes on.
pub type Place = (i64, TopicId, CommentId);

impl Store {
    pub async fn find_comments(
        &self,
        filter: &CommentFilter,
        after: Option<&Place>,
        limit: u32,
    ) -> Result<Vec<(Place, Comment)>> {
        let (key, beyond, order, start) = match filter.list {
            CommentList::Pending => ("created_at", ">", "ASC", i64::MIN),
            CommentList::Reported => ("reports", "<", "DESC", i64::MAX),
            CommentList::Deleted => ("deleted_at", "<", "DESC", i64::MAX),
            CommentList::Posted => ("created_at", "<", "DESC", i64::MAX),
        };
        let (number, topic, comment) =
            after.map_or((start, "", ""), |(n, t, c)| (*n, t.as_str(), c.as_str()));
        let mut values = vec![number.into(), topic.into(), comment.into(), limit.value()];
        let sql = format!(
            "SELECT {key}, topic_id, {} FROM {} AND ({key}, topic_id, comment_id) {beyond} ($1, $2, $3)
             ORDER BY {key} {order}, topic_id {order}, comment_id {order} LIMIT $4",
            comments::COLUMNS,
            rows(filter, &mut values),
        );
        self.database
            .select(Statement::new(sql, values), |row| {
                let (number, topic, comment) = (row.int()?, row.get()?, comments::read(row)?);
                Ok(((number, topic, comment.id.clone()), comment))
            })
            .await
    }

    /// Stops counting at `limit`.
    pub async fn count_found(&self, filter: &CommentFilter, limit: u32) -> Result<u32> {
        let mut values = vec![limit.value()];
        let sql = format!(
            "SELECT count(*) FROM (SELECT 1 FROM {} LIMIT $1) AS found",
            rows(filter, &mut values)
        );
        let counts = self.database.select(Statement::new(sql, values), |row| row.get());
        Ok(counts.await?.pop().unwrap_or_default())
    }
}

/// Tables and a condition. Adds its parameters to `values`.
fn rows<'a>(filter: &'a CommentFilter, values: &mut Vec<Value<'a>>) -> String {
    // A ban shows at once, though a job has yet to take its user's comments out of these indexes.
    let unsanctioned = "comments LEFT JOIN sanctions ON user_id = author_id WHERE user_id IS NULL";
    let mut sql = match filter.list {
        CommentList::Pending => format!("{unsanctioned} AND pending = 1"),
        CommentList::Reported => format!("{unsanctioned} AND reports > 0"),
        CommentList::Deleted => "comments WHERE deleted_at >= 0".into(),
        CommentList::Posted => "comments WHERE author_id <> ''".into(),
    };
    if let Some(topic) = &filter.topic {
        values.push(topic.value());
        sql += &format!(" AND topic_id = ${}", values.len());
    }
    if let Some(author) = &filter.author {
        values.push(author.value());
        sql += &format!(" AND author_id <> '' AND author_id = ${}", values.len());
    }
    sql
}
