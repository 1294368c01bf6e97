//! Goes through the keys of a table, a part at a time.

use upthread_db::{Cell, Result, Statement, Value};
use upthread_domain::{CommentId, TopicId, UserId};

use super::deeds::KEY;
use crate::BoardStore;

/// With the columns that each gives.
pub enum Source<'a> {
    /// The topic.
    Topics,
    /// The topic and comment.
    Comments,
    /// The user, topic and comment.
    Votes,
    /// The user, action, topic and source.
    Awards,
    /// A deed's key. These are all deeds, or those of a topic, or those of one comment in it.
    Deeds(Option<&'a TopicId>, Option<&'a CommentId>),
    /// A deed's key. These are what a user did or received.
    DeedsOf(&'a UserId),
    /// The topic and comment of each direct reply to this one.
    Replies(&'a TopicId, &'a CommentId),
    /// The topic, unit and period of each hour with a view.
    Hours,
    /// The user and week.
    Weeks,
    /// The user.
    Erased,
}

impl BoardStore {
    /// `after` is empty, or the last row of an earlier call.
    pub async fn scan(
        &self,
        source: &Source<'_>,
        after: &[String],
        limit: u32,
    ) -> Result<Vec<Vec<String>>> {
        let (table, key, condition, mut values) = match source {
            Source::Topics => ("topics", "topic_id", "true", vec![]),
            Source::Comments => ("comments", "topic_id, comment_id", "true", vec![]),
            Source::Votes => ("votes", "user_id, topic_id, comment_id", "true", vec![]),
            Source::Awards => ("awards", "user_id, action, topic_id, source", "true", vec![]),
            Source::Deeds(None, _) => ("deeds", KEY, "true", vec![]),
            Source::Deeds(Some(topic), None) => {
                ("deeds", KEY, "topic_id = $1", vec![topic.value()])
            }
            Source::Deeds(Some(topic), Some(comment)) => (
                "deeds",
                KEY,
                "topic_id = $1 AND comment_id = $2",
                vec![topic.value(), comment.value()],
            ),
            Source::DeedsOf(user) => (
                "deeds",
                KEY,
                "(actor <> '' AND actor = $1 OR receiver <> '' AND receiver = $1)",
                vec![user.value()],
            ),
            Source::Replies(topic, parent) => (
                "deeds",
                "topic_id, comment_id",
                "parent_id <> '' AND topic_id = $1 AND parent_id = $2",
                vec![topic.value(), parent.value()],
            ),
            Source::Erased => ("users", "user_id", "standing = 3", vec![]),
            Source::Hours => ("activity", "topic_id, unit, period", "unit = 'hour'", vec![]),
            Source::Weeks => ("weeks", "user_id, week", "true", vec![]),
        };
        // An index is entered at the right place only if the columns that are fixed are left out.
        let fixed = match source {
            Source::Deeds(..) => values.len(),
            Source::Replies(..) => 1,
            _ => 0,
        };
        let columns: Vec<_> = key.split(", ").collect();
        let (free, mut beyond) = (columns[fixed..].join(", "), Vec::new());
        for column in fixed..columns.len() {
            values.push(Value::from(after.get(column).map_or("", String::as_str)));
            beyond.push(format!("${}", values.len()));
        }
        let sql = format!(
            "SELECT {key} FROM {table} WHERE {condition} AND ({free}) > ({}) ORDER BY {free} LIMIT {limit}",
            beyond.join(", ")
        );
        self.database
            .select(Statement::new(sql, values), |row| columns.iter().map(|_| row.get()).collect())
            .await
    }
}
