//! Who has replied to a comment, and when.

use std::collections::HashMap;

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::{Comment, CommentId, Thread, TopicId, UserId};
use upthread_scoring::{LATEST_REPLIES, Reply};

use crate::Store;

const COLUMNS: &str = "thread, parent_id, author_id, created_at";
const MOST_BY_ONE_AUTHOR: u32 = 10_000;

impl Store {
    /// For each comment, the latest of its visible replies: at any depth for a top-level comment,
    /// and otherwise the direct ones.
    pub async fn latest_replies(
        &self,
        topic: &TopicId,
        comments: &[&Comment],
    ) -> Result<Vec<Vec<Reply>>> {
        let (roots, others): (Vec<&Comment>, Vec<_>) =
            comments.iter().partition(|c| c.parent.is_none());
        let (mut by_thread, mut by_parent) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let roots = roots.iter().map(|root| (root.thread.value(), root.thread_replies)).collect();
        for reply in self.replies(topic, "parent_id <> '' AND thread", roots).await? {
            by_thread.entry(reply.thread).or_default().push(reply);
        }
        let others = others.iter().map(|other| (other.id.value(), other.replies)).collect();
        for reply in self.replies(topic, "listed = 1 AND parent_id", others).await? {
            by_parent.entry(reply.parent.clone()).or_default().push(reply);
        }
        let replies = |comment: &&Comment| match comment.parent {
            None => by_thread.remove(&comment.thread),
            Some(_) => by_parent.remove(&comment.id),
        };
        Ok(comments.iter().map(replies).map(Option::unwrap_or_default).collect())
    }

    /// The thread and parent of each of the user's latest visible replies in the topic.
    pub async fn replies_by(
        &self,
        topic: &TopicId,
        user: &UserId,
    ) -> Result<Vec<(Thread, CommentId)>> {
        let statement = Statement::new(
            "SELECT thread, parent_id FROM comments
             WHERE author_id <> '' AND author_id = $1 AND topic_id = $2 AND visible + 0 = 1 AND parent_id <> ''
             ORDER BY ordinal DESC LIMIT $3",
            [user.value(), topic.value(), MOST_BY_ONE_AUTHOR.value()],
        );
        self.database.select(statement, |row| Ok((row.get()?, row.get()?))).await
    }

    /// `home` ends with the column that the keys are of. Each key comes with its number of replies.
    /// The short lists are read together, and each long one apart, with a limit.
    async fn replies(
        &self,
        topic: &TopicId,
        home: &str,
        keys: Vec<(Value<'_>, u32)>,
    ) -> Result<Vec<Reply>> {
        let (short, long): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|(_, size)| *size <= LATEST_REPLIES);
        let condition = format!("topic_id = column1 AND visible = 1 AND {home} = column2");
        let sql = self.database.lookup(COLUMNS, "comments", &condition);
        let short = short.into_iter().map(|(key, _)| vec![topic.value(), key]);
        let mut replies = self.database.select(Statement::batch(sql, short), read).await?;
        for (key, _) in long {
            let sql = format!(
                "SELECT {COLUMNS} FROM comments WHERE topic_id = $1 AND visible = 1 AND {home} = $2
                 ORDER BY ordinal DESC LIMIT {LATEST_REPLIES}"
            );
            replies.extend(
                self.database.select(Statement::new(sql, [topic.value(), key]), read).await?,
            );
        }
        Ok(replies)
    }
}

fn read(row: &mut Row<'_>) -> Result<Reply> {
    Ok(Reply { thread: row.get()?, parent: row.get()?, author: row.get()?, created: row.get()? })
}
