//! Watches the policy folder by reading it again and again. Unlike file notifications, that works
//! the same through renames, Kubernetes' symlink swap and network mounts.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{sync::Mutex, task::spawn_blocking, time::sleep};
use tokio_util::sync::CancellationToken;
use upthread_db::Holder;
use upthread_domain::RevisionId;
use upthread_policy::{PolicyError, PolicyFiles, REMOVAL_MODEL};
use upthread_store::{Attribution, Store};

use super::{StartError, compile, files, follow::RETRY_DELAY, record};

const POLL: Duration = Duration::from_millis(200);

/// Only the holder records revisions, so two folders that differ don't take turns being in force.
const LEASE: Duration = Duration::from_secs(2);
const RENEWAL: Duration = Duration::from_millis(600);

/// Long enough for the lease of a process that was killed to run out.
const LEASE_RUNS_OUT: Duration = LEASE.saturating_add(POLL.saturating_mul(2));

type Reading = Result<PolicyFiles, PolicyError>;

pub(crate) struct Watcher {
    store: Store,
    folder: PathBuf,
    id: Holder,
    renewed: Option<Instant>,
    /// The latest revision in SQL, and its files.
    recorded: (RevisionId, Option<PolicyFiles>),
    last_reading: Option<Reading>,
    /// What came of compiling `last_reading`, once a second reading has agreed with it.
    verdict: Option<Reading>,
    /// What a call last wrote to the folder, until it is recorded.
    saved: Option<(PolicyFiles, Attribution)>,
}

impl Watcher {
    pub fn new(store: Store, folder: PathBuf) -> Self {
        let id = Holder::random();
        Self {
            store,
            folder,
            id,
            renewed: None,
            recorded: Default::default(),
            last_reading: None,
            verdict: None,
            saved: None,
        }
    }

    /// Gets the folder recorded before the process serves anything, and returns the verdict on it.
    pub async fn start(&mut self) -> Result<Reading, StartError> {
        let patience = Instant::now() + LEASE_RUNS_OUT;
        loop {
            self.look().await?;
            if let Some(verdict) = &self.verdict {
                if verdict.is_err() || verdict.as_ref().ok() == self.recorded.1.as_ref() {
                    return Ok(verdict.clone());
                }
                if Instant::now() > patience {
                    tracing::warn!("another process watches a policy folder, and its policy holds");
                    return Ok(verdict.clone());
                }
            }
            sleep(POLL / 4).await;
        }
    }

    pub async fn run(watcher: Arc<Mutex<Self>>, stop: CancellationToken) {
        stop.run_until_cancelled(async {
            loop {
                sleep(POLL).await;
                let looked = watcher.lock().await.look().await;
                if let Err(error) = looked {
                    tracing::warn!(%error, "could not record the policy folder");
                    sleep(RETRY_DELAY).await;
                }
            }
        })
        .await;
        let watcher = watcher.lock().await;
        _ = watcher.store.watch_policy(watcher.id, Duration::ZERO, "").await;
    }

    /// Records the files that have just been written, and returns their revision. `None` if someone has
    /// edited the folder again already.
    pub async fn record_saved(
        &mut self,
        files: PolicyFiles,
        by: Attribution,
    ) -> Result<Option<u32>, StartError> {
        (self.last_reading, self.verdict) = (Some(Ok(files.clone())), None);
        self.saved = Some((files.clone(), by));
        self.look().await?;
        self.catch_up().await?;
        Ok((self.recorded.1 == Some(files)).then_some(self.recorded.0.number))
    }

    async fn catch_up(&mut self) -> Result<(), StartError> {
        if self.store.latest_revision().await? != self.recorded.0 {
            let latest = self.store.latest_policy().await?;
            self.recorded = latest.map(|it| (it.id(), Some(files(it)))).unwrap_or_default();
        }
        Ok(())
    }

    async fn look(&mut self) -> Result<(), StartError> {
        // SQL before the folder: then what is recorded next is never older than what it follows.
        self.catch_up().await?;
        let folder = self.folder.clone();
        let reading = spawn_blocking(move || PolicyFiles::read(&folder)).await?;
        if self.last_reading.as_ref() != Some(&reading) {
            // It may be half written.
            (self.last_reading, self.verdict) = (Some(reading), None);
            return Ok(());
        }
        if self.verdict.is_none() {
            let compiled = move || reading.and_then(|files| compile(&files).map(|_| files));
            let verdict = spawn_blocking(compiled).await?;
            if let Err(error) = &verdict {
                tracing::error!("the policy folder is refused, and changes nothing:\n{error}");
            }
            (self.verdict, self.renewed) = (Some(verdict), None);
        }

        if self.holds_lease().await?
            && let Some(Ok(files)) = &self.verdict
            && Some(files) != self.recorded.1.as_ref()
        {
            let by =
                self.saved.as_ref().filter(|(saved, _)| saved == files).map(|(_, by)| by.clone());
            let by = by.unwrap_or_else(|| self.note_lost_model(files));
            record(&self.store, self.recorded.0.number + 1, files.clone(), by).await?;
            self.saved = None;
        }
        Ok(())
    }

    /// A folder replaces the policy whole, and may lack a model that was saved before it was in use.
    fn note_lost_model(&self, files: &PolicyFiles) -> Attribution {
        let (RevisionId { number: revision, .. }, before) = &self.recorded;
        let has_model = |files: &PolicyFiles| files.get(REMOVAL_MODEL).is_some();
        if has_model(files) || !before.as_ref().is_some_and(has_model) {
            return Attribution::default();
        }
        let note = format!(
            "The folder has no {REMOVAL_MODEL}, which revision {revision} had, so removal_risk is 0. \
             `upthread learn --save` trains it again"
        );
        tracing::warn!("{note}");
        Attribution { note, ..Attribution::default() }
    }

    /// False if another process goes on renewing the lease.
    pub async fn await_lease(&mut self) -> Result<bool, StartError> {
        let patience = Instant::now() + LEASE_RUNS_OUT;
        while !self.holds_lease().await? && Instant::now() < patience {
            sleep(POLL).await;
        }
        Ok(self.renewed.is_some())
    }

    /// Each renewal also posts the verdict.
    async fn holds_lease(&mut self) -> Result<bool, StartError> {
        if self.renewed.is_none_or(|renewed| renewed.elapsed() > RENEWAL) {
            let rejection = match &self.verdict {
                Some(Err(error)) => error.to_string(),
                _ => String::new(),
            };
            let asked = Instant::now();
            self.renewed =
                self.store.watch_policy(self.id, LEASE, &rejection).await?.then_some(asked);
        }
        Ok(self.renewed.is_some())
    }
}

/// A yes takes seconds, since the lease may be that of a process that was killed.
pub(super) async fn is_any_folder_watched(store: &Store) -> Result<bool, StartError> {
    let patience = Instant::now() + LEASE_RUNS_OUT;
    while store.policy_verdict().await?.is_some() {
        if Instant::now() > patience {
            return Ok(true);
        }
        sleep(POLL).await;
    }
    Ok(false)
}
