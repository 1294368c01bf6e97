use std::time::{Duration, Instant};

use tokio::{task::spawn_blocking, time::sleep};
use upthread_db::DbError;
use upthread_policy::LivePolicy;
use upthread_store::Store;

use super::prepare;

const POLL: Duration = Duration::from_millis(200);
pub(crate) const RETRY_DELAY: Duration = Duration::from_secs(1);

/// How often the process says again which of the authors' signals it reads.
const DECLARATION_INTERVAL: Duration = Duration::from_secs(10 * 60);

struct Follower {
    store: Store,
    live: LivePolicy,
    /// The last revision that was installed or refused.
    seen: u32,
    declared: Instant,
}

/// Installs each revision that is recorded in SQL.
pub(crate) async fn follow(store: Store, live: LivePolicy) {
    let seen = live.current().number;
    let mut follower = Follower { store, live, seen, declared: Instant::now() };
    loop {
        sleep(POLL).await;
        if let Err(error) = follower.look().await {
            tracing::warn!(%error, "could not look for a newer policy");
            sleep(RETRY_DELAY).await;
        }
    }
}

impl Follower {
    async fn look(&mut self) -> Result<(), DbError> {
        if self.declared.elapsed() > DECLARATION_INTERVAL {
            self.store.declare_signals_in_use(self.live.current().policy.author_signals()).await?;
            self.declared = Instant::now();
        }
        let Some(latest) = self.store.policy_after(self.seen).await? else { return Ok(()) };
        let revision = latest.revision;
        match spawn_blocking(|| prepare(latest)).await {
            Ok(Ok(policy)) => {
                self.store.declare_signals_in_use(policy.author_signals()).await?;
                self.live.install(revision, policy);
                tracing::info!(revision, "policy in force");
            }
            // A newer Upthread recorded it, with something that this one lacks.
            Ok(Err(error)) => tracing::error!(revision, "keeping the last policy: {error}"),
            Err(error) => tracing::error!(revision, "keeping the last policy: {error}"),
        }
        self.seen = revision;
        Ok(())
    }
}
