//! Connections to SQLite and PostgreSQL, and the migrations of both.
//!
//! Each query is written once, by the crate that owns its table, over the small [`Dialect`] trait.

mod cell;
mod dialect;
mod error;
mod hash_key;
mod health;
mod heartbeat;
mod standby;
mod statement;
pub mod table;

use std::{
    ops::Deref,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

pub use cell::{Cell, json, to_json};
pub use dialect::{Connection, Dialect, PostgresSettings};
use dialect::{Postgres, Role, Sqlite};
pub use error::{DbError, Result};
pub use hash_key::{HashKey, HashSecret};
pub use health::Health;
pub use heartbeat::Heartbeat;
use heartbeat::Writes;
pub use standby::Standby;
pub use statement::{Row, Sql, Statement, Value, delete, insert, take, update, upsert};
use tokio::sync::watch;
use upthread_domain::Time;

const BRIEF: Duration = Duration::from_secs(3);

/// Cheap to clone.
#[derive(Clone)]
pub struct Database {
    dialect: Arc<dyn Dialect>,
    /// What the log calls it.
    name: &'static str,
    process: Holder,
    identity: Arc<str>,
    hash_key: HashKey,
    health: watch::Sender<Health>,
    writes: watch::Sender<Writes>,
}

impl Database {
    /// Opens the embedded database in a folder, creating and migrating it as needed.
    pub async fn sqlite(folder: &Path, secret: HashSecret<'_>) -> Result<Self> {
        Self::identify(Arc::new(Sqlite::open(folder).await?), Some(folder), secret).await
    }

    /// Connects to PostgreSQL, and migrates the database as needed.
    pub async fn postgres(settings: PostgresSettings<'_>, secret: HashSecret<'_>) -> Result<Self> {
        let postgres = Postgres::new(settings, Role::Primary)?;
        postgres.migrate(false).await?;
        Self::identify(Arc::new(postgres), None, secret).await
    }

    pub fn hash_key(&self) -> &HashKey {
        &self.hash_key
    }

    /// Random, and fixed when the database is made. It keeps two databases' indexes apart.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Each statement commits by itself.
    pub async fn writer(&self) -> Result<Connection> {
        self.watched(self.dialect.writer().await)
    }

    pub async fn transaction(&self) -> Result<Connection> {
        self.watched(self.dialect.transaction(dialect::DEADLINE).await)
    }

    /// For one whose locks every process needs. If its own freezes, the others soon go on.
    pub async fn brief_transaction(&self) -> Result<Connection> {
        self.watched(self.dialect.transaction(BRIEF).await)
    }

    /// Has the connection's refusals show in [`Self::write_fault`].
    fn watched(&self, connection: Result<Connection>) -> Result<Connection> {
        let connection = connection.inspect_err(|error| Writes::note(&self.writes, error))?;
        Ok(connection.reporting_to(self.writes.clone()))
    }

    pub async fn select<T: Send>(
        &self,
        statement: Statement<'_>,
        read: impl FnMut(&mut Row<'_>) -> Result<T> + Send,
    ) -> Result<Vec<T>> {
        if statement.has_no_rows() {
            return Ok(Vec::new());
        }
        self.unless_hung(Box::pin(async { self.reader().await?.all(statement, read).await })).await
    }

    /// Deletes the rows whose `column` names a user or a topic, some at a time.
    pub async fn purge_rows(&self, table: &str, key: &str, column: &str, id: &str) -> Result<()> {
        let some = format!(
            "DELETE FROM {table} WHERE ({key}) IN
               (SELECT {key} FROM {table} WHERE {column} <> '' AND {column} = $1 LIMIT 5000)
             RETURNING {column}"
        );
        while self.writer().await?.execute(Statement::new(&some, [id.into()])).await? {}
        Ok(())
    }

    async fn identify(
        dialect: Arc<dyn Dialect>,
        folder: Option<&Path>,
        secret: HashSecret<'_>,
    ) -> Result<Self> {
        let proposal = format!("{:012x}", fastrand::u64(..1 << 48));
        let statement = Statement::new(
            "INSERT INTO settings (name, value) VALUES ('identity', $1)
             ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
            [proposal.as_str().into()],
        );
        let identity =
            dialect.writer().await?.one(statement, |row| row.text().map(Arc::from)).await?;
        let hash_key = HashKey::load(&*dialect, folder, secret).await?;
        Ok(Self::new(dialect, identity, hash_key))
    }

    fn new(dialect: Arc<dyn Dialect>, identity: Arc<str>, hash_key: HashKey) -> Self {
        let (health, writes) = Default::default();
        let (name, process) = ("database", Holder::random());
        Self { dialect, name, process, identity, hash_key, health, writes }
    }
}

async fn setting(database: &dyn Dialect, name: &str) -> Result<String> {
    let statement = Statement::new("SELECT value FROM settings WHERE name = $1", [name.into()]);
    database.reader().await?.one(statement, |row| row.get()).await
}

impl Deref for Database {
    type Target = dyn Dialect;

    fn deref(&self) -> &Self::Target {
        &*self.dialect
    }
}

/// A process, as a lease knows it.
#[derive(Clone, Copy, Debug)]
pub struct Holder(pub i64);

impl Holder {
    pub fn random() -> Self {
        Self(fastrand::i64(..))
    }
}

pub fn now() -> Time {
    SystemTime::now().into()
}

pub fn ago(duration: Duration) -> Value<'static> {
    Value::Int((now() - duration).0)
}
