//! How far the stored models have got through each topic, so that a new comment costs one row.

use upthread_db::{Cell, Result, Statement, upsert};
use upthread_domain::{TopicId, Version};

use crate::Store;

impl Store {
    /// 0 if the progress on record is that of other models. `models` is a hash of them.
    pub async fn predicted_version(&self, topic: &TopicId, models: i64) -> Result<Version> {
        let sql = "SELECT version FROM predictions WHERE topic_id = $1 AND models = $2";
        let found = self
            .database
            .select(Statement::new(sql, [topic.value(), models.into()]), |row| row.get());
        Ok(found.await?.pop().unwrap_or(Version::NONE))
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
}
