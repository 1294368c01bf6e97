use async_trait::async_trait;
use upthread_domain::{Ballot, BallotKey, CommentId, TopicId, User, UserId};

pub type FetchError = Box<dyn std::error::Error + Send + Sync>;

/// Where factors find what a comment's own row lacks. Each call gives those that exist, in no order.
#[async_trait]
pub trait FactorStore: Send + Sync {
    async fn users(&self, _ids: &[UserId]) -> Result<Vec<User>, FetchError> {
        Ok(Vec::new())
    }

    async fn ballots(&self, _keys: &[BallotKey]) -> Result<Vec<(BallotKey, Ballot)>, FetchError> {
        Ok(Vec::new())
    }

    async fn texts(
        &self,
        _topic: &TopicId,
        _ids: &[CommentId],
    ) -> Result<Vec<(CommentId, String)>, FetchError> {
        Ok(Vec::new())
    }
}

/// For comments that are stored nowhere, such as simulated ones.
pub struct NoStore;

impl FactorStore for NoStore {}
