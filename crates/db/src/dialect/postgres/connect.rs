//! Finds the right server among a URL's hosts, and learns what kind of session it gives.

use std::{
    io::ErrorKind,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor, PgConnection, Row,
    postgres::{PgConnectOptions, PgSslMode},
};
use tokio::time::timeout;

use super::{shards, url::Address};
use crate::{DbError, Result, dialect::DEADLINE};

/// Each connection asks for this setting as it starts. A pooler refuses it or drops it.
const OWN_SESSION: &str = "upthread.own_session";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Primary,
    Standby,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Session {
    /// It comes through a pooler, so nothing may outlast a transaction.
    pub is_shared: bool,
    pub is_distributed: bool,
}

pub(super) struct Servers {
    address: Address,
    role: Role,
    /// As the last connection found them.
    is_pooled: AtomicBool,
    is_distributed: AtomicBool,
}

impl Servers {
    pub fn new(mut address: Address, role: Role) -> Self {
        // Rows must be as new as a topic that was read before them, and two standbys may differ.
        if role == Role::Standby {
            address.hosts.truncate(1);
        }
        Self { address, role, is_pooled: false.into(), is_distributed: false.into() }
    }

    pub fn is_distributed(&self) -> bool {
        self.is_distributed.load(Relaxed)
    }

    /// Tries all hosts at once, so that a silent one delays nothing.
    pub async fn connect(&self) -> Result<(PgConnection, Session)> {
        let patience = self.address.connect_timeout;
        let attempts = self.address.hosts.iter().map(|host| timeout(patience, self.open(host)));
        let (mut attempts, mut failure) =
            (FuturesUnordered::from_iter(attempts), DbError::Timeout(patience));
        while let Some(attempt) = attempts.next().await {
            match attempt {
                Ok(Ok(found)) => return Ok(found),
                Ok(Err(error)) if failure.is_out_of_reach() => failure = error,
                _ => {}
            }
        }
        Err(failure)
    }

    /// Fails if the server is not the one that is wanted.
    pub async fn inspect(&self, connection: &mut PgConnection) -> Result<Session> {
        let sql = format!(
            "SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on',
               current_setting('{OWN_SESSION}', true) IS DISTINCT FROM 'on', {}",
            shards::IS_DISTRIBUTED
        );
        let row = connection.fetch_one(sqlx::raw_sql(AssertSqlSafe(sql))).await?;
        let (is_standby, is_read_only): (bool, bool) = (row.try_get(0)?, row.try_get(1)?);
        // A lone primary that refuses writes, as when its disk is full, still reads rightly.
        let is_unfit = is_standby || (is_read_only && self.address.hosts.len() > 1);
        if is_unfit && self.role == Role::Primary {
            return Err(DbError::Standby);
        }
        Ok(Session { is_shared: row.try_get(2)?, is_distributed: row.try_get(3)? })
    }

    async fn open(&self, host: &PgConnectOptions) -> Result<(PgConnection, Session)> {
        loop {
            let was_distributed = self.is_distributed();
            let mut connection = self.start(host, was_distributed).await?;
            let session = self.inspect(&mut connection).await?;
            self.is_distributed.store(session.is_distributed, Relaxed);
            if session.is_shared {
                return Ok((connection, session));
            }
            if session.is_distributed == was_distributed {
                connection.execute(sqlx::raw_sql(AssertSqlSafe(durability(false)))).await?;
                return Ok((connection, session));
            }
        }
    }

    async fn start(&self, host: &PgConnectOptions, is_distributed: bool) -> Result<PgConnection> {
        if !self.is_pooled.load(Relaxed) {
            // Citus must see a query's values to choose its shards.
            let plans = if is_distributed { "force_custom_plan" } else { "force_generic_plan" };
            let own = [(OWN_SESSION, "on"), ("plan_cache_mode", plans)];
            match connect(host.clone().options(settings()).options(own)).await {
                Err(sqlx::Error::Database(refusal)) if refusal.message().contains("options") => {
                    tracing::info!("the database is behind a pooler");
                    self.is_pooled.store(true, Relaxed);
                }
                outcome => return Ok(outcome?),
            }
        }
        Ok(connect(host.clone()).await?)
    }
}

impl Session {
    /// Statements that begin a transaction. Rows are read after their topic is locked, and must be
    /// read as they are by then.
    pub fn begin(self) -> String {
        let mut sql = String::from("BEGIN ISOLATION LEVEL READ COMMITTED;");
        if self.is_shared {
            sql.extend(settings().map(|(name, value)| format!("SET LOCAL {name} = {value};")));
            sql += &durability(true);
        }
        sql
    }
}

/// Plans are cached, and a sequential scan chosen for a young table would outlive its youth.
fn settings() -> [(&'static str, String); 3] {
    let deadline = DEADLINE.as_millis().to_string();
    [("enable_seqscan", "off".into()), ("jit", "off".into()), ("statement_timeout", deadline)]
}

/// A server that also waits for its standbys is left as it is.
fn durability(is_local: bool) -> String {
    format!(
        "SELECT set_config('synchronous_commit', 'on', {is_local})
         WHERE current_setting('synchronous_commit') = 'off';"
    )
}

/// `prefer` goes on without TLS if the handshake fails, as it does in libpq. The certificate that
/// Citus makes for itself is too old a kind for rustls.
async fn connect(options: PgConnectOptions) -> sqlx::Result<PgConnection> {
    static WARNING: Once = Once::new();
    let may_go_plain = matches!(options.get_ssl_mode(), PgSslMode::Prefer);
    match options.connect().await {
        Err(sqlx::Error::Io(error)) if may_go_plain && error.kind() == ErrorKind::InvalidData => {
            WARNING.call_once(|| tracing::warn!(%error, "connecting to PostgreSQL without TLS"));
            options.ssl_mode(PgSslMode::Disable).connect().await
        }
        outcome => outcome,
    }
}
