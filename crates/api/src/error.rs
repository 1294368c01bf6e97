use std::sync::Arc;

use tokio::task::JoinError;
use tonic::Status;
use upthread_db::DbError;
use upthread_index::IndexError;
use upthread_proto::v1::ErrorReason;
use upthread_scoring::ScoringError;

use crate::{invalid, refuse};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that is not the caller's fault. It can be cloned, since callers share work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the store failed: {0}")]
    Store(Arc<DbError>),
    #[error("the index failed: {0}")]
    Index(Arc<IndexError>),
    #[error(transparent)]
    Scoring(Arc<ScoringError>),
    #[error("the index was lost each time it was built")]
    IndexLost,
    #[error("too many {0} are waiting; try again shortly")]
    Overloaded(&'static str),
    #[error("the process is shutting down")]
    Stopping,
    #[error("the work was cut short: {0}")]
    Interrupted(Arc<JoinError>),
}

impl From<DbError> for Error {
    fn from(error: DbError) -> Self {
        Self::Store(error.into())
    }
}

impl From<IndexError> for Error {
    fn from(error: IndexError) -> Self {
        Self::Index(error.into())
    }
}

impl From<ScoringError> for Error {
    fn from(error: ScoringError) -> Self {
        match error {
            ScoringError::Fetch(cause) => match cause.downcast::<DbError>() {
                Ok(cause) => Self::Store(cause.into()),
                Err(other) => Self::Scoring(ScoringError::Fetch(other).into()),
            },
            other => Self::Scoring(other.into()),
        }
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
            Self::Scoring(cause) => !matches!(**cause, ScoringError::Model(..)),
            Self::Interrupted(_) => true,
            Self::Index(_) | Self::IndexLost | Self::Overloaded(_) | Self::Stopping => false,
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
            Error::Stopping => ErrorReason::StoreUnavailable,
            Error::Scoring(_) if !error.is_poison() => ErrorReason::ModelUnavailable,
            Error::Overloaded(_) => ErrorReason::Overloaded,
            Error::Store(_) | Error::Scoring(_) | Error::Interrupted(_) => ErrorReason::Unspecified,
        };
        refuse(reason, error.to_string())
    }
}
