//! Deletes the rows that are kept only for a time.

use std::time::Duration;

use upthread_store::{Result, Store};

const AT_ONCE: u32 = 5000;
const INTERVAL: Duration = Duration::from_secs(60);

pub(crate) async fn run(store: Store) {
    loop {
        if let Err(error) = forget(&store).await {
            tracing::warn!(%error, "could not delete expired rows");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn forget(store: &Store) -> Result<()> {
    while store.forget_event_ids(AT_ONCE).await? == AT_ONCE as usize {}
    while store.forget_changes(AT_ONCE).await? == AT_ONCE as usize {}
    Ok(())
}
