//! A standby to read from, and how far behind it is.
//!
//! The process writes its own clock to the primary, and sees which value the standby shows. That
//! needs no right to the replication views, and a standby that follows another primary never passes.

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    Cell, Database, DbError, HashKey, HashSecret, Health, PostgresSettings, Result, Statement,
    dialect::{Postgres, Role},
    setting,
};

const PULSE_INTERVAL: Duration = Duration::from_millis(100);
const PULSE_DEADLINE: Duration = Duration::from_secs(2);
const MOST_LAG: Duration = Duration::from_millis(500);

/// Cheap to clone.
#[derive(Clone)]
pub struct Standby {
    database: Database,
    primary: Database,
    /// Pulses count from here.
    origin: Instant,
    progress: watch::Sender<Progress>,
}

#[derive(Clone, Copy)]
struct Progress {
    /// It has the primary's identity.
    is_ours: bool,
    /// It has a write that a promotion lost. Or it follows no server, and lacks one of the primary's.
    has_diverged: bool,
    /// It has all that was committed before this.
    reached: Instant,
    /// It has lagged little ever since.
    close_since: Option<Instant>,
}

impl Standby {
    /// How long a copy of what it held may be served. With its lag, that stays under a second.
    pub const COPY_LIFE: Duration = Duration::from_millis(400);

    /// A standby that is only out of reach or behind is no error.
    pub async fn beside(primary: &Database, settings: PostgresSettings<'_>) -> Result<Self> {
        let postgres = Postgres::new(settings, Role::Standby)?;
        match identify(&postgres).await {
            Ok(identity) if identity != primary.identity() => return Err(DbError::StrangeStandby),
            Err(error) if error.is_out_of_reach() || matches!(error, DbError::NotMigrated(_)) => {
                tracing::error!(%error, "starting without the standby");
            }
            outcome => drop(outcome?),
        }
        Ok(Self::new(primary.clone(), postgres))
    }

    /// Also returns the primary, which counts as out of reach until it answers.
    pub async fn alone(
        primary: PostgresSettings<'_>,
        settings: PostgresSettings<'_>,
        secret: HashSecret<'_>,
    ) -> Result<(Database, Self)> {
        let postgres = Postgres::new(settings, Role::Standby)?;
        let (identity, key) = (identify(&postgres).await?, HashKey::read(&postgres, secret).await?);
        let primary = Arc::new(Postgres::new(primary, Role::Primary)?);
        let primary = Database::new(primary, identity.into(), key);
        primary.health.send_replace(Health::Refusing);
        let standby = Self::new(primary.clone(), postgres);
        standby.progress.send_modify(|progress| progress.is_ours = true);
        Ok((primary, standby))
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Whether it can stand in for a lost primary, however far behind.
    pub fn is_usable(&self) -> bool {
        let Progress { is_ours, has_diverged, .. } = *self.progress.borrow();
        is_ours && !has_diverged && self.database.health() == Health::Up
    }

    pub fn has_diverged(&self) -> bool {
        self.progress.borrow().has_diverged
    }

    pub fn stands_in(&self) -> bool {
        self.primary.health() != Health::Up && self.is_usable()
    }

    /// Whether it lags little, and did so when any copy that may still be served was read.
    pub fn is_current(&self) -> bool {
        let Progress { reached, close_since, .. } = *self.progress.borrow();
        reached.elapsed() < MOST_LAG
            && close_since.is_some_and(|since| since.elapsed() > Self::COPY_LIFE)
    }

    /// At most. It also grows while the primary is out of reach.
    pub fn lag(&self) -> Duration {
        self.progress.borrow().reached.elapsed()
    }

    /// Never returns.
    pub async fn watch(self) {
        let measure = async {
            let (mut last_sent, mut lost) = (Duration::ZERO, Range::default());
            loop {
                let (pulse, mut sent) = (self.origin.elapsed(), None);
                if self.primary.health() == Health::Up
                    && let Ok(Ok(Some(kept))) =
                        timeout(PULSE_DEADLINE, self.send_pulse(pulse)).await
                {
                    if kept < last_sent {
                        lost = kept + Duration::from_nanos(1)..pulse;
                    }
                    (last_sent, sent) = (pulse, Some(pulse));
                }
                sleep(PULSE_INTERVAL).await;
                _ = timeout(PULSE_DEADLINE, self.read_pulse(sent, &lost)).await;
            }
        };
        tokio::join!(measure, self.database.clone().watch_health());
    }

    fn new(primary: Database, postgres: Postgres) -> Self {
        let (identity, key) = (primary.identity.clone(), primary.hash_key.clone());
        let database =
            Database { name: "standby", ..Database::new(Arc::new(postgres), identity, key) };
        let origin = Instant::now();
        let progress =
            Progress { is_ours: false, has_diverged: false, reached: origin, close_since: None };
        Self { database, primary, origin, progress: watch::Sender::new(progress) }
    }

    /// The row is the process's heartbeat, so until its first one this changes nothing.
    /// Returns the pulse that it replaced.
    async fn send_pulse(&self, pulse: Duration) -> Result<Option<Duration>> {
        let sql = "UPDATE processes SET pulse = $2 WHERE process_id = $1
            RETURNING (SELECT pulse FROM processes WHERE process_id = $1)";
        let statement = Statement::new(sql, [self.primary.process.0.into(), pulse.value()]);
        Ok(self.primary.writer().await?.all(statement, |row| row.get()).await?.pop())
    }

    /// `lost` covers the pulses that the last promotion lost.
    async fn read_pulse(&self, sent: Option<Duration>, lost: &Range<Duration>) -> Result<()> {
        let sql = "SELECT value, coalesce((SELECT pulse FROM processes WHERE process_id = $1), 0),
              CAST(CAST(pg_is_in_recovery() AS INT) AS BIGINT)
            FROM settings WHERE name = 'identity'";
        let statement = Statement::new(sql, [self.primary.process.0.into()]);
        let mut reader = self.database.reader().await?;
        let (identity, pulse, is_following): (String, Duration, bool) =
            reader.one(statement, |row| Ok((row.get()?, row.get()?, row.get()?))).await?;
        let reached = self.origin + pulse.min(self.origin.elapsed());
        self.progress.send_modify(|progress| {
            let unbroken = progress.close_since.filter(|_| progress.reached.elapsed() < MOST_LAG);
            let is_close = !pulse.is_zero() && reached.elapsed() < MOST_LAG;
            let close_since = is_close.then(|| unbroken.unwrap_or_else(Instant::now));
            let has_diverged = lost.contains(&pulse)
                || (!is_following && sent.map_or(progress.has_diverged, |at| pulse < at));
            if has_diverged && !progress.has_diverged {
                tracing::error!("the standby does not follow the primary, and will not be read");
            }
            let is_ours = identity == self.primary.identity();
            *progress = Progress { is_ours, has_diverged, reached, close_since };
        });
        Ok(())
    }
}

async fn identify(standby: &Postgres) -> Result<String> {
    standby.check_schema().await?;
    if standby.is_distributed() {
        return Err(DbError::CitusStandby);
    }
    setting(standby, "identity").await
}
