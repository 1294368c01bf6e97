//! Deletes the rows that are kept only for a time.

use std::time::Duration;

use upthread_store::{Result, Store};

const AT_ONCE: u32 = 5000;
const INTERVAL: Duration = Duration::from_secs(60);

pub(crate) async fn run(store: Store, view_memory: Duration) {
    loop {
        if let Err(error) = forget(&store, view_memory).await {
            tracing::warn!(%error, "could not delete expired rows");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn forget(store: &Store, view_memory: Duration) -> Result<()> {
    while store.forget_event_ids(AT_ONCE).await? == AT_ONCE as usize {}
    while store.forget_changes(AT_ONCE).await? == AT_ONCE as usize {}
    while store.forget_views(view_memory, AT_ONCE).await? == AT_ONCE as usize {}
    while store.forget_board_feed(AT_ONCE).await? == AT_ONCE as usize {}
    while store.forget_picks(view_memory, AT_ONCE).await? >= AT_ONCE as usize {}
    Ok(())
}
