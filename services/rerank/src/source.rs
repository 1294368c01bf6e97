//! Chooses the database that a page is read from.
//!
//! The primary and a standby each have caches of their own. So a page never mixes a topic that was
//! read from one with older rows from the other.

use std::sync::Arc;

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Status};
use upthread_api::Result;
use upthread_db::{Database, Standby};
use upthread_domain::{TopicId, Version};
use upthread_proto::Page;
use upthread_store::Store;

use crate::{
    Dependencies,
    cache::{Caches, FirstPages, Recency, TopicLists},
    pipeline,
    request::{Identity, PageRequest},
    sweep::Sweeper,
    viewer::{Viewer, Viewers},
};

type Answer = Result<Page, Status>;

/// One database, and what is cached of it.
pub(crate) struct Source {
    caches: Arc<Caches>,
    first_pages: Arc<FirstPages>,
    viewers: Arc<Viewers>,
}

pub(crate) struct Sources {
    pub primary: Source,
    pub standby: Option<(Standby, Source)>,
}

impl Source {
    pub fn start(deps: Dependencies, tasks: &TaskTracker, stop: &CancellationToken) -> Self {
        let viewers = Arc::new(Viewers::new(&deps.store));
        let first_pages = Arc::new(FirstPages::new(pipeline::build_shared));
        let caches = Arc::new(Caches::new(Arc::new(deps)));
        let sweeper = Sweeper {
            caches: caches.clone(),
            first_pages: first_pages.clone(),
            viewers: viewers.clone(),
        };
        tasks.spawn(stop.clone().run_until_cancelled_owned(sweeper.run()));
        Self { caches, first_pages, viewers }
    }

    pub async fn load(
        &self,
        topic: &TopicId,
        viewer: &Identity,
        recency: Recency,
    ) -> Result<(TopicLists<'_>, Viewer)> {
        let viewer = self.viewers.get(viewer, topic, recency).await?;
        Ok((self.open(topic, &viewer, recency).await?, viewer))
    }

    async fn open(
        &self,
        topic: &TopicId,
        viewer: &Viewer,
        recency: Recency,
    ) -> Result<TopicLists<'_>> {
        self.caches.topics.confirm(topic, viewer.topic_state, recency);
        TopicLists::open(&self.caches, topic, recency).await
    }

    async fn page(&self, request: &PageRequest, recency: Recency) -> Answer {
        let (lists, viewer) = self.load(&request.topic, &request.viewer, recency).await?;
        pipeline::serve(&lists, &viewer, &self.first_pages, request).await
    }

    /// `None` if the work finds the database out of reach, or has to wait when it is known to be.
    async fn attempt<T>(
        &self,
        work: impl Future<Output = Result<T, Status>>,
    ) -> Option<Result<T, Status>> {
        let is_reached = |outcome: &Result<T, Status>| {
            !outcome.as_ref().is_err_and(|status| status.code() == Code::Unavailable)
        };
        tokio::select! {
            biased;
            outcome = work => Some(outcome).filter(is_reached),
            () = self.database().outage() => None,
        }
    }

    fn cached_version(&self, topic: &TopicId, recency: Recency) -> Option<Version> {
        Some(self.caches.topics.cache.touch(topic, recency.wanted)?.topic.version)
    }

    fn database(&self) -> &Database {
        self.caches.deps.store.database()
    }
}

impl Sources {
    pub async fn page(&self, request: &PageRequest) -> Answer {
        let needed = request.walk.as_ref().map_or(Version::NONE, |walk| walk.topic_version);
        let (recency, primary) = (Recency::new(request.fresh, needed), &self.primary);
        // Nothing that is cached, or on a standby, can be known to be fresh.
        if request.asked_for_fresh || (request.fresh && self.standby.is_none()) {
            return primary.page(request, recency).await;
        }
        if let Some(answer) = primary.attempt(self.usual_page(request, recency)).await {
            return answer;
        }
        Box::pin(self.page_without_primary(request, recency)).await
    }

    /// The primary's, unless that is lost and a standby is not.
    pub fn store(&self) -> &Store {
        let stand_in = self.standby.as_ref().filter(|(standby, _)| standby.stands_in());
        &stand_in.map_or(&self.primary, |(_, source)| source).caches.deps.store
    }

    async fn usual_page(&self, request: &PageRequest, recency: Recency) -> Answer {
        let (primary, topic) = (&self.primary, &request.topic);
        // Only the primary can say whether the reader has just voted or blocked someone.
        let viewer = primary.viewers.get(&request.viewer, topic, recency).await?;
        if let Some((standby, source)) = &self.standby
            && !request.fresh
            && standby.is_current()
        {
            let from_standby = async {
                let lists = source.open(topic, &viewer, recency.on_standby()).await?;
                if lists.snapshot.topic.version < recency.version {
                    return Ok(None);
                }
                pipeline::serve(&lists, &viewer, &source.first_pages, request).await.map(Some)
            };
            let attempt = Box::pin(source.attempt(from_standby)).await;
            if let Some(page) = attempt.transpose()?.flatten() {
                metrics::counter!("upthread_standby_pages_total").increment(1);
                return Ok(page);
            }
        }
        let lists = primary.open(topic, &viewer, recency).await?;
        pipeline::serve(&lists, &viewer, &primary.first_pages, request).await
    }

    async fn page_without_primary(&self, request: &PageRequest, recency: Recency) -> Answer {
        if let Some((standby, source)) = &self.standby
            && standby.is_usable()
            && let Some(answer) =
                source.attempt(source.page(request, recency.without_primary())).await
        {
            return answer;
        }
        let version = |source: &Source| source.cached_version(&request.topic, recency);
        let source = match &self.standby {
            Some((standby, source))
                if !standby.has_diverged() && version(source) > version(&self.primary) =>
            {
                source
            }
            _ => &self.primary,
        };
        source.page(request, recency.without_store()).await
    }
}
