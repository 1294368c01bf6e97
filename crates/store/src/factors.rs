//! What factors fetch from beyond a comment's own row.

use async_trait::async_trait;
use upthread_domain::{Ballot, BallotKey, CommentId, TopicId, User, UserId};
use upthread_scoring::{FactorStore, FetchError};

use crate::Store;

#[async_trait]
impl FactorStore for Store {
    async fn users(&self, ids: &[UserId]) -> Result<Vec<User>, FetchError> {
        Ok(self.users(ids).await?)
    }

    async fn ballots(&self, keys: &[BallotKey]) -> Result<Vec<(BallotKey, Ballot)>, FetchError> {
        Ok(self.ballots(keys).await?)
    }

    async fn texts(
        &self,
        topic: &TopicId,
        ids: &[CommentId],
    ) -> Result<Vec<(CommentId, String)>, FetchError> {
        Ok(self.texts(topic, ids).await?)
    }
}
