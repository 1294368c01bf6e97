use tokio::task::JoinError;
use upthread_inference::InferenceError;

use crate::FetchError;

pub type Result<T, E = ScoringError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ScoringError {
    #[error("a factor could not be fetched: {0}")]
    Fetch(#[from] FetchError),
    #[error("the model `{0}` failed: {1}")]
    Model(String, InferenceError),
    /// A policy is checked against the registry, so this is a bug.
    #[error("the factor `{0}` has no value here")]
    NoValue(String),
    #[error("the work was cut short: {0}")]
    Interrupted(#[from] JoinError),
}
