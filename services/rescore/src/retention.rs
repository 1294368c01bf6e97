//! Deletes the rows that are kept only for a time.

use std::time::Duration;

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::event::Kind;

use crate::{Dependencies, ingest::Ingest};

const AT_ONCE: u32 = 5000;
const PURGED_AT_ONCE: u32 = 250;
const INTERVAL: Duration = Duration::from_secs(60);

/// How long each kind of row is kept.
#[derive(Clone, Copy)]
pub struct Retention {
    pub event_ids: Duration,
    pub views: Duration,
    pub change_log: Duration,
    /// With `None`, deleted comments and topics are never purged.
    pub deleted: Option<Duration>,
}

impl Retention {
    pub(crate) async fn run(self, deps: Dependencies, ingest: Ingest) {
        loop {
            for outcome in [self.expire(&deps).await, self.purge_deleted(&deps, &ingest).await] {
                if let Err(error) = outcome {
                    tracing::warn!(%error, "could not delete expired rows");
                }
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn expire(self, deps: &Dependencies) -> Result<()> {
        let Dependencies { store, boards, experiments, .. } = deps;
        while store.purge_old_event_ids(AT_ONCE).await? == AT_ONCE as usize {}
        while store.purge_old_changes(AT_ONCE).await? == AT_ONCE as usize {}
        while self.expire_views(deps).await? == AT_ONCE as usize {}
        while store.purge_old_seen(self.views, AT_ONCE).await? == AT_ONCE as usize {}
        while store.purge_old_origins(AT_ONCE).await? == AT_ONCE as usize {}
        while boards.purge_old_inbox(AT_ONCE).await? == AT_ONCE as usize {}
        while boards.purge_old_list_log(AT_ONCE).await? == AT_ONCE as usize {}
        while experiments.purge_old_picks(self.views, AT_ONCE).await? >= AT_ONCE as usize {}
        // An entry's age counts from when it got its position, and there may be no follower to give it one.
        while store.number_log().await? {}
        while store.purge_old_log(self.change_log, AT_ONCE).await? == AT_ONCE as usize {}
        Ok(())
    }

    /// Deletes some, and says how many.
    async fn expire_views(self, deps: &Dependencies) -> Result<usize> {
        let days = deps.boards.days_of_old_views(self.views, AT_ONCE).await?;
        let count = deps.experiments.purge_old_views(self.views, AT_ONCE).await?;
        if deps.policy.current().policy.boards().is_some() {
            deps.boards.retire_days(days).await?;
        }
        Ok(count)
    }

    async fn purge_deleted(self, deps: &Dependencies, ingest: &Ingest) -> Result<()> {
        let Some(kept) = self.deleted else { return Ok(()) };
        let limit = now() - kept;
        loop {
            let due = deps.store.deleted_by(limit, PURGED_AT_ONCE).await?;
            if due.is_empty() {
                return Ok(());
            }
            // The fold checks again, since a moderator may restore one meanwhile.
            let purge =
                |(topic, comment)| (topic, Kind::Purge { comment, if_deleted_by: Some(limit) });
            ingest.apply(due.into_iter().map(purge).collect::<Vec<_>>()).await?;
        }
    }
}
