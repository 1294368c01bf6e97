//! Saving and rolling back. Where there is a folder, both write to it, and it stays the one source
//! of truth.

use std::{io, time::Duration};

use tokio::time::{sleep, timeout};
use tonic::Status;
use upthread_api::{Error, invalid};
use upthread_policy::{Edits, Policy, PolicyError, PolicyFiles, REMOVAL_MODEL};
use upthread_proto::v1;
use upthread_scoring::vocabulary;
use upthread_store::Attribution;

use super::{
    Folder, StartError, files, record, show_file,
    staging::Staged,
    watch::{Watcher, is_any_folder_watched},
};
use crate::Admin;

const LONGEST_INSTALL: Duration = Duration::from_secs(10);

pub(super) enum Change {
    Save(Edits),
    RollBack(PolicyFiles),
}

impl Admin {
    /// The folder as it stands or, in a process that has none, the policy in force.
    pub(crate) async fn files(&self) -> Result<PolicyFiles, Status> {
        let Some(Folder { path, .. }) = self.folder.clone() else {
            return self.files_at(self.policy.current().id.number).await;
        };
        let reading = self.compute(move || PolicyFiles::read(&path)).await?;
        reading.map_err(|error| Status::failed_precondition(format!("{:.2000}", error.to_string())))
    }

    pub(crate) async fn files_at(&self, revision: u32) -> Result<PolicyFiles, Status> {
        let stored = self.store.policy_at(revision).await.map_err(Error::from)?;
        stored.map(files).ok_or_else(|| {
            let latest = self.policy.current().id.number;
            Status::not_found(format!(
                "there is no revision {revision}; they run from 1 to {latest}"
            ))
        })
    }

    /// The files of a revision, where 0 is the folder as it stands.
    pub(super) async fn files_of(&self, revision: u32) -> Result<PolicyFiles, Status> {
        if revision == 0 { self.files().await } else { self.files_at(revision).await }
    }

    /// The revision in force, if these are its files.
    pub(super) async fn revision_of(&self, files: &PolicyFiles) -> Result<Option<u32>, Status> {
        let in_force = self.policy.current().id.number;
        Ok((*files == self.files_at(in_force).await?).then_some(in_force))
    }

    pub(crate) async fn try_edits(
        &self,
        files: PolicyFiles,
        edits: Edits,
    ) -> Result<Result<(PolicyFiles, Policy), PolicyError>, Status> {
        let in_force = self.policy.current().policy.sources().clone();
        let earlier = [in_force, self.trials.sources.lock().await.clone()];
        let compile = move || {
            let edited = files.edited(edits)?;
            Policy::compile_after(&edited, &vocabulary(), &earlier).map(|policy| (edited, policy))
        };
        let tried = self.compute(compile).await?;
        if let Ok((_, policy)) = &tried {
            *self.trials.sources.lock().await = policy.sources().clone();
        }
        Ok(tried)
    }

    pub(super) async fn change(
        &self,
        etag: &str,
        change: Change,
        by: Attribution,
    ) -> Result<v1::PolicyChange, Status> {
        if etag.is_empty() {
            return Err(invalid("etag")("is required; GetPolicy gives it"));
        }
        let watcher = match &self.folder {
            Some(folder) => Some((folder.path.clone(), folder.watcher.clone().lock_owned().await)),
            None => None,
        };
        let before = self.files().await?;
        if before.etag() != etag {
            return Err(changed_meanwhile());
        }
        // People's own edits belong in a folder. A server with none can still learn, and go back.
        let (needs_folder, edits) = match change {
            Change::Save(edits) => (edits.keys().any(|path| path != REMOVAL_MODEL), edits),
            Change::RollBack(earlier) => (false, before.edits_to(&earlier)),
        };
        let (after, _) = self.try_edits(before.clone(), edits).await?.map_err(refused)?;
        let (edits, etag) = (before.edits_to(&after), after.etag());

        let revision = match watcher {
            Some((path, mut watcher)) => {
                let to_stage = edits.clone();
                let staged = self.compute(move || Staged::new(&path, &to_stage)).await?;
                match staged.map_err(unwritten)? {
                    Some(staged) => {
                        // Once begun, it is finished even if the caller leaves.
                        let admin = self.clone();
                        let commit = async move {
                            admin.commit(&mut watcher, staged, [before, after], by).await
                        };
                        Some(tokio::spawn(commit).await.map_err(Error::from)??)
                    }
                    None => None,
                }
            }
            None if needs_folder || edits.is_empty() => None,
            None => self.commit_without_folder([before, after], by).await?,
        };
        if let Some(revision) = revision {
            self.await_in_force(revision).await;
            let revision = revision as i32;
            return Ok(v1::PolicyChange { revision, etag, files_to_commit: Vec::new() });
        }
        Ok(v1::PolicyChange {
            revision: 0,
            etag,
            files_to_commit: edits.into_iter().map(show_file).collect(),
        })
    }

    async fn commit(
        &self,
        watcher: &mut Watcher,
        staged: Staged,
        [before, after]: [PolicyFiles; 2],
        by: Attribution,
    ) -> Result<u32, Status> {
        if !watcher.await_lease().await? {
            return Err(Status::failed_precondition(
                "another process's policy folder is in force; save through that process",
            ));
        }
        if self.files().await? != before {
            return Err(changed_meanwhile());
        }
        self.compute(|| staged.commit()).await?.map_err(unwritten)?;
        watcher.record_saved(after, by).await?.ok_or_else(|| {
            Status::failed_precondition(
                "the edit was written, but so was something else at that moment; see the latest revision",
            )
        })
    }

    /// `None` if another process watches a folder, which would undo the change at once.
    async fn commit_without_folder(
        &self,
        [before, after]: [PolicyFiles; 2],
        by: Attribution,
    ) -> Result<Option<u32>, Status> {
        let latest = self.store.latest_policy().await.map_err(Error::from)?;
        let (revision, files) = latest.map(|it| (it.revision + 1, files(it))).unwrap_or_default();
        if files != before {
            return Err(changed_meanwhile());
        }
        if is_any_folder_watched(&self.store).await? {
            return Ok(None);
        }
        match record(&self.store, revision, after, by).await? {
            true => Ok(Some(revision)),
            false => Err(changed_meanwhile()),
        }
    }

    async fn await_in_force(&self, revision: u32) {
        _ = timeout(LONGEST_INSTALL, async {
            while self.policy.current().id.number < revision {
                sleep(Duration::from_millis(10)).await;
            }
        })
        .await;
    }
}

pub(super) fn refused(error: PolicyError) -> Status {
    Status::invalid_argument(format!("{:.2000}", error.to_string()))
}

fn changed_meanwhile() -> Status {
    Status::aborted("the policy folder has changed meanwhile; read it again, and redo the edit")
}

fn unwritten(error: io::Error) -> Status {
    Status::failed_precondition(format!("can't write to the policy folder: {error}"))
}

impl From<StartError> for Status {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Store(error) => Error::from(error).into(),
            other => Self::internal(format!("{:.2000}", other.to_string())),
        }
    }
}
