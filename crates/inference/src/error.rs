use std::error::Error;
use std::time::Duration;

/// Why a batch has no values.
#[derive(Clone, Debug, thiserror::Error)]
pub enum InferenceError {
    #[error("the model server is resting after several failures")]
    Resting,
    #[error("`{0}` is not a model server's address, such as http://127.0.0.1:8081")]
    Address(String),
    #[error("the input columns differ in length")]
    UnevenColumns,
    #[error("the model server did not answer within {0:?}")]
    Deadline(Duration),
    #[error("the call to the model server failed: {0}")]
    Call(String),
    #[error("the model's answer cannot be used: {0}")]
    Answer(String),
}

impl InferenceError {
    /// Gives the root cause, because the outer ones say little more than "transport error".
    pub(crate) fn transport(error: &(dyn Error + 'static)) -> Self {
        let causes = std::iter::successors(Some(error), |&error| error.source());
        Self::Call(causes.last().unwrap_or(error).to_string())
    }

    pub(crate) fn status(status: &tonic::Status) -> Self {
        match status.source() {
            Some(cause) => Self::transport(cause),
            None => Self::Call(format!("{:?}: {}", status.code(), status.message())),
        }
    }
}
