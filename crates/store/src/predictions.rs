//! How far the stored models have got through each topic, so that a new comment costs one row.

use upthread_domain::{Comment, CommentId, TopicId, Version};

use crate::{
    Result, Store,
    cell::Cell,
    database::Statement,
    record::{comments, upsert},
};

impl Store {
    /// 0 if the progress on record is that of other models. `models` is a hash of them.
    pub async fn predicted_version(&self, topic: &TopicId, models: i64) -> Result<Version> {
        let sql = "SELECT version FROM predictions WHERE topic_id = $1 AND models = $2";
        let found =
            self.select(Statement::new(sql, [topic.value(), models.into()]), |row| row.get());
        Ok(found.await?.pop().unwrap_or(0))
    }

    pub async fn set_predicted_version(
        &self,
        topic: &TopicId,
        models: i64,
        version: Version,
    ) -> Result<()> {
        let row = vec![topic.value(), models.into(), version.value()];
        let statement =
            Statement::batch(upsert("predictions", "topic_id", "models, version"), [row]);
        self.database.writer().await?.execute(statement).await.map(drop)
    }

    /// Visible comments in the order of their last change, after a version or, with an id, after
    /// that comment of that version.
    pub async fn changed_anywhere(
        &self,
        topic: &TopicId,
        (version, id): (Version, Option<&CommentId>),
        limit: u32,
    ) -> Result<Vec<Comment>> {
        let from = version + u64::from(id.is_none());
        let sql = format!(
            "SELECT {} FROM comments
             WHERE topic_id = $1 AND version > 0 AND version >= $2 AND visible = 1
               AND (version > $2 OR comment_id > $3)
             ORDER BY version, comment_id LIMIT $4",
            comments::columns()
        );
        let parameters =
            [topic.value(), from.value(), id.map_or("", CommentId::as_str).into(), limit.value()];
        self.select(Statement::new(sql, parameters), comments::read).await
    }
}
