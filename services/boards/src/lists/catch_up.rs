//! Makes a list's index equal to SQL: builds it if there is none, and then follows the list log.

use std::time::Duration;

use tokio::{sync::Semaphore, time::sleep};
use upthread_api::{Error, Result};
use upthread_domain::Version;
use upthread_index::board::{BoardIndexes, Stamp, Status, Update};

use super::List;

/// Per part of a build, so that a long list never holds up Redis's other clients for long.
const MEMBERS_AT_ONCE: usize = 1000;

/// How often to look whether another process has finished its build.
const BUILD_POLL: Duration = Duration::from_millis(25);

const MOST_BUILDS: u32 = 5;

/// How often others may get in first. They are catching the index up as well.
const MOST_RACES: u32 = 20;

impl List {
    /// Returns the index's status, or `None` if there is no index and no call for one.
    ///
    /// A reader passes `builds`, which bounds how many run at once. Nobody else builds an index or
    /// keeps it alive.
    pub async fn catch_up(
        &self,
        indexes: &dyn BoardIndexes,
        builds: Option<&Semaphore>,
    ) -> Result<Option<Status>> {
        let (mut built, mut races, mut goal) = (0, 0, None);
        loop {
            let status = match (indexes.status(self.index, builds.is_some()).await?, builds) {
                (Some(status), _) if status.stamp.version != Version::NONE => status,
                (_, None) => return Ok(None),
                (Some(_), _) => {
                    sleep(BUILD_POLL).await;
                    continue;
                }
                (None, _) if built == MOST_BUILDS => return Err(Error::IndexLost),
                // Any text names a channel, so an empty list must leave nothing behind.
                (None, _) if self.is_empty().await? => return Ok(None),
                (None, Some(builds)) => {
                    let _turn = builds.acquire().await;
                    built += u32::from(self.build(indexes).await?);
                    continue;
                }
            };
            let Status { stamp, next_expiry, .. } = status;
            let has_expired = next_expiry <= self.as_of();
            if races == MOST_RACES || (!has_expired && goal.is_some_and(|to| stamp.version >= to)) {
                return Ok(Some(status));
            }
            let changes = self.store.list_changes(self.board().of(), &self.key, stamp.version);
            let Some(changes) = changes.await? else {
                indexes.discard(self.index, stamp.build).await?;
                continue;
            };
            if changes.to == stamp.version && !has_expired {
                return Ok(Some(status));
            }
            // Under steady writes the log never ends, so its end as first seen is enough.
            goal = goal.or((!changes.has_more).then_some(changes.to));
            let totals = self.store.totals_in(self.board().of(), &self.key, &changes.members);
            let (put, remove) = (self.entries(totals.await?).await?, changes.members);
            let update = Update { from: stamp, to: changes.to, put, remove, as_of: self.as_of() };
            races += u32::from(!indexes.update(self.index, update).await?);
        }
    }

    async fn is_empty(&self) -> Result<bool> {
        Ok(self.store.list_part(self.board().of(), &self.key, "", 1).await?.is_empty())
    }

    /// False if someone else is building it.
    async fn build(&self, indexes: &dyn BoardIndexes) -> Result<bool> {
        let Some(stamp) = indexes.begin(self.index).await? else { return Ok(false) };
        metrics::counter!("upthread_board_builds_total").increment(1);
        let filled = self.fill(indexes, stamp).await;
        if filled.is_err() {
            // Otherwise every reader would wait for the build's lease to end.
            _ = indexes.discard(self.index, stamp.build).await;
        }
        filled.map(|()| true)
    }

    async fn fill(&self, indexes: &dyn BoardIndexes, from: Stamp) -> Result<()> {
        // From before any entry is read, so that catching up repeats whatever races with this.
        let version = self.store.end_of_list_log().await?;
        let read = async |after: String| {
            let (of, limit) = (self.board().of(), MEMBERS_AT_ONCE as u32);
            let totals = self.store.list_part(of, &self.key, &after, limit).await?;
            let last = totals.get(MEMBERS_AT_ONCE - 1).map(|(id, _)| id.clone());
            Ok::<_, Error>((self.entries(totals).await?, last))
        };
        let mut part = read(String::new()).await?;
        loop {
            let (put, last) = part;
            let to = if last.is_some() { Version::NONE } else { version };
            let update = Update { from, to, put, remove: Vec::new(), as_of: self.as_of() };
            let written = indexes.update(self.index, update);
            let Some(last) = last else { return Ok(written.await.map(drop)?) };
            let (is_written, next) = tokio::join!(written, read(last));
            if !is_written? {
                return Ok(());
            }
            part = next?;
        }
    }
}
