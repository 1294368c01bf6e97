mod commits;
mod connect;
mod driver;
mod migrate;
mod pool;
mod shards;
mod url;

use std::time::Duration;

use async_trait::async_trait;
use commits::{Lock, await_holders, before_commit};
pub(crate) use connect::Role;
use connect::{Servers, Session};
use pool::Pool;
use sqlx::{Connection as _, Executor, PgConnection, Row};
use tokio::sync::Mutex;

use super::{BATCH, Connection, Dialect, in_time};
use crate::{DbError, Result};

/// Where PostgreSQL is. Not `Debug`, because of the password.
#[derive(Clone, Copy)]
pub struct PostgresSettings<'a> {
    pub url: &'a str,
    /// The size of the pool. The health probe has one more.
    pub connections: u16,
}

impl<'a> PostgresSettings<'a> {
    pub const DEFAULT_CONNECTIONS: u16 = 16;

    pub fn new(url: &'a str) -> Self {
        Self { url, connections: Self::DEFAULT_CONNECTIONS }
    }

    /// Applies the migrations that the database lacks, and says how many. With `distribute`, it then
    /// spreads the tables over Citus's workers.
    pub async fn migrate(self, distribute: bool) -> Result<usize> {
        Postgres::new(self, Role::Primary)?.migrate(distribute).await
    }
}

pub(crate) struct Postgres {
    pool: Pool,
    probe: Mutex<Option<(PgConnection, Session)>>,
}

impl Postgres {
    /// Connects on first use.
    pub fn new(settings: PostgresSettings<'_>, role: Role) -> Result<Self> {
        let servers = Servers::new(url::parse(settings.url)?, role);
        Ok(Self { pool: Pool::new(servers, settings.connections)?, probe: Mutex::default() })
    }

    pub fn is_distributed(&self) -> bool {
        self.pool.servers().is_distributed()
    }

    pub async fn migrate(&self, distribute: bool) -> Result<usize> {
        // Not from the pool, which would wait for a server that refuses.
        let (mut connection, _) = self.pool.servers().connect().await?;
        let encoding = in_time(connection.fetch_one(sqlx::raw_sql("SHOW server_encoding"))).await?;
        let encoding: String = encoding.try_get(0)?;
        if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
            return Err(DbError::Encoding(encoding));
        }
        let applied = migrate::run(&mut connection).await?;
        if distribute {
            migrate::distribute(&mut connection).await?;
        }
        in_time(connection.close()).await.map(|()| applied)
    }

    /// Fails unless it can connect, and the schema is this release's.
    pub async fn check_schema(&self) -> Result<()> {
        let (mut connection, _) = self.pool.servers().connect().await?;
        migrate::check(&mut connection).await?;
        in_time(connection.close()).await
    }
}

#[async_trait]
impl Dialect for Postgres {
    async fn reader(&self) -> Result<Connection> {
        self.writer().await
    }

    async fn writer(&self) -> Result<Connection> {
        Ok(Connection::new(self.pool.lease().await?))
    }

    async fn transaction(&self, patience: Duration) -> Result<Connection> {
        let first = format!(
            "SET LOCAL idle_in_transaction_session_timeout = {};
             SELECT pg_advisory_xact_lock_shared({})",
            patience.as_millis(),
            Lock::UnderWay
        );
        let mut lease = self.pool.lease().await?;
        lease.begin(&first).await?;
        Ok(Connection::new(lease))
    }

    async fn probe(&self) -> Result<()> {
        let (mut kept, servers) = (self.probe.lock().await, self.pool.servers());
        // Taken out, so that a probe that fails or is given up on drops its connection.
        if let Some((mut connection, session)) = kept.take()
            && servers.still_give(&mut connection, session).await
        {
            *kept = Some((connection, session));
            return Ok(());
        }
        // Whatever befell this connection has probably befallen the others.
        self.pool.discard_all();
        *kept = Some(servers.connect().await?);
        Ok(())
    }

    async fn await_transactions(&self) -> Result<()> {
        let mut connection = self.reader().await?;
        await_holders(&mut connection, Lock::UnderWay).await?;
        self.confirm_commits(Some(&mut connection)).await
    }

    async fn await_commits(&self, held: Option<&mut Connection>) -> Result<()> {
        match held {
            _ if !self.is_distributed() => Ok(()),
            Some(connection) => await_holders(connection, Lock::Committing).await,
            None => await_holders(&mut self.reader().await?, Lock::Committing).await,
        }
    }

    async fn confirm_commits(&self, held: Option<&mut Connection>) -> Result<()> {
        match held {
            _ if !self.is_distributed() => Ok(()),
            Some(connection) => commits::confirm(connection).await,
            None => commits::confirm(&mut self.reader().await?).await,
        }
    }

    fn writes_in_parallel(&self) -> bool {
        true
    }

    /// That is left to autovacuum.
    async fn scrub(&self) -> Result<()> {
        Ok(())
    }

    fn lookup(&self, columns: &str, table: &str, condition: &str) -> String {
        // OFFSET keeps the planner from flattening the subquery into a join.
        let probes = format!(
            "SELECT found.* FROM {BATCH},
             LATERAL (SELECT {columns} FROM {table} WHERE {condition} OFFSET 0) AS found"
        );
        // Citus sends only a join to all shards. Each plans it afresh, with the batch in view.
        match self.is_distributed() && shards::is_scattered(&probes) {
            true => format!("SELECT {columns} FROM {BATCH} CROSS JOIN {table} WHERE {condition}"),
            false => probes,
        }
    }

    fn now(&self) -> &'static str {
        "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT) * 1000"
    }
}
