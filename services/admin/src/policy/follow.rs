use std::time::{Duration, Instant};

use tokio::{task::spawn_blocking, time::sleep};
use upthread_db::{DbError, Standby};
use upthread_domain::RevisionId;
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
    /// The last revision in force that the standby was found to have.
    last_on_standby: RevisionId,
}

impl Follower {
    pub fn new(store: Store, standby: Option<Standby>) -> Self {
        Self { store, standby, declared: None, last_on_standby: RevisionId::default() }
    }

    /// Keeps the latest revision in SQL in force, even if that is an earlier one than before.
    pub async fn run(mut self, live: LivePolicy) {
        let mut seen = live.current().id;
        loop {
            sleep(POLL).await;
            if let Err(error) = self.look(&live, &mut seen).await {
                tracing::warn!(%error, "could not look for another policy");
                // The outage may end in a promotion that loses the declaration.
                self.declared = None;
                sleep(RETRY_DELAY).await;
            }
        }
    }

    /// The standby, while the primary is out of reach.
    pub fn stand_in(&self) -> Option<Store> {
        let standby = self.standby.as_ref().filter(|standby| standby.stands_in())?;
        Some(Store::new(standby.database().clone()))
    }

    pub async fn latest_policy(&self) -> Result<Option<StoredPolicy>, DbError> {
        self.stand_in().as_ref().unwrap_or(&self.store).latest_policy().await
    }

    /// Without the primary, that is put off until it is back.
    pub async fn declare(&mut self, live: &LivePolicy, policy: &Policy) -> Result<(), DbError> {
        self.declared = None;
        if self.stand_in().is_none() {
            let since = self.store.declare_signals_in_use(policy.author_signals()).await?;
            live.set_signals_since(since);
            self.declared = Some(Instant::now());
        }
        Ok(())
    }

    /// `seen` is the last revision that was installed or refused.
    async fn look(&mut self, live: &LivePolicy, seen: &mut RevisionId) -> Result<(), DbError> {
        if self.declared.is_none_or(|at| at.elapsed() > DECLARATION_INTERVAL) {
            self.declare(live, &live.current().policy).await?;
        }
        let Some(latest) = self.replacement(*seen).await? else { return Ok(()) };
        let (id, revision) = (latest.id(), latest.revision);
        match spawn_blocking(|| prepare(latest)).await {
            Ok(Ok(policy)) => {
                self.declare(live, &policy).await?;
                live.install(id, policy);
                tracing::info!(revision, "policy in force");
            }
            // A newer Upthread recorded it, with something that this one lacks.
            Ok(Err(error)) => tracing::error!(revision, "keeping the last policy: {error}"),
            Err(error) => tracing::error!(revision, "keeping the last policy: {error}"),
        }
        *seen = id;
        Ok(())
    }

    async fn replacement(&mut self, seen: RevisionId) -> Result<Option<StoredPolicy>, DbError> {
        let stand_in = self.stand_in();
        let store = stand_in.as_ref().unwrap_or(&self.store);
        let latest = store.latest_revision().await?;
        if stand_in.is_some() && latest == seen {
            self.last_on_standby = seen;
        }
        // A standby that has had the revision and lacks it now has lost it.
        let lags =
            stand_in.is_some() && latest.number < seen.number && self.last_on_standby != seen;
        if latest == seen || lags { Ok(None) } else { store.latest_policy().await }
    }
}
