use std::{
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use async_trait::async_trait;
use sqlx::{
    AssertSqlSafe, ConnectOptions, SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    BATCH, Connection, DEADLINE, Dialect, Driver, Sink, drain, in_time, matching, migrator,
    returning,
};
use crate::{DbError, Result, Sql, Statement, Value, statement::Input};

const MIGRATIONS: &[(&str, &str)] = &[
    ("comments", include_str!("../../migrations/sqlite/0001_comments.sql")),
    ("experiments", include_str!("../../migrations/sqlite/0002_experiments.sql")),
    ("boards", include_str!("../../migrations/sqlite/0003_boards.sql")),
    ("facts", include_str!("../../migrations/sqlite/0004_facts.sql")),
    ("keyed hashes", include_str!("../../migrations/sqlite/0005_keyed_hashes.sql")),
    ("board queue", include_str!("../../migrations/sqlite/0006_board_queue.sql")),
    ("expected likes", include_str!("../../migrations/sqlite/0007_expected_likes.sql")),
    ("text", include_str!("../../migrations/sqlite/0008_text.sql")),
    ("export", include_str!("../../migrations/sqlite/0009_export.sql")),
    ("moderation", include_str!("../../migrations/sqlite/0010_moderation.sql")),
    ("visitors", include_str!("../../migrations/sqlite/0011_visitors.sql")),
    ("reviews", include_str!("../../migrations/sqlite/0012_reviews.sql")),
    ("partitions", include_str!("../../migrations/sqlite/0013_partitions.sql")),
    ("accounts", include_str!("../../migrations/sqlite/0014_accounts.sql")),
    ("counts", include_str!("../../migrations/sqlite/0015_counts.sql")),
    ("sanctions", include_str!("../../migrations/sqlite/0016_sanctions.sql")),
    ("signals since", include_str!("../../migrations/sqlite/0017_signals_since.sql")),
];

const READERS: u32 = 4;

/// Writes wait while the log is being emptied, so that gives up on a reader as long as a backup.
const SCRUB_PATIENCE: Duration = Duration::from_millis(100);

/// A batch goes in parts of at most this many rows, each a power of two, so that few different
/// statements have to be prepared.
const LARGEST_PART: usize = 256;

pub(crate) struct Sqlite {
    /// One connection, so that writers wait their turn here instead of polling for the file's lock.
    writer: SqlitePool,
    readers: SqlitePool,
}

impl Sqlite {
    pub async fn open(folder: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(folder.join("upthread.db"))
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "on")
            .busy_timeout(DEADLINE)
            .statement_cache_capacity(256)
            .disable_statement_logging();
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);

        // Neither the switch to WAL nor sqlx's migrator waits for another process to do the same.
        let _turn = take_turn(folder).await?;
        let writer = pool(1).connect_with(options.clone()).await?;
        migrator(MIGRATIONS).run_direct(None, &mut *writer.acquire().await?, false).await?;
        Ok(Self { writer, readers: pool(READERS).connect_lazy_with(options) })
    }
}

async fn take_turn(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("migration.lock"))?;
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

#[async_trait]
impl Dialect for Sqlite {
    async fn reader(&self) -> Result<Connection> {
        Ok(Connection::new(Session::Plain(self.readers.acquire().await?)))
    }

    async fn writer(&self) -> Result<Connection> {
        Ok(Connection::new(Session::Plain(self.writer.acquire().await?)))
    }

    async fn transaction(&self, _: Duration) -> Result<Connection> {
        let begin = self.writer.begin_with("BEGIN IMMEDIATE");
        Ok(Connection::new(Session::Transaction(in_time(begin).await?)))
    }

    /// A file does not go out of reach.
    async fn probe(&self) -> Result<()> {
        Ok(())
    }

    async fn await_transactions(&self) -> Result<()> {
        Ok(())
    }

    async fn await_commits(&self, _: Option<&mut Connection>) -> Result<()> {
        Ok(())
    }

    async fn confirm_commits(&self, _: Option<&mut Connection>) -> Result<()> {
        Ok(())
    }

    fn writes_in_parallel(&self) -> bool {
        false
    }

    /// `secure_delete` has zeroed them in the database, but the log holds earlier copies of pages.
    async fn scrub(&self) -> Result<()> {
        let options = (*self.writer.connect_options()).clone().busy_timeout(SCRUB_PATIENCE);
        let mut connection = in_time(options.connect()).await?;
        let _turn = self.writer.acquire().await?;
        let empty_log = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
        let was_busy: bool = in_time(empty_log.fetch_one(&mut connection)).await?;
        if was_busy { Err(DbError::LogInUse) } else { Ok(()) }
    }

    fn lookup(&self, columns: &str, table: &str, condition: &str) -> String {
        // SQLite never reorders a CROSS JOIN.
        format!("SELECT {columns} FROM {BATCH} CROSS JOIN {table} WHERE {condition}")
    }

    fn now(&self) -> &'static str {
        "CAST(round(unixepoch('subsec') * 1000) AS BIGINT) * 1000000"
    }
}

/// A connection, in a transaction or not.
enum Session {
    Plain(sqlx::pool::PoolConnection<sqlx::Sqlite>),
    Transaction(sqlx::Transaction<'static, sqlx::Sqlite>),
}

impl Session {
    fn connection(&mut self) -> &mut sqlx::SqliteConnection {
        match self {
            Self::Plain(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }
}

#[async_trait]
impl Driver for Session {
    async fn run(&mut self, statement: &Statement<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let sql = text(&statement.sql);
        let mut rest = match &statement.input {
            Input::Batch(rows) => &rows[..],
            Input::Parameters(values) => {
                let query = query(sql, values);
                return drain(query.fetch(self.connection()), sink).await;
            }
        };
        while let Some(first) = rest.first() {
            let part;
            (part, rest) = rest.split_at(1 << rest.len().min(LARGEST_PART).ilog2());
            let row = format!("({})", vec!["?"; first.len()].join(","));
            let table = format!("(VALUES {}) AS batch", vec![row.as_str(); part.len()].join(","));
            let query = query(sql.replace(BATCH, &table), part.iter().flatten());
            drain(query.fetch(self.connection()), sink).await?;
        }
        Ok(())
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        match *self {
            Self::Plain(_) => Ok(()),
            Self::Transaction(transaction) => in_time(transaction.commit()).await,
        }
    }
}

fn text(sql: &Sql<'_>) -> String {
    match sql {
        Sql::Text(text) => text.to_string(),
        Sql::Keyed { table, key, set: Some(set), is_counted } => {
            let named = matching(key, |column, at| format!("{column} = column{at}"));
            format!("UPDATE {table} SET {set} FROM {BATCH} WHERE {named}") + returning(*is_counted)
        }
        Sql::Keyed { table, key, set: None, is_counted } => {
            format!("DELETE FROM {table} WHERE ({key}) IN (SELECT * FROM {BATCH})")
                + returning(*is_counted)
        }
    }
}

fn query<'a>(
    sql: String,
    values: impl IntoIterator<Item = &'a Value<'a>>,
) -> sqlx::query::Query<'a, sqlx::Sqlite, sqlx::sqlite::SqliteArguments> {
    values.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
        Value::Int(number) => query.bind(number),
        Value::Text(text) => query.bind(text.as_ref()),
        Value::Bytes(bytes) => query.bind(bytes.as_ref()),
    })
}
