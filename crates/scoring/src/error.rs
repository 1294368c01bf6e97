use std::sync::Arc;

use tokio::task::JoinError;
use tonic::Status;
use upthread_index::IndexError;
use upthread_inference::InferenceError;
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

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Index(cause) if matches!(*cause, IndexError::Cursor) => {
                Self::invalid_argument(format!("page_token is {cause}"))
            }
            Error::Store(cause) if matches!(*cause, StoreError::Corrupt(_)) => {
                Self::internal(message)
            }
            Error::Store(_) | Error::Index(_) | Error::IndexLost | Error::Model(..) => {
                Self::unavailable(message)
            }
            Error::Overloaded(_) => Self::resource_exhausted(message),
            Error::Interrupted(_) => Self::internal(message),
        }
    }
}
