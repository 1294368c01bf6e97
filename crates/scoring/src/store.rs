use async_trait::async_trait;
use upthread_domain::{Ballot, BallotKey, Comment, CommentId, Thread, Time, TopicId, User, UserId};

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

    /// For each comment in turn, at most [`LATEST_REPLIES`].
    async fn latest_replies(
        &self,
        _topic: &TopicId,
        _comments: &[&Comment],
    ) -> Result<Vec<Vec<Reply>>, FetchError> {
        Ok(Vec::new())
    }

    /// The thread and parent of each of the user's replies.
    async fn replies_by(
        &self,
        _topic: &TopicId,
        _user: &UserId,
    ) -> Result<Vec<(Thread, CommentId)>, FetchError> {
        Ok(Vec::new())
    }
}

/// How many of a comment's replies its factors look at, so that a vote on it has a bounded cost.
pub const LATEST_REPLIES: u32 = 1000;

pub struct Reply {
    pub thread: Thread,
    pub parent: CommentId,
    pub author: Option<UserId>,
    pub created: Time,
}

/// For comments that are stored nowhere, such as simulated ones.
pub struct NoStore;

impl FactorStore for NoStore {}
