//! The admin role, and the policy's way from its folder into every process.
//!
//! One process watches the folder and records each good revision in SQL. All of them follow SQL.

mod follow;
mod watch;

use std::path::PathBuf;

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Request, Response, Status};
use upthread_policy::{LivePolicy, Policy, PolicyError, PolicyFiles};
use upthread_proto::v1::{self, policy_service_server::PolicyService};
use upthread_scoring::{Error, vocabulary};
use upthread_store::{Store, StoreError, StoredPolicy};
use watch::Watcher;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the policy folder is refused, and there is no earlier policy to fall back on:\n{0}")]
    Folder(PolicyError),
    #[error("revision {0} of the policy, in the database, does not compile:\n{1}")]
    Stored(u32, PolicyError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Interrupted(#[from] tokio::task::JoinError),
}

/// Compiles a policy against the factors that this build provides.
pub fn compile(files: &PolicyFiles) -> Result<Policy, PolicyError> {
    Policy::compile(files, &vocabulary())
}

/// Also builds the word lists' matchers, which would otherwise hold up the first comment.
fn prepare(stored: StoredPolicy) -> Result<Policy, PolicyError> {
    let policy = compile(&files(stored))?;
    policy.word_lists_in_use().for_each(|list| _ = list.weigh(""));
    Ok(policy)
}

/// Puts a policy in force, and keeps it the latest until `stop`. `built_in` only seeds an empty
/// database.
pub async fn start_policy(
    store: &Store,
    folder: Option<PathBuf>,
    built_in: PolicyFiles,
    tasks: &TaskTracker,
    stop: &CancellationToken,
) -> Result<LivePolicy, StartError> {
    let mut seed = Ok(built_in);
    if let Some(folder) = folder {
        let mut watcher = Watcher::new(store.clone(), folder);
        seed = watcher.start().await?;
        tasks.spawn(watcher.run(stop.clone()));
    }
    let latest = loop {
        if let Some(latest) = store.policy_after(0).await? {
            break latest;
        }
        store.record_policy(&stored(1, &seed.clone().map_err(StartError::Folder)?)).await?;
    };
    let revision = latest.revision;
    let policy = prepare(latest).map_err(|error| StartError::Stored(revision, error))?;
    tracing::info!(revision, "policy in force");

    let live = LivePolicy::new(revision, policy);
    tasks
        .spawn(stop.clone().run_until_cancelled_owned(follow::follow(store.clone(), live.clone())));
    Ok(live)
}

fn stored(revision: u32, files: &PolicyFiles) -> StoredPolicy {
    let files = files.iter().map(|(path, text)| (path.to_owned(), text.to_owned()));
    StoredPolicy { revision, files: files.collect() }
}

fn files(stored: StoredPolicy) -> PolicyFiles {
    stored.files.into_iter().collect()
}

pub struct Admin {
    pub store: Store,
    pub policy: LivePolicy,
}

#[tonic::async_trait]
impl PolicyService for Admin {
    async fn get_policy_status(
        &self,
        _: Request<v1::GetPolicyStatusRequest>,
    ) -> Result<Response<v1::GetPolicyStatusResponse>, Status> {
        let rejection = self.store.policy_rejection().await.map_err(Error::from)?;
        let revision = self.policy.current();
        let strategies = revision.policy.strategies().map(|s| (s.name.clone(), s.version.clone()));
        Ok(Response::new(v1::GetPolicyStatusResponse {
            revision: revision.number as i32,
            strategies: strategies.collect(),
            rejection,
        }))
    }
}
