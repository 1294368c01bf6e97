use std::time::{Duration, Instant};

use tokio::{task::spawn_blocking, time::sleep};
use upthread_db::{DbError, Health, Standby};
use upthread_policy::{LivePolicy, Policy};
use upthread_store::{Store, StoredPolicy};

use super::prepare;

const POLL: Duration = Duration::from_millis(200);
pub(crate) const RETRY_DELAY: Duration = Duration::from_secs(1);

/// How often the process says again which of the authors' signals it reads.
const DECLARATION_INTERVAL: Duration = Duration::from_secs(10 * 60);

pub(super) struct Follower {
    store: Store,
    standby: Option<Standby>,
    declared: Option<Instant>,
}

impl Follower {
    pub fn new(store: Store, standby: Option<Standby>) -> Self {
        Self { store, standby, declared: None }
    }

    /// Installs each revision that is recorded in SQL.
    pub async fn run(mut self, live: LivePolicy) {
        let mut seen = live.current().number;
        loop {
            sleep(POLL).await;
            if let Err(error) = self.look(&live, &mut seen).await {
                tracing::warn!(%error, "could not look for a newer policy");
                sleep(RETRY_DELAY).await;
            }
        }
    }

    /// The standby, while the primary is out of reach.
    pub fn stand_in(&self) -> Option<Store> {
        let is_lost = self.store.database().health() != Health::Up;
        let standby = self.standby.as_ref().filter(|standby| is_lost && standby.is_usable())?;
        Some(Store::new(standby.database().clone()))
    }

    pub async fn policy_after(&self, revision: u32) -> Result<Option<StoredPolicy>, DbError> {
        self.stand_in().as_ref().unwrap_or(&self.store).policy_after(revision).await
    }

    /// Without the primary, that is put off until it is back.
    pub async fn declare(&mut self, policy: &Policy) -> Result<(), DbError> {
        self.declared = None;
        if self.stand_in().is_none() {
            self.store.declare_signals_in_use(policy.author_signals()).await?;
            self.declared = Some(Instant::now());
        }
        Ok(())
    }

    /// `seen` is the last revision that was installed or refused.
    async fn look(&mut self, live: &LivePolicy, seen: &mut u32) -> Result<(), DbError> {
        if self.declared.is_none_or(|at| at.elapsed() > DECLARATION_INTERVAL) {
            self.declare(&live.current().policy).await?;
        }
        let Some(latest) = self.policy_after(*seen).await? else { return Ok(()) };
        let revision = latest.revision;
        match spawn_blocking(|| prepare(latest)).await {
            Ok(Ok(policy)) => {
                self.declare(&policy).await?;
                live.install(revision, policy);
                tracing::info!(revision, "policy in force");
            }
            // A newer Upthread recorded it, with something that this one lacks.
            Ok(Err(error)) => tracing::error!(revision, "keeping the last policy: {error}"),
            Err(error) => tracing::error!(revision, "keeping the last policy: {error}"),
        }
        *seen = revision;
        Ok(())
    }
}
