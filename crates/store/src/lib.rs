//! The truth, in SQL. The store loads and saves rows in bulk; what they mean is the domain's affair.
//!
//! Every query is written once, over the small [`database`] trait that SQLite and PostgreSQL both
//! implement.

mod activity;
mod awards;
pub mod boards;
mod cell;
mod changes;
mod database;
mod duplicates;
mod error;
mod hash_key;
mod health;
mod moderation;
mod outcomes;
mod packed;
mod phases;
mod policy;
mod predictions;
mod queue;
mod read;
mod readers;
mod record;
mod save;
mod signals_in_use;
mod task;
mod unfinished;
mod users;
mod write;

use std::{path::Path, sync::Arc, time::SystemTime};

pub use activity::Sighting;
use database::{Database, Postgres, Sqlite, Statement};
pub use error::{Result, StoreError};
pub use hash_key::{HashKey, HashSecret};
pub use health::Health;
pub use moderation::{CommentFilter, Place, TopicHeading};
pub use outcomes::{Enrolled, Gain, Slots};
pub use policy::{Attribution, Holder, StoredPolicy};
pub use queue::{Job, QueueDepth, Ticket};
pub use read::TopicState;
pub use readers::{BallotKey, Presence};
pub use task::{Lane, Task};
use tokio::sync::watch;
use upthread_domain::Time;
pub use users::{Mark, Target};
pub use write::Transaction;

/// Cheap to clone.
#[derive(Clone)]
pub struct Store {
    database: Arc<dyn Database>,
    identity: Arc<str>,
    hash_key: HashKey,
    health: watch::Sender<Health>,
}

impl Store {
    /// With the default secret.
    pub async fn sqlite(folder: &Path) -> Result<Self> {
        Self::sqlite_with(folder, HashSecret::default()).await
    }

    /// With no secret.
    pub async fn postgres(url: &str) -> Result<Self> {
        Self::postgres_with(url, HashSecret::default()).await
    }

    /// Opens the embedded store in a folder, creating and migrating it as needed.
    pub async fn sqlite_with(folder: &Path, secret: HashSecret<'_>) -> Result<Self> {
        Self::identify(Arc::new(Sqlite::open(folder).await?), Some(folder), secret).await
    }

    /// Connects to PostgreSQL, and migrates the database as needed.
    pub async fn postgres_with(url: &str, secret: HashSecret<'_>) -> Result<Self> {
        Self::identify(Arc::new(Postgres::open(url).await?), None, secret).await
    }

    pub fn hash_key(&self) -> &HashKey {
        &self.hash_key
    }

    /// Random, and fixed when the database is made. It keeps two databases' indexes apart.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Whether transactions on different topics can run at the same time.
    pub fn writes_in_parallel(&self) -> bool {
        self.database.lock_stripes().is_some()
    }

    async fn identify(
        database: Arc<dyn Database>,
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
            database.writer().await?.one(statement, |row| row.text().map(Arc::from)).await?;
        let hash_key = HashKey::load(&*database, folder, secret).await?;
        Ok(Self { database, identity, hash_key, health: watch::Sender::default() })
    }
}

pub fn now() -> Time {
    SystemTime::now().into()
}
