//! What factors fetch from beyond a comment's own row.

use async_trait::async_trait;
use upthread_domain::{Ballot, BallotKey, Comment, CommentId, Thread, TopicId, User, UserId};
use upthread_scoring::{FactorStore, FetchError, Reply};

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

    async fn latest_replies(
        &self,
        topic: &TopicId,
        comments: &[&Comment],
    ) -> Result<Vec<Vec<Reply>>, FetchError> {
        Ok(self.latest_replies(topic, comments).await?)
    }

    async fn replies_by(
        &self,
        topic: &TopicId,
        user: &UserId,
    ) -> Result<Vec<(Thread, CommentId)>, FetchError> {
        Ok(self.replies_by(topic, user).await?)
    }
}
