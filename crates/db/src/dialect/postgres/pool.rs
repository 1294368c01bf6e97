//! The pool of connections to PostgreSQL.
//!
//! sqlx's own pool tests each connection as it comes back, and hands out the one that has been idle
//! longest. That makes three round trips of one query. This one hands out the last one used.

use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, error::DatabaseError,
    postgres::PgConnectOptions,
};
use tokio::{
    runtime::Handle,
    time::{sleep, timeout},
};

use super::{DEADLINE, in_time};
use crate::Result;

const CONNECTIONS: usize = 16;
const CONNECTION_WAIT: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_millis(100);
const TRUSTED_IDLE: Duration = Duration::from_millis(50);
const RELEASE_WAIT: Duration = Duration::from_secs(5);

/// A backend's caches only grow.
const LIFE: Duration = Duration::from_secs(30 * 60);

/// One connection may come to run every statement that there is.
const PREPARED_STATEMENTS: usize = 500;

pub(super) struct Pool(managed::Pool<Connector>);

struct Connector(PgConnectOptions);

struct Pooled {
    connection: PgConnection,
    released: Instant,
}

/// A connection that is out of the pool. If its work is cut short, it is tidied before it goes back.
pub(super) struct Lease {
    pooled: Option<Object<Connector>>,
    is_busy: bool,
    is_in_transaction: bool,
}

impl Pool {
    pub fn new(options: PgConnectOptions) -> Result<Self> {
        let connector = Connector(options.statement_cache_capacity(PREPARED_STATEMENTS));
        let pool = managed::Pool::builder(connector).max_size(CONNECTIONS);
        Ok(Self(pool.queue_mode(QueueMode::Lifo).build().map_err(sqlx::Error::config)?))
    }

    pub fn options(&self) -> &PgConnectOptions {
        &self.0.manager().0
    }

    /// Waits out a short restart, or a moment with too many clients.
    pub async fn lease(&self) -> Result<Lease> {
        let get = async {
            loop {
                match self.0.get().await {
                    Ok(pooled) => return Ok(pooled),
                    Err(PoolError::Backend(error)) if is_passing(&error) => {
                        sleep(RETRY_DELAY).await
                    }
                    Err(PoolError::Backend(error)) => return Err(error),
                    Err(_) => return Err(sqlx::Error::PoolClosed),
                }
            }
        };
        let pooled =
            timeout(CONNECTION_WAIT, get).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        Ok(Lease { pooled: Some(pooled), is_busy: false, is_in_transaction: false })
    }
}

fn is_passing(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() == std::io::ErrorKind::ConnectionRefused,
        other => {
            other.as_database_error().is_some_and(DatabaseError::is_transient_in_connect_phase)
        }
    }
}

impl managed::Manager for Connector {
    type Type = Pooled;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<Pooled> {
        let mut connection = self.0.connect().await?;
        sqlx::raw_sql(AssertSqlSafe(settings())).execute(&mut connection).await?;
        Ok(Pooled { connection, released: Instant::now() })
    }

    async fn recycle(&self, pooled: &mut Pooled, metrics: &Metrics) -> RecycleResult<sqlx::Error> {
        if metrics.age() > LIFE {
            return Err(RecycleError::message("it is too old"));
        }
        if pooled.released.elapsed() > TRUSTED_IDLE {
            pooled.connection.shrink_buffers();
            pooled.connection.ping().await?;
        }
        Ok(())
    }
}

/// Plans are cached, and a sequential scan chosen for a young table would outlive its youth.
fn settings() -> String {
    let deadline = DEADLINE.as_millis();
    format!(
        "SET enable_seqscan = off;
         SET jit = off;
         SET plan_cache_mode = force_generic_plan;
         SET statement_timeout = {deadline};
         SELECT set_config('synchronous_commit', 'on', false)
         WHERE current_setting('synchronous_commit') = 'off'"
    )
}

impl Lease {
    /// Call [`Self::done`] once all of the answer has been read.
    pub fn start(&mut self) -> Result<&mut PgConnection> {
        self.is_busy = true;
        Ok(&mut self.pooled.as_mut().ok_or(sqlx::Error::PoolClosed)?.connection)
    }

    pub fn done(&mut self) {
        self.is_busy = false;
    }

    pub async fn begin(&mut self, sql: String) -> Result<()> {
        self.is_in_transaction = true;
        in_time(sqlx::raw_sql(AssertSqlSafe(sql)).execute(self.start()?)).await?;
        self.done();
        Ok(())
    }

    pub async fn finish(&mut self) -> Result<()> {
        if self.is_in_transaction {
            in_time(sqlx::raw_sql("COMMIT").execute(self.start()?)).await?;
            (self.is_busy, self.is_in_transaction) = (false, false);
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut pooled) = self.pooled.take() else { return };
        if !self.is_busy && !self.is_in_transaction {
            pooled.released = Instant::now();
        } else if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(tidy(pooled, self.is_in_transaction));
        } else {
            drop(Object::take(pooled));
        }
    }
}

/// Reads what is left of an answer, and rolls back. A connection that can't is closed.
async fn tidy(mut pooled: Object<Connector>, is_in_transaction: bool) {
    let tidy = async {
        match is_in_transaction {
            true => sqlx::raw_sql("ROLLBACK").execute(&mut pooled.connection).await.map(drop),
            false => pooled.connection.ping().await,
        }
    };
    if !matches!(timeout(RELEASE_WAIT, tidy).await, Ok(Ok(()))) {
        drop(Object::take(pooled));
    }
}
