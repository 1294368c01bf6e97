use std::{borrow::Cow, io, time::Duration};

use sqlx::{error::ErrorKind, postgres::PgDatabaseError, sqlite::SqliteError};

/// How PostgreSQL's codes start for a bad value, a value past a limit, and a damaged table or index.
const CODES_OF_BAD_DATA: [&str; 4] = ["22", "54", "XX001", "XX002"];

/// How PostgreSQL's codes start for what passes by itself: a lost connection, a transaction that has
/// failed already or idled too long, a deadlock, too many clients, a lock's timeout, and a cancellation or a shutdown.
const POSTGRES_PASSING: [&str; 7] = ["08", "25P02", "25P03", "40", "53300", "55P03", "57"];

/// SQLite's for a busy database, a locked table and a cancelled statement. They are a code's low byte.
const SQLITE_PASSING: [i32; 3] = [5, 6, 9];

pub type Result<T, E = DbError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum DbError {
    #[error("{}", describe(.0))]
    Sql(sqlx::Error),
    #[error("the database did not answer within {0:?}")]
    Timeout(Duration),
    #[error("a long read, such as a backup, keeps erased rows in the log until it ends")]
    LogInUse,
    #[error("the database holds something that Upthread did not write: {0}")]
    Corrupt(String),
    #[error("the database was migrated by a newer Upthread (migration {0}); upgrade this one")]
    TooNew(i64),
    #[error("the database lacks migration {0}; run `upthread migrate` on the primary")]
    NotMigrated(i64),
    #[error(
        "this user may not apply migration {0} ({1}); run `upthread migrate` as one who may change the schema"
    )]
    MayNotMigrate(i64, String),
    #[error("the server is a standby, and not the primary")]
    Standby,
    #[error("one host is read-only, and another, which may have replaced it, takes no writes")]
    MaybeReplaced,
    #[error("it is not a standby of the database at --database-url")]
    StrangeStandby,
    #[error("Citus's standbys can't be read from, since each node's is behind by its own lag")]
    CitusStandby,
    #[error(
        "Citus is not installed in this database; run CREATE EXTENSION citus, and add its workers"
    )]
    NoCitus,
    #[error("one of Citus's workers is out of reach: {0}")]
    CitusWorker(String),
    #[error(
        "one of Citus's workers missed the end of a commit; Citus finishes it within citus.recover_2pc_interval"
    )]
    HalfCommitted,
    #[error("the database's encoding is {0}; create it with ENCODING 'UTF8'")]
    Encoding(String),
    #[error(
        "{0}. If that is lost, start once with --reset-hash-key, and every device and network will count as new"
    )]
    HashSecret(String),
    /// Never quotes the URL, which may hold a password.
    #[error("{0}")]
    Url(String),
    #[error(transparent)]
    Folder(#[from] io::Error),
}

impl DbError {
    /// Whether the rows or values at hand are the cause, so that waiting won't help. A database that
    /// answers may still be read-only, full or slow, so what is not known to be so is an outage.
    pub fn is_bad_data(&self) -> bool {
        match self {
            Self::Corrupt(_) | Self::Sql(sqlx::Error::ColumnDecode { .. }) => true,
            Self::Sql(sqlx::Error::Database(error)) => {
                let code = error.try_downcast_ref().map_or("", PgDatabaseError::code);
                let breaks_a_constraint = error.kind() != ErrorKind::Other;
                breaks_a_constraint || CODES_OF_BAD_DATA.iter().any(|start| code.starts_with(start))
            }
            _ => false,
        }
    }

    /// The database's own words, if it refused for a cause that someone has to mend. Causes are too
    /// many to list, so all count but the values at hand and what is known to pass.
    pub(crate) fn write_refusal(&self) -> Option<&str> {
        let Self::Sql(sqlx::Error::Database(error)) = self else { return None };
        let code = error.code()?;
        let passes = match error.try_downcast_ref::<SqliteError>() {
            Some(_) => code.parse().is_ok_and(|code: i32| SQLITE_PASSING.contains(&(code & 0xff))),
            None => POSTGRES_PASSING.iter().any(|start| code.starts_with(start)),
        };
        let is_refusal = !passes && !self.is_bad_data();
        is_refusal.then(|| error.message())
    }

    /// Whether no fit server could be reached, as against one that refused the login or the data.
    pub fn is_out_of_reach(&self) -> bool {
        match self {
            Self::Timeout(_) | Self::Sql(sqlx::Error::PoolTimedOut) => true,
            // A certificate that is not trusted is invalid data.
            Self::Sql(sqlx::Error::Io(error)) => error.kind() != io::ErrorKind::InvalidData,
            _ => self.is_refused_for_now(),
        }
    }

    /// Whether a connection is worth trying again at once.
    pub(crate) fn is_refused_for_now(&self) -> bool {
        match self {
            Self::Standby | Self::MaybeReplaced => true,
            Self::Sql(sqlx::Error::Io(error)) => error.kind() == io::ErrorKind::ConnectionRefused,
            Self::Sql(sqlx::Error::Database(error)) => error.is_transient_in_connect_phase(),
            _ => false,
        }
    }

    pub(crate) fn is_deadlock(&self) -> bool {
        self.code().is_some_and(|code| code == "40P01")
    }

    pub(crate) fn code(&self) -> Option<Cow<'_, str>> {
        let Self::Sql(sqlx::Error::Database(error)) = self else { return None };
        error.code()
    }

    pub fn corrupt(cause: impl ToString) -> Self {
        Self::Corrupt(cause.to_string())
    }
}

/// sqlx would add the line in PostgreSQL's own source code.
fn describe(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => format!("the database says: {}", error.message()),
        other => other.to_string(),
    }
}

// Not `#[from]`: sqlx's messages already quote their source, which would then be printed twice.
impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<sqlx::migrate::MigrateError> for DbError {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => Self::TooNew(version),
            other => Self::Sql(other.into()),
        }
    }
}
