//! Deletes the rows that are kept only for a time.

use std::time::Duration;

use upthread_db::Result;

use crate::Dependencies;

const AT_ONCE: u32 = 5000;
const INTERVAL: Duration = Duration::from_secs(60);

pub(crate) async fn run(deps: Dependencies, view_memory: Duration) {
    loop {
        if let Err(error) = purge(&deps, view_memory).await {
            tracing::warn!(%error, "could not delete expired rows");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn purge(deps: &Dependencies, view_memory: Duration) -> Result<()> {
    let Dependencies { store, boards, experiments, .. } = deps;
    while store.purge_old_event_ids(AT_ONCE).await? == AT_ONCE as usize {}
    while store.purge_old_changes(AT_ONCE).await? == AT_ONCE as usize {}
    while experiments.purge_old_views(view_memory, AT_ONCE).await? == AT_ONCE as usize {}
    while store.purge_old_seen(view_memory, AT_ONCE).await? == AT_ONCE as usize {}
    while store.purge_old_origins(AT_ONCE).await? == AT_ONCE as usize {}
    while boards.purge_board_feed(AT_ONCE).await? == AT_ONCE as usize {}
    while experiments.purge_old_picks(view_memory, AT_ONCE).await? >= AT_ONCE as usize {}
    Ok(())
}
