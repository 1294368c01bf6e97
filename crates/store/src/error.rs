use std::{io, time::Duration};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Sql(sqlx::Error),
    #[error("the database did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the database holds something that Upthread did not write: {0}")]
    Corrupt(String),
    #[error("the database was migrated by a newer Upthread (migration {0}); upgrade this one")]
    TooNew(i64),
    #[error("the database's encoding is {0}; create it with ENCODING 'UTF8'")]
    Encoding(String),
    /// Never quotes the URL, which may hold a password.
    #[error("{0}")]
    Url(String),
    #[error(transparent)]
    Folder(#[from] io::Error),
}

impl StoreError {
    pub(crate) fn corrupt(cause: impl ToString) -> Self {
        Self::Corrupt(cause.to_string())
    }
}

// Not `#[from]`: sqlx's messages already quote their source, which would then be printed twice.
impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<sqlx::migrate::MigrateError> for StoreError {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => Self::TooNew(version),
            other => Self::Sql(other.into()),
        }
    }
}
