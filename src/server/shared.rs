//! What a process opens once. Each role is handed only the parts that it needs.

use anyhow::{Context, Result};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_admin::Folder;
use upthread_board_service::ListIndexes;
use upthread_boards::BoardStore;
use upthread_db::{Health, Standby};
use upthread_indexer::Indexer;
use upthread_jobs::Queue;
use upthread_policy::LivePolicy;
use upthread_scoring::Scorer;
use upthread_store::Store;

use super::{Settings, settings::Role};
use crate::built_in;

#[derive(Clone)]
pub struct Shared {
    pub store: Store,
    pub standby: Option<Standby>,
    pub queue: Queue,
    pub boards: BoardStore,
    pub policy: LivePolicy,
    pub scorer: Scorer,
    pub indexer: Indexer,
    pub lists: ListIndexes,
}

impl Shared {
    /// Also returns the policy folder, if this process watches one.
    pub async fn open(
        settings: &Settings,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Result<(Self, Option<Folder>)> {
        let (database, standby) = settings.open_databases().await?;
        let (store, queue) = (Store::new(database.clone()), Queue::new(database));
        let (folder, is_admin) = (settings.formulas.clone(), settings.runs(Role::Admin));
        let (policy, folder) = upthread_admin::start_policy(
            &store,
            standby.clone(),
            folder,
            built_in::files(),
            is_admin,
            tasks,
            stop,
        )
        .await?;
        let boards = BoardStore::new(store.clone());
        if store.database().health() == Health::Up {
            upthread_boards::rehash(&boards, policy.current().policy.boards().map(AsRef::as_ref))
                .await
                .context("replacing the plain hashes of an earlier version")?;
        }
        let scorer = Scorer::new(store.clone());
        let (indexer, lists) =
            settings.open_indexes(store.clone(), policy.clone(), scorer.clone()).await?;
        Ok((Self { store, standby, queue, boards, policy, scorer, indexer, lists }, folder))
    }
}
