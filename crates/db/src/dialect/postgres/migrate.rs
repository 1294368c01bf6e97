//! Brings the schema up to date.
//!
//! It keeps sqlx's table, but not its migrator. That takes a session's lock, which a pooler would
//! pass on to another client, and needs the right to create tables even with nothing to do.

use sqlx::{
    AssertSqlSafe, Executor, PgConnection, Row,
    migrate::{MigrateError, Migration},
    postgres::PgRow,
};

use super::{Lock, shards};
use crate::{
    DbError, Result,
    dialect::{in_time, migrator},
};

const MIGRATIONS: &[(&str, &str)] = &[
    ("comments", include_str!("../../../migrations/postgres/0001_comments.sql")),
    ("experiments", include_str!("../../../migrations/postgres/0002_experiments.sql")),
    ("boards", include_str!("../../../migrations/postgres/0003_boards.sql")),
    ("facts", include_str!("../../../migrations/postgres/0004_facts.sql")),
    ("keyed hashes", include_str!("../../../migrations/postgres/0005_keyed_hashes.sql")),
    ("board queue", include_str!("../../../migrations/postgres/0006_board_queue.sql")),
    ("expected likes", include_str!("../../../migrations/postgres/0007_expected_likes.sql")),
    ("text", include_str!("../../../migrations/postgres/0008_text.sql")),
    ("export", include_str!("../../../migrations/postgres/0009_export.sql")),
    ("moderation", include_str!("../../../migrations/postgres/0010_moderation.sql")),
    ("visitors", include_str!("../../../migrations/postgres/0011_visitors.sql")),
    ("reviews", include_str!("../../../migrations/postgres/0012_reviews.sql")),
    ("partitions", include_str!("../../../migrations/postgres/0013_partitions.sql")),
    ("accounts", include_str!("../../../migrations/postgres/0014_accounts.sql")),
    ("counts", include_str!("../../../migrations/postgres/0015_counts.sql")),
    ("sanctions", include_str!("../../../migrations/postgres/0016_sanctions.sql")),
    ("signals since", include_str!("../../../migrations/postgres/0017_signals_since.sql")),
];

const HISTORY: &str = "CREATE TABLE IF NOT EXISTS _sqlx_migrations (
    version BIGINT PRIMARY KEY, description TEXT NOT NULL,
    installed_on TIMESTAMPTZ NOT NULL DEFAULT now(), success BOOLEAN NOT NULL,
    checksum BYTEA NOT NULL, execution_time BIGINT NOT NULL)";

const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// Each migration commits by itself. Returns how many this call applied.
pub(super) async fn run(connection: &mut PgConnection) -> Result<usize> {
    let mut applied = 0;
    while let Some(Migration { version, .. }) = next(connection).await? {
        applied +=
            usize::from(apply_next(connection).await.map_err(
                |error| match error.code().as_deref() {
                    Some(INSUFFICIENT_PRIVILEGE) => {
                        DbError::MayNotMigrate(version, error.to_string())
                    }
                    _ => error,
                },
            )?);
    }
    Ok(applied)
}

/// Fails unless the schema is this release's.
pub(super) async fn check(connection: &mut PgConnection) -> Result<()> {
    next(connection).await?.map_or(Ok(()), |lacking| Err(DbError::NotMigrated(lacking.version)))
}

/// Does nothing if that has been done. A running site's writes take their tables in another order.
pub(super) async fn distribute(connection: &mut PgConnection) -> Result<()> {
    const RETRIES: usize = 20;
    for _ in 0..RETRIES {
        match try_to_distribute(connection).await {
            Err(error) if error.is_deadlock() => execute(connection, "ROLLBACK".into()).await?,
            outcome => return outcome,
        };
    }
    try_to_distribute(connection).await
}

async fn try_to_distribute(connection: &mut PgConnection) -> Result<()> {
    take_turn(connection).await?;
    if !is_true(connection, shards::IS_INSTALLED).await? {
        return Err(DbError::NoCitus);
    }
    if !is_true(connection, shards::IS_DISTRIBUTED).await? {
        execute(connection, shards::distribution()).await?;
    }
    execute(connection, "COMMIT".into()).await.map(drop)
}

/// False if another process was first.
async fn apply_next(connection: &mut PgConnection) -> Result<bool> {
    take_turn(connection).await?;
    let migration = next(connection).await?;
    if let Some(Migration { version, description, sql, checksum, .. }) = &migration {
        let record = format!(
            "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
             VALUES ({version}, '{description}', true, decode('{}', 'hex'), 0)",
            hex::encode(checksum)
        );
        for sql in [HISTORY.into(), sql.as_str().into(), record] {
            execute(connection, sql).await?;
        }
    }
    execute(connection, "COMMIT".into()).await.map(|_| migration.is_some())
}

/// Begins a transaction that may read whole tables, and take as long as that needs.
async fn take_turn(connection: &mut PgConnection) -> Result<()> {
    let begin = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;
         SET LOCAL enable_seqscan = on; SELECT pg_advisory_xact_lock({})",
        Lock::Migration
    );
    execute(connection, begin).await.map(drop)
}

/// The first migration that the database lacks.
async fn next(connection: &mut PgConnection) -> Result<Option<Migration>> {
    let mut known = Vec::from_iter(migrator(MIGRATIONS).iter().cloned()).into_iter();
    // `to_regclass` reads a cache, which misses a table that was made during the wait for the lock.
    let has_history = "EXISTS (SELECT FROM pg_class WHERE relname = '_sqlx_migrations' AND pg_table_is_visible(oid))";
    if is_true(connection, has_history).await? {
        let history = "SELECT version, encode(checksum, 'hex') FROM _sqlx_migrations ORDER BY 1";
        for row in in_time(execute(connection, history.into())).await? {
            let (version, checksum): (i64, &str) = (row.try_get(0)?, row.try_get(1)?);
            let ours = known.next().ok_or(DbError::TooNew(version))?;
            if hex::encode(ours.checksum) != checksum {
                return Err(MigrateError::VersionMismatch(version).into());
            }
        }
    }
    Ok(known.next())
}

async fn is_true(connection: &mut PgConnection, condition: &str) -> Result<bool> {
    let rows = in_time(execute(connection, format!("SELECT WHERE {condition}"))).await?;
    Ok(!rows.is_empty())
}

async fn execute(connection: &mut PgConnection, sql: String) -> Result<Vec<PgRow>> {
    Ok(connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql))).await?)
}
