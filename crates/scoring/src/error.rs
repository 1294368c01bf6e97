use std::sync::Arc;

use tokio::task::JoinError;
use tonic::Status;
use upthread_index::IndexError;
use upthread_inference::InferenceError;
use upthread_proto::{error::invalid, v1::ErrorReason};
use upthread_store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that is not the caller's fault. It can be cloned, since callers share work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the store failed: {0}")]
    Store(Arc<StoreError>),
    #[error("the index failed: {0}")]
    Index(Arc<IndexError>),
    #[error("the model `{0}` failed: {1}")]
    Model(String, InferenceError),
    #[error("the index was lost each time it was built")]
    IndexLost,
    #[error("too many {0} are waiting; try again shortly")]
    Overloaded(&'static str),
    #[error("the work was cut short: {0}")]
    Interrupted(Arc<JoinError>),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error.into())
    }
}

impl From<IndexError> for Error {
    fn from(error: IndexError) -> Self {
        Self::Index(error.into())
    }
}

impl From<JoinError> for Error {
    fn from(error: JoinError) -> Self {
        Self::Interrupted(error.into())
    }
}

impl Error {
    /// Whether it comes of one topic's data or a bug, and not of an outage or the load.
    pub fn is_poison(&self) -> bool {
        match self {
            Self::Store(cause) => cause.is_bad_data(),
            other => matches!(other, Self::Interrupted(_)),
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let reason = match &error {
            Error::Index(cause) if matches!(**cause, IndexError::Cursor) => {
                return invalid("page_token")(format!("is {cause}"));
            }
            Error::Store(_) if !error.is_poison() => ErrorReason::StoreUnavailable,
            Error::Index(_) | Error::IndexLost => ErrorReason::IndexUnavailable,
            Error::Model(..) => ErrorReason::ModelUnavailable,
            Error::Overloaded(_) => ErrorReason::Overloaded,
            Error::Store(_) | Error::Interrupted(_) => ErrorReason::Unspecified,
        };
        reason.status(error.to_string())
    }
}
