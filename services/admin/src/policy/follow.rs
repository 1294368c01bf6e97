use std::time::Duration;

use tokio::{task::spawn_blocking, time::sleep};
use upthread_policy::LivePolicy;
use upthread_store::Store;

use super::prepare;

const POLL: Duration = Duration::from_millis(200);
pub(crate) const RETRY_DELAY: Duration = Duration::from_secs(1);

/// Installs each revision that is recorded in SQL.
pub(crate) async fn follow(store: Store, live: LivePolicy) {
    let mut seen = live.current().number;
    loop {
        sleep(POLL).await;
        let latest = match store.policy_after(seen).await {
            Ok(Some(latest)) => latest,
            Ok(None) => continue,
            Err(error) => {
                tracing::warn!(%error, "could not look for a newer policy");
                sleep(RETRY_DELAY).await;
                continue;
            }
        };
        seen = latest.revision;
        match spawn_blocking(|| prepare(latest)).await {
            Ok(Ok(policy)) => {
                live.install(seen, policy);
                tracing::info!(revision = seen, "policy in force");
            }
            // A newer Upthread recorded it, with something that this one lacks.
            Ok(Err(error)) => tracing::error!(revision = seen, "keeping the last policy: {error}"),
            Err(error) => tracing::error!(revision = seen, "keeping the last policy: {error}"),
        }
    }
}
