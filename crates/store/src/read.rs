//! What scoring and serving read.
//!
//! No read needs a snapshot. A caller reads the topic first, so the rows are at least as new as
//! its version, and any that are newer will come up again when it next catches up.

use upthread_domain::{Comment, CommentId, List, Ordinal, Topic, TopicId, Version};

use crate::{
    Result, Store,
    cell::Cell,
    database::{Row, Statement, Value},
    record::{comments, topics},
};

pub(crate) const BY_TOPIC: &str = "topic_id = column1";
pub(crate) const BY_COMMENT: &str = "topic_id = column1 AND comment_id = column2";

const LISTED_FROM: &str = "listed = 1 AND ordinal >= $3 ORDER BY ordinal LIMIT $4";

impl Store {
    /// A topic that no event has named is an empty one.
    pub async fn topic(&self, id: &TopicId) -> Result<Topic> {
        let found = self.topics(std::slice::from_ref(id)).await?.pop();
        Ok(found.unwrap_or_else(|| Topic::unknown(id.clone())))
    }

    /// Those that exist, in no order.
    pub async fn topics(&self, ids: &[TopicId]) -> Result<Vec<Topic>> {
        let sql = self.database.lookup(&topics::columns(), "topics", BY_TOPIC);
        self.select(Statement::batch(sql, ids.iter().map(|id| vec![id.value()])), topics::read)
            .await
    }

    pub async fn comment(&self, topic: &TopicId, id: &CommentId) -> Result<Option<Comment>> {
        Ok(self.comments(topic, std::slice::from_ref(id)).await?.pop())
    }

    /// Those that exist, in no order.
    pub async fn comments(&self, topic: &TopicId, ids: &[CommentId]) -> Result<Vec<Comment>> {
        let sql = self.database.lookup(&comments::columns(), "comments", BY_COMMENT);
        self.select(by_comment(sql, topic, ids), comments::read).await
    }

    /// Those that exist, in no order.
    pub async fn texts(
        &self,
        topic: &TopicId,
        ids: &[CommentId],
    ) -> Result<Vec<(CommentId, String)>> {
        let sql = self.database.lookup("comment_id, text", "texts", BY_COMMENT);
        self.select(by_comment(sql, topic, ids), |row| Ok((row.get()?, row.get()?))).await
    }

    /// A list's entries in ordinal order, starting at `from`.
    pub async fn listed(&self, list: &List, from: Ordinal, limit: u32) -> Result<Vec<Comment>> {
        let more = [from.value(), limit.value()];
        self.select(in_list(&comments::columns(), list, LISTED_FROM, more), comments::read).await
    }

    /// As [`Self::listed`], without the cost of the whole rows.
    pub async fn listed_ids(
        &self,
        list: &List,
        from: Ordinal,
        limit: u32,
    ) -> Result<Vec<(Ordinal, CommentId)>> {
        let more = [from.value(), limit.value()];
        self.select(in_list("ordinal, comment_id", list, LISTED_FROM, more), numbered).await
    }

    /// A list's pinned comments, the latest pin first.
    pub async fn pins(&self, list: &List) -> Result<Vec<(Ordinal, CommentId)>> {
        let pinned = "pinned = 1 ORDER BY pin_at DESC, created_at, comment_id";
        self.select(in_list("ordinal, comment_id", list, pinned, []), numbered).await
    }

    /// The comments at home in a list, listed or not, that have changed after a version.
    pub async fn changed(&self, list: &List, since: Version, limit: u32) -> Result<Vec<Comment>> {
        let changed = "version > 0 AND version > $3 ORDER BY version LIMIT $4";
        let more = [since.value(), limit.value()];
        self.select(in_list(&comments::columns(), list, changed, more), comments::read).await
    }

    pub(crate) async fn select<T: Send>(
        &self,
        statement: Statement<'_>,
        read: impl FnMut(&mut Row<'_>) -> Result<T> + Send,
    ) -> Result<Vec<T>> {
        self.database.reader().await?.all(statement, read).await
    }
}

fn by_comment<'a>(sql: String, topic: &'a TopicId, ids: &'a [CommentId]) -> Statement<'a> {
    Statement::batch(sql, ids.iter().map(|id| vec![topic.value(), id.value()]))
}

fn in_list<'a, const N: usize>(
    columns: &str,
    list: &'a List,
    condition: &str,
    more: [Value<'a>; N],
) -> Statement<'a> {
    Statement::new(
        format!(
            "SELECT {columns} FROM comments WHERE topic_id = $1 AND parent_id = $2 AND {condition}"
        ),
        [list.topic.value(), list.parent.value()].into_iter().chain(more).collect::<Vec<_>>(),
    )
}

fn numbered(row: &mut Row<'_>) -> Result<(Ordinal, CommentId)> {
    Ok((row.get()?, row.get()?))
}
