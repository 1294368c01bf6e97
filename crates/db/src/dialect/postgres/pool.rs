//! The pool of connections to PostgreSQL.
//!
//! sqlx's own pool tests each connection as it comes back, and hands out the one that has been idle
//! longest. That makes three round trips of one query. This one hands out the last one used.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::{
    runtime::Handle,
    time::{sleep, timeout},
};

use super::connect::{Servers, Session};
use crate::{DbError, Result, dialect::in_time};

const CONNECTION_WAIT: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_millis(100);
const TRUSTED_IDLE: Duration = Duration::from_millis(50);
const RELEASE_WAIT: Duration = Duration::from_secs(5);

/// A backend's caches only grow.
const LIFE: Duration = Duration::from_secs(30 * 60);

const READ_ONLY_TRANSACTION: &str = "25006";

pub(super) struct Pool(managed::Pool<Connector>);

struct Connector {
    servers: Servers,
    /// Connections of an earlier one are not used again.
    generation: AtomicU64,
}

struct Pooled {
    connection: PgConnection,
    session: Session,
    generation: u64,
    released: Instant,
}

/// A connection that is out of the pool. If its work is cut short, it is tidied before it goes back.
pub(super) struct Lease {
    pooled: Option<Object<Connector>>,
    is_busy: bool,
    is_in_transaction: bool,
}

impl Pool {
    pub fn new(servers: Servers, size: u16) -> Result<Self> {
        let pool = managed::Pool::builder(Connector { servers, generation: 0.into() });
        let pool = pool.max_size(size.into()).queue_mode(QueueMode::Lifo);
        Ok(Self(pool.build().map_err(sqlx::Error::config)?))
    }

    pub fn servers(&self) -> &Servers {
        &self.0.manager().servers
    }

    pub fn discard_all(&self) {
        self.0.manager().generation.fetch_add(1, Relaxed);
    }

    /// Waits out a short restart or failover, or a moment with too many clients.
    pub async fn lease(&self) -> Result<Lease> {
        let mut cause = sqlx::Error::PoolTimedOut.into();
        let get = async {
            loop {
                match self.0.get().await {
                    Ok(pooled) => return Ok(pooled),
                    Err(PoolError::Backend(error)) if error.is_refused_for_now() => {
                        cause = error;
                        sleep(RETRY_DELAY).await
                    }
                    Err(PoolError::Backend(error)) => return Err(error),
                    Err(_) => return Err(sqlx::Error::PoolClosed.into()),
                }
            }
        };
        let pooled = timeout(CONNECTION_WAIT, get).await.map_err(|_| cause)??;
        Ok(Lease { pooled: Some(pooled), is_busy: false, is_in_transaction: false })
    }
}

impl managed::Manager for Connector {
    type Type = Pooled;
    type Error = DbError;

    async fn create(&self) -> Result<Pooled> {
        let generation = self.generation.load(Relaxed);
        let (connection, session) = Box::pin(self.servers.connect()).await?;
        Ok(Pooled { connection, session, generation, released: Instant::now() })
    }

    async fn recycle(&self, pooled: &mut Pooled, metrics: &Metrics) -> RecycleResult<DbError> {
        if metrics.age() > LIFE || pooled.generation != self.generation.load(Relaxed) {
            return Err(RecycleError::message("it is too old"));
        }
        if pooled.released.elapsed() > TRUSTED_IDLE {
            pooled.connection.shrink_buffers();
            pooled.connection.ping().await.map_err(DbError::from)?;
        }
        Ok(())
    }
}

impl Lease {
    pub fn session(&self) -> Result<Session> {
        Ok(self.pooled.as_ref().ok_or(sqlx::Error::PoolClosed)?.session)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.is_in_transaction
    }

    /// Call [`Self::done`] once all of the answer has been read.
    pub fn start(&mut self) -> Result<&mut PgConnection> {
        self.is_busy = true;
        Ok(&mut self.pooled.as_mut().ok_or(sqlx::Error::PoolClosed)?.connection)
    }

    pub fn done(&mut self) {
        self.is_busy = false;
    }

    /// A server that has become read-only may have been replaced, so all connections are made anew.
    pub fn note(&self, error: &DbError) {
        if error.code().as_deref() == Some(READ_ONLY_TRANSACTION)
            && let Some(pool) = self.pooled.as_ref().and_then(Object::pool)
        {
            Pool(pool).discard_all();
        }
    }

    /// `first` holds statements to run in the same round trip.
    pub async fn begin(&mut self, first: &str) -> Result<()> {
        self.is_in_transaction = true;
        self.control(self.session()?.begin() + first).await
    }

    /// Commits, after the statements in `last`.
    pub async fn finish(&mut self, last: &str) -> Result<()> {
        self.end(format!("{last} COMMIT")).await
    }

    pub async fn roll_back(&mut self) -> Result<()> {
        self.end("ROLLBACK".into()).await
    }

    async fn end(&mut self, sql: String) -> Result<()> {
        if self.is_in_transaction {
            self.control(sql).await?;
            self.is_in_transaction = false;
        }
        Ok(())
    }

    async fn control(&mut self, sql: String) -> Result<()> {
        in_time(self.start()?.execute(sqlx::raw_sql(AssertSqlSafe(sql)))).await?;
        self.done();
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
