//! The top of a list. Loading it catches the list's index up, so both are trusted for a moment.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use upthread_api::{Error, Result};
use upthread_db::Health;
use upthread_index::board::{BoardIndexes, Page, Start, Status};

use super::{List, Lists, TRUSTED};

/// Longer first pages are read from the index.
const HEAD_SIZE: u32 = 50;

/// After Redis fails, a list is served from this process for at least this long.
const STANDBY_TIME: Duration = Duration::from_secs(2);

/// A list that this process has lately been asked for.
pub(super) struct Followed {
    pub list: List,
    pub head: Mutex<Option<Head>>,
    /// Held while the head is loaded, so that readers share the work.
    pub turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone)]
pub(super) struct Head {
    pub page: Arc<Page>,
    /// `None` if the list is empty, and so has no index.
    pub status: Option<Status>,
    pub trusted_until: Instant,
    /// When Redis last failed, if the head is therefore from this process's own index.
    pub standby_since: Option<Instant>,
    /// The database was out of reach, so the index is as it last was.
    pub lacks_store: bool,
}

impl Followed {
    pub fn trusted_head(&self) -> Option<Head> {
        self.head.lock().as_ref().filter(|head| head.trusted_until > Instant::now()).cloned()
    }
}

impl Lists {
    pub(super) async fn head(self: &Arc<Self>, followed: &Arc<Followed>) -> Result<Head> {
        let turn = followed.turn.clone().lock_owned().await;
        if let Some(head) = followed.trusted_head() {
            return Ok(head);
        }
        let (lists, followed) = (self.clone(), followed.clone());
        // A long build is finished even if its reader gives up.
        let work = tokio::spawn(async move {
            let head = lists.reload(&followed, true).await;
            drop(turn);
            head
        });
        work.await?
    }

    /// The caller holds the list's turn.
    pub(super) async fn reload(&self, followed: &Followed, is_read: bool) -> Result<Head> {
        let (list, known) = (&followed.list, followed.head.lock().clone());
        let known = known.as_ref();
        let mut standby_since = known.and_then(|head| head.standby_since);
        if let Some(shared) = &self.shared
            && standby_since.is_none_or(|since| is_read && since.elapsed() > STANDBY_TIME)
        {
            let loaded = match self.indexer.is_hung() {
                true => Err(Error::IndexLost),
                false => self.load(&**shared, list, known, is_read).await,
            };
            if !matches!(loaded, Err(Error::Index(_) | Error::IndexLost)) {
                let head = loaded?;
                self.drop_standby(list).await;
                return Ok(followed.head.lock().insert(head).clone());
            }
            standby_since = Some(Instant::now());
        }
        let head = Head { standby_since, ..self.load(&*self.memory, list, known, is_read).await? };
        Ok(followed.head.lock().insert(head).clone())
    }

    pub(super) async fn drop_standby(&self, list: &List) {
        if let Ok(Some(status)) = self.memory.status(list.index, false).await {
            _ = self.memory.discard(list.index, status.stamp.build).await;
        }
    }

    async fn load(
        &self,
        indexes: &dyn BoardIndexes,
        list: &List,
        known: Option<&Head>,
        is_read: bool,
    ) -> Result<Head> {
        let head = |page, status, lacks_store| {
            let trusted_until = Instant::now() + if is_read { TRUSTED } else { Duration::ZERO };
            Head { page, status, trusted_until, standby_since: None, lacks_store }
        };
        let as_it_was = async || {
            let status = indexes.status(list.index, is_read).await?;
            let page = indexes.page(list.index, Start::Top, HEAD_SIZE).await?;
            let was_empty = known.filter(|head| head.status.is_none());
            let page = page.map(Arc::new).or(was_empty.map(|head| head.page.clone()));
            Ok::<_, Error>(page.map(|page| head(page, status, true)))
        };
        if self.store.database().health() != Health::Up
            && let Some(head) = as_it_was().await?
        {
            return Ok(head);
        }

        // A flush may come between the two reads.
        for _ in 0..3 {
            let status = match list.catch_up(indexes, is_read.then_some(&self.builds)).await {
                Err(error @ Error::Store(_)) => return as_it_was().await?.ok_or(error),
                other => other?,
            };
            let page = match known.filter(|head| head.status == status && !head.lacks_store) {
                _ if status.is_none() => Some(Arc::default()),
                Some(same) => Some(same.page.clone()),
                None => indexes.page(list.index, Start::Top, HEAD_SIZE).await?.map(Arc::new),
            };
            if let Some(page) = page {
                return Ok(head(page, status, false));
            }
        }
        Err(Error::IndexLost)
    }
}
