//! Watches the policy folder by reading it again and again. Unlike file notifications, that works
//! the same through renames, Kubernetes' symlink swap and network mounts.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use tokio::{task::spawn_blocking, time::sleep};
use tokio_util::sync::CancellationToken;
use upthread_policy::{PolicyError, PolicyFiles};
use upthread_store::{Store, WatcherId};

use crate::{StartError, compile, files, follow::RETRY_DELAY, stored};

const POLL: Duration = Duration::from_millis(200);

/// Only the holder records revisions, so two folders that differ don't take turns being in force.
const LEASE: Duration = Duration::from_secs(2);
const RENEWAL: Duration = Duration::from_millis(600);

type Reading = Result<PolicyFiles, PolicyError>;

pub(crate) struct Watcher {
    store: Store,
    folder: PathBuf,
    id: WatcherId,
    renewed: Option<Instant>,
    /// The latest revision in SQL, and its files.
    recorded: (u32, Option<PolicyFiles>),
    last_reading: Option<Reading>,
    /// What came of compiling `last_reading`, once a second reading has agreed with it.
    verdict: Option<Reading>,
}

impl Watcher {
    pub fn new(store: Store, folder: PathBuf) -> Self {
        let id = WatcherId::random();
        Self {
            store,
            folder,
            id,
            renewed: None,
            recorded: (0, None),
            last_reading: None,
            verdict: None,
        }
    }

    /// Gets the folder recorded before the process serves anything, and returns the verdict on it.
    pub async fn start(&mut self) -> Result<Reading, StartError> {
        // Long enough for the lease of a process that was killed to run out.
        let patience = Instant::now() + LEASE + 2 * POLL;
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

    pub async fn run(mut self, stop: CancellationToken) {
        stop.run_until_cancelled(async {
            loop {
                sleep(POLL).await;
                if let Err(error) = self.look().await {
                    tracing::warn!(%error, "could not record the policy folder");
                    sleep(RETRY_DELAY).await;
                }
            }
        })
        .await;
        _ = self.store.watch_policy(self.id, Duration::ZERO, "").await;
    }

    async fn look(&mut self) -> Result<(), StartError> {
        // SQL before the folder: then what is recorded next is never older than what it follows.
        if let Some(latest) = self.store.policy_after(self.recorded.0).await? {
            self.recorded = (latest.revision, Some(files(latest)));
        }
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
            self.store.record_policy(&stored(self.recorded.0 + 1, files)).await?;
        }
        Ok(())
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
