//! The policy's way from its folder into every process.
//!
//! One process watches the folder and records each good revision in SQL. All of them follow SQL.

mod adopt;
mod built_in;
mod busiest;
mod change;
mod comparison;
mod differences;
mod follow;
mod learning;
mod merge;
mod preview;
mod reference;
mod revisions;
mod service;
mod staging;
mod watch;

use std::{path::PathBuf, sync::Arc};

use follow::Follower;
pub(crate) use service::edits;
use tokio::{sync::Mutex, task::spawn_blocking};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use upthread_boards::switch_boards;
use upthread_db::{DbError, Standby, now};
use upthread_domain::experiment::Design;
use upthread_experiment::{ExperimentStore, turn_phases};
use upthread_policy::{LivePolicy, Policy, PolicyError, PolicyFiles, Sources};
use upthread_proto::v1;
use upthread_scoring::vocabulary;
use upthread_store::{Attribution, Store, StoredPolicy, Transaction};
use watch::Watcher;

pub use learning::learned_model;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the policy folder is refused, and there is no earlier policy to fall back on:\n{0}")]
    Folder(PolicyError),
    #[error("revision {0} of the policy, in the database, does not compile:\n{1}")]
    Stored(u32, PolicyError),
    #[error(transparent)]
    Store(#[from] DbError),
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

/// What the process keeps of policies that were tried, and not saved.
#[derive(Default)]
pub(crate) struct Trials {
    /// Of the last edit that compiled. The next one most likely has the same word lists.
    sources: Mutex<Arc<Sources>>,
    learning: tokio::sync::watch::Sender<v1::Learning>,
}

/// The policy folder that this process watches.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    watcher: Arc<Mutex<Watcher>>,
}

/// Puts a policy in force, and keeps it the latest until `stop`. `built_in` seeds an empty database.
///
/// With no folder, an admin process also replaces another release's built-in policy. The other
/// roles never have a folder, so they can't tell that the site has none.
pub async fn start_policy(
    store: &Store,
    standby: Option<Standby>,
    path: Option<PathBuf>,
    built_in: PolicyFiles,
    is_admin: bool,
    tasks: &TaskTracker,
    stop: &CancellationToken,
) -> Result<(LivePolicy, Option<Folder>), StartError> {
    if is_admin && path.is_none() {
        built_in::upgrade(store, &built_in).await?;
    }
    let (mut seed, mut by, mut folder) = (Ok(built_in), built_in::attribution(), None);
    if let Some(path) = path {
        let mut watcher = Watcher::new(store.clone(), path.clone());
        (seed, by) = (watcher.start().await?, Attribution::default());
        let watcher = Arc::new(Mutex::new(watcher));
        tasks.spawn(Watcher::run(watcher.clone(), stop.clone()));
        folder = Some(Folder { path, watcher });
    }
    let mut follower = Follower::new(store.clone(), standby);
    let latest = loop {
        if let Some(latest) = follower.latest_policy().await? {
            break latest;
        }
        record(store, 1, seed.clone().map_err(StartError::Folder)?, by.clone()).await?;
    };
    let (id, revision) = (latest.id(), latest.revision);
    let policy = prepare(latest).map_err(|error| StartError::Stored(revision, error))?;
    let live = LivePolicy::new(id, policy);
    let policy = &live.current().policy;
    follower.declare(&live, policy).await?;
    if follower.stand_in().is_none() {
        ExperimentStore::new(store.clone()).complete_phases(&policy.designs()).await?;
    }
    tracing::info!(revision, "policy in force");

    tasks.spawn(stop.clone().run_until_cancelled_owned(follower.run(live.clone())));
    Ok((live, folder))
}

/// False if another process recorded that revision first.
async fn record(
    store: &Store,
    revision: u32,
    files: PolicyFiles,
    by: Attribution,
) -> Result<bool, StartError> {
    let recording = Recording::new(revision, files, by).await?;
    let mut transaction = store.begin().await?;
    let is_recorded = recording.save(&mut transaction).await?;
    transaction.commit().await?;
    Ok(is_recorded)
}

/// A revision that has compiled, and the experiments that run in it.
struct Recording {
    stored: StoredPolicy,
    running: Vec<(String, Design)>,
    has_boards: bool,
}

impl Recording {
    async fn new(revision: u32, files: PolicyFiles, by: Attribution) -> Result<Self, StartError> {
        let texts = files.iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect();
        let policy = spawn_blocking(move || compile(&files)).await?.map_err(StartError::Folder)?;
        let (running, has_boards) = (policy.designs(), policy.boards().is_some());
        Ok(Self {
            stored: StoredPolicy { revision, files: texts, accepted: now(), by },
            running,
            has_boards,
        })
    }

    /// False if another process recorded that revision first.
    async fn save(&self, transaction: &mut Transaction) -> Result<bool, DbError> {
        let Self { stored, running, has_boards } = self;
        let is_recorded = transaction.record_policy(stored).await?;
        if is_recorded {
            turn_phases(transaction.connection(), running, stored.revision, stored.accepted)
                .await?;
            switch_boards(transaction.connection(), stored.revision, *has_boards).await?;
        }
        Ok(is_recorded)
    }
}

/// `None` is no file.
fn show_file((path, text): (String, Option<String>)) -> v1::PolicyFile {
    v1::PolicyFile { path, deleted: text.is_none(), text: text.unwrap_or_default() }
}

fn files(stored: StoredPolicy) -> PolicyFiles {
    stored.files.into_iter().collect()
}
