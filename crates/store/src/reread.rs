//! How far the stored comments have been read again since an upgrade.

use upthread_db::{Cell, Result, Statement};

use crate::{CommentKey, Store};

impl Store {
    /// The next comments in the order of their keys, each with its text, which may be empty.
    pub async fn next_to_reread(&self, limit: u32) -> Result<Vec<(CommentKey, String)>> {
        let progress = Statement::new("SELECT topic_id, comment_id FROM reread_progress", []);
        let last = self
            .database
            .select(progress, |row| Ok((row.text()?.to_owned(), row.text()?.to_owned())));
        let Some((topic, comment)) = last.await?.pop() else { return Ok(Vec::new()) };
        let next = Statement::new(
            "SELECT topic_id, comment_id, coalesce((SELECT text FROM texts
                WHERE texts.topic_id = comments.topic_id AND texts.comment_id = comments.comment_id), '')
             FROM comments WHERE (topic_id, comment_id) > ($1, $2) ORDER BY topic_id, comment_id LIMIT $3",
            [topic.as_str().into(), comment.as_str().into(), limit.value()],
        );
        let rows = self.database.select(next, |row| {
            Ok(((row.get()?, row.get()?), String::from_utf8_lossy(row.bytes()?).into_owned()))
        });
        rows.await
    }

    /// `None` says that all are done.
    pub async fn set_last_reread(&self, last: Option<&CommentKey>) -> Result<()> {
        let statement = match last {
            Some((topic, comment)) => Statement::new(
                "UPDATE reread_progress SET topic_id = $1, comment_id = $2",
                [topic.value(), comment.value()],
            ),
            None => Statement::new("DELETE FROM reread_progress", []),
        };
        self.database.writer().await?.execute(statement).await.map(drop)
    }
}
