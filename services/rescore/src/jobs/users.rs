//! Carries a change in a user's row to all that they have written and cast.

use upthread_api::Result;
use upthread_domain::{Standing, UserId, event::Kind};
use upthread_jobs::Task;
use upthread_store::{Target, Trace};

use super::Jobs;
use crate::Dependencies;

/// Few enough that a prolific user never holds up other writes for long.
const PER_WRITE: u32 = 500;

impl Jobs {
    pub(super) async fn apply_standing(&self, user: &UserId) -> Result<()> {
        let Dependencies { store, boards, experiments, queue, .. } = &self.deps;
        store.database().confirm_commits(None).await?;
        // Read first: an erasure that comes later is a new request, and so a new run.
        let known = store.users(std::slice::from_ref(user)).await?.pop();
        self.reapply_comments(user).await?;
        for trace in [Trace::Report, Trace::Vote, Trace::Topic] {
            self.reapply_traces(user, trace).await?;
        }
        boards.recheck_views(user).await?;
        boards.apply_standing_to_account(user).await?;
        if known.is_some_and(|known| known.standing.value == Standing::Erased) {
            if self.deps.policy.current().policy.boards().is_none() {
                boards.erase_from_idle_boards(user).await?;
            }
            // Queued counts may name them.
            self.merger.catch_up().await?;
            boards.purge_user(user).await?;
            experiments.purge_user(user).await?;
            self.deps.moderation().purge_user(user).await?;
            store.purge_user(user).await?;
            queue.request(Task::Scrub).await?;
            queue.request(Task::CleanLog).await?;
        }
        Ok(())
    }

    pub(super) async fn reapply_comments(&self, user: &UserId) -> Result<()> {
        let store = &self.deps.store;
        // A write that read the old row may not have committed yet, and the scan would miss it.
        store.database().await_transactions().await?;
        let mut last = None;
        loop {
            let comments = store.authored(user, last.as_ref(), PER_WRITE).await?;
            last = comments.get(PER_WRITE as usize - 1).cloned();
            self.reapply(
                user,
                comments.into_iter().map(|(topic, _, id)| (topic, Some(id))).collect(),
            )
            .await?;
            if last.is_none() {
                return Ok(());
            }
        }
    }

    async fn reapply_traces(&self, user: &UserId, trace: Trace) -> Result<()> {
        let mut last = None;
        loop {
            let targets = self.deps.store.traces(user, trace, last.as_ref(), PER_WRITE).await?;
            last = targets.get(PER_WRITE as usize - 1).cloned();
            self.reapply(user, targets).await?;
            if last.is_none() {
                return Ok(());
            }
        }
    }

    async fn reapply(&self, user: &UserId, targets: Vec<Target>) -> Result<()> {
        let event = |(topic, comment)| (topic, Kind::Reapply { comment, user: user.clone() });
        self.ingest.apply(targets.into_iter().map(event).collect::<Vec<_>>()).await
    }
}
