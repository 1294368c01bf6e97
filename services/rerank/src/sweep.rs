//! Takes what has been deleted, erased or banned out of the caches, whether or not anyone reads it.
//!
//! A request never gets a copy over a second behind, except while the database is out of reach, and then it is
//! too late to check. So all copies are checked in the background, against the versions in SQL. Those
//! that have changed are dropped, and then loaded again, so that they can be served in an outage.

use std::{
    cmp::Reverse,
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};
use tonic::Status;
use upthread_api::Result;
use upthread_domain::{TopicId, UserId};

use crate::{
    cache::{Caches, FirstPages, HeadKey, Moment, PageKey, Recency, TopicLists},
    request::DEFAULT_PAGE_SIZE,
    viewer::Viewers,
};

const INTERVAL: Duration = Duration::from_secs(10);
const KEYS_PER_QUERY: usize = 1000;

/// A sweep reloads this many copies, and then goes on for as long as it has taken under
/// `RELOAD_TIME`. So a site where everything changes all the time is not kept busy with it.
const FEWEST_RELOADS: usize = 100;
const RELOAD_TIME: Duration = Duration::from_secs(1);

/// They share queries and round trips, and leave most of the connections to readers.
const RELOADS_AT_ONCE: usize = 6;

/// A reload may wait for a large index to be built, and must not hold up the next sweep for long.
const RELOAD_DEADLINE: Duration = Duration::from_secs(15);

pub(crate) struct Sweeper {
    pub caches: Arc<Caches>,
    pub first_pages: Arc<FirstPages>,
    pub viewers: Arc<Viewers>,
}

enum Dropped {
    Topic(TopicId),
    Head(HeadKey),
    FirstPage(PageKey),
    Profile(UserId),
}

impl Sweeper {
    pub async fn run(self) {
        let sweeps = metrics::counter!("upthread_cache_sweeps_total", "role" => "rerank");
        loop {
            sleep(INTERVAL).await;
            self.drop_idle();
            match self.drop_changed().await {
                Ok(dropped) => {
                    _ = timeout(RELOAD_DEADLINE, self.reload_all(dropped)).await;
                    sweeps.increment(1);
                }
                Err(error) => tracing::warn!(%error, "the caches could not be checked"),
            }
        }
    }

    fn drop_idle(&self) {
        self.caches.topics.cache.remove_idle();
        self.caches.heads.remove_idle();
        self.caches.texts.cache.remove_idle();
        self.caches.social.remove_old();
        self.first_pages.cache.remove_idle();
        self.viewers.profiles.remove_idle();
    }

    /// Returns what was dropped, each with the time at which it was last read.
    async fn drop_changed(&self) -> Result<Vec<(Dropped, Instant)>> {
        let Caches { deps, topics, heads, texts, .. } = &*self.caches;
        let (pages, profiles) = (&self.first_pages.cache, &self.viewers.profiles);
        let (mut topic_ids, mut user_ids) = (HashSet::default(), Vec::new());
        topics.cache.for_each(|id, _| _ = topic_ids.insert(id.clone()));
        heads.for_each(|key, _| _ = topic_ids.insert(key.topic.clone()));
        pages.for_each(|key, _| _ = topic_ids.insert(key.head.topic.clone()));
        texts.cache.for_each(|(id, ..), _| _ = topic_ids.insert(id.clone()));
        profiles.for_each(|id, _| user_ids.push(id.clone()));

        // What was loaded lately is being read, and would only be loaded again.
        let recently = Instant::now().checked_sub(Duration::from_secs(1));
        let (mut states, mut versions) = (HashMap::default(), HashMap::default());
        for ids in Vec::from_iter(topic_ids).chunks(KEYS_PER_QUERY) {
            states.extend(deps.store.topic_states(ids).await?);
        }
        for ids in user_ids.chunks(KEYS_PER_QUERY) {
            versions.extend(deps.store.user_versions(ids).await?);
        }
        texts.remove_hidden(&states).await;

        let changed = |topic: &TopicId, copy: Moment| {
            Some(copy.read_at) < recently
                && states.get(topic).is_some_and(|now| now.version != copy.version)
        };
        let topics = topics.cache.remove_if(|id, snapshot| changed(id, snapshot.moment()));
        let heads = heads.remove_if(|key, head| changed(&key.topic, head.snapshot.moment()));
        let pages = pages.remove_if(|key, page| changed(&key.head.topic, page.made_from));
        let profiles =
            profiles.remove_if(|id, copy| versions.get(id).is_some_and(|now| *now != copy.version));
        Ok((topics.into_iter().map(|(id, read)| (Dropped::Topic(id), read)))
            .chain(heads.into_iter().map(|(key, read)| (Dropped::Head(key), read)))
            .chain(pages.into_iter().map(|(key, read)| (Dropped::FirstPage(key), read)))
            .chain(profiles.into_iter().map(|(id, read)| (Dropped::Profile(id), read)))
            .collect())
    }

    /// Begins with what was read last.
    async fn reload_all(&self, mut dropped: Vec<(Dropped, Instant)>) {
        dropped.sort_by_key(|(_, read)| Reverse(*read));
        let mut read_with_texts = HashSet::default();
        self.caches.texts.cache.for_each(|(id, ..), _| _ = read_with_texts.insert(id.clone()));
        let (began, fresh) = (Instant::now(), Recency::new(true, upthread_domain::Version::NONE));
        let in_time =
            |(done, _): &(usize, _)| *done < FEWEST_RELOADS || began.elapsed() < RELOAD_TIME;
        let copies = stream::iter(dropped.into_iter().enumerate().take_while(in_time));
        let read_with_texts = &read_with_texts;
        let reload = |(_, (copy, read))| async move {
            if let Err(error) = self.reload(copy, fresh.wanted_at(read), read_with_texts).await {
                tracing::debug!(%error, "a cached copy could not be reloaded");
            }
        };
        copies.for_each_concurrent(RELOADS_AT_ONCE, reload).await;
    }

    async fn reload(
        &self,
        copy: Dropped,
        recency: Recency,
        read_with_texts: &HashSet<TopicId>,
    ) -> Result<(), Status> {
        let Caches { topics, texts, .. } = &*self.caches;
        match copy {
            Dropped::Topic(id) => _ = topics.get(&id, recency).await?,
            Dropped::Profile(id) => _ = self.viewers.profile(&id, None, recency.wanted).await?,
            Dropped::FirstPage(key) => {
                if let Some(lists) = self.open(&key.head, recency).await? {
                    self.first_pages.get(&lists, &key).await?;
                }
            }
            Dropped::Head(key) => {
                let Some(lists) = self.open(&key, recency).await? else { return Ok(()) };
                let Some(strategy) = lists.revision.policy.strategy(&key.strategy) else {
                    return Ok(());
                };
                let head = lists.head(key.parent.as_ref(), key.flat, strategy).await?;
                // Comments may have reached the first page since, and it can't be served without them.
                if read_with_texts.contains(&key.topic) {
                    let page = head.pinned.iter().chain(&head.best).take(DEFAULT_PAGE_SIZE);
                    let shown = page.map(|one| &one.comment).filter(|row| row.is_visible());
                    texts.of(&key.topic, &Vec::from_iter(shown), recency.wanted).await?;
                }
            }
        }
        Ok(())
    }

    /// `None` if the list is no longer served under this key.
    async fn open(&self, key: &HeadKey, recency: Recency) -> Result<Option<TopicLists<'_>>> {
        let lists = TopicLists::open(&self.caches, &key.topic, recency).await?;
        let is_served = lists.revision.id == key.revision && lists.snapshot.topic.is_visible();
        Ok(is_served.then_some(lists))
    }
}
