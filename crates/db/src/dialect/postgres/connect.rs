//! Finds the right server among a URL's hosts, and learns what kind of session it gives.

use std::{
    io::ErrorKind,
    ops::Range,
    sync::{
        Once, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use futures_util::{Stream, StreamExt, stream::FuturesUnordered};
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
    is_read_only: bool,
}

pub(super) struct Servers {
    address: Address,
    role: Role,
    /// The one host that a standby is read from. Rows must be as new as a topic that was read before
    /// them, and two standbys may differ.
    standby: OnceLock<usize>,
    /// As the last connection found them.
    is_pooled: AtomicBool,
    is_distributed: AtomicBool,
}

impl Servers {
    pub fn new(address: Address, role: Role) -> Self {
        let (standby, is_pooled, is_distributed) = Default::default();
        Self { address, role, standby, is_pooled, is_distributed }
    }

    pub fn is_distributed(&self) -> bool {
        self.is_distributed.load(Relaxed)
    }

    pub async fn connect(&self) -> Result<(PgConnection, Session)> {
        match self.role {
            Role::Primary => self.find_primary().await,
            Role::Standby => self.find_standby().await,
        }
    }

    async fn find_primary(&self) -> Result<(PgConnection, Session)> {
        let hosts = self.address.hosts.len();
        let (mut attempts, mut failure) = (self.attempts(0..hosts), self.timed_out());
        let (mut read_only, mut standbys) = (None, 0);
        while let Some((_, outcome)) = attempts.next().await {
            match outcome {
                Ok(found) if found.1.is_read_only => read_only = Some(found),
                Ok(found) => return Ok(found),
                Err(DbError::Standby) => standbys += 1,
                Err(error) => failure = more_telling(failure, error),
            }
        }
        match read_only {
            // It still reads rightly, as when its disk is full, if nothing can have replaced it.
            Some(found) if standbys + 1 == hosts => Ok(found),
            _ if !failure.is_out_of_reach() => Err(failure),
            Some(_) => Err(DbError::MaybeReplaced),
            None if standbys > 0 => Err(DbError::Standby),
            None => Err(failure),
        }
    }

    async fn find_standby(&self) -> Result<(PgConnection, Session)> {
        let places = self.standby.get().map_or(0..self.address.hosts.len(), |&at| at..at + 1);
        let (mut attempts, mut failure) = (self.attempts(places), self.timed_out());
        while let Some((place, outcome)) = attempts.next().await {
            match outcome {
                Ok(found) if *self.standby.get_or_init(|| place) == place => return Ok(found),
                Ok(_) => {}
                Err(error) => failure = more_telling(failure, error),
            }
        }
        Err(failure)
    }

    /// Tries these hosts at once, so that a silent one delays nothing.
    fn attempts(
        &self,
        places: Range<usize>,
    ) -> impl Stream<Item = (usize, Result<(PgConnection, Session)>)> {
        let Address { hosts, connect_timeout } = &self.address;
        FuturesUnordered::from_iter(places.map(|place| async move {
            let outcome = timeout(*connect_timeout, self.open(&hosts[place])).await;
            (place, outcome.unwrap_or_else(|_| Err(self.timed_out())))
        }))
    }

    fn timed_out(&self) -> DbError {
        DbError::Timeout(self.address.connect_timeout)
    }

    /// Whether a new connection would be like this one.
    pub async fn still_give(&self, connection: &mut PgConnection, session: Session) -> bool {
        let may_be_replaced =
            session.is_read_only && self.role == Role::Primary && self.address.hosts.len() > 1;
        let now = match may_be_replaced {
            true => self.connect().await.map(|(_, session)| session),
            false => self.inspect(connection).await,
        };
        now.is_ok_and(|now| now == session)
    }

    /// Fails if a primary is wanted, and the server is a standby.
    async fn inspect(&self, connection: &mut PgConnection) -> Result<Session> {
        let sql = format!(
            "SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on',
               current_setting('{OWN_SESSION}', true) IS DISTINCT FROM 'on', {}",
            shards::IS_DISTRIBUTED
        );
        let row = connection.fetch_one(sqlx::raw_sql(AssertSqlSafe(sql))).await?;
        let (is_standby, is_read_only): (bool, bool) = (row.try_get(0)?, row.try_get(1)?);
        if is_standby && self.role == Role::Primary {
            return Err(DbError::Standby);
        }
        Ok(Session { is_shared: row.try_get(2)?, is_distributed: row.try_get(3)?, is_read_only })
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

/// A refusal says more than a host that is out of reach, and a timeout says least.
fn more_telling(earlier: DbError, later: DbError) -> DbError {
    if earlier.is_out_of_reach() && !matches!(later, DbError::Timeout(_)) { later } else { earlier }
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
