//! The rerank role: serves pages. `pipeline` makes them, from what `cache` holds for all readers
//! and what `viewer` loads for one.

mod batcher;
mod cache;
mod pipeline;
mod request;
mod sweep;
mod token;
mod viewer;

use std::{collections::HashMap, sync::Arc};

use cache::{Caches, FirstPages, Recency, TopicLists};
use request::{DEFAULT_PAGE_SIZE, Identity, LookUpRequest, MAX_PAGE_SIZE, PageRequest, parse_ids};
use sweep::Sweeper;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Request, Response, Status};
use upthread_api::{Error, invalid, paging::page_size, show};
use upthread_domain::{CommentId, Topic, TopicId, Version};
use upthread_proto::{Page, served::rerank_service_server::RerankService, v1};
use viewer::{Viewer, Viewers};

pub use cache::Dependencies;

pub struct Rerank {
    caches: Arc<Caches>,
    first_pages: Arc<FirstPages>,
    viewers: Arc<Viewers>,
}

impl Rerank {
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

    async fn load(
        &self,
        topic: &TopicId,
        viewer: &Identity,
        recency: Recency,
    ) -> Result<(TopicLists<'_>, Viewer), Error> {
        let viewer = self.viewers.get(viewer, topic, recency).await?;
        self.caches.topics.confirm(topic, viewer.topic_state, recency);
        Ok((TopicLists::open(&self.caches, topic, recency).await?, viewer))
    }
}

#[tonic::async_trait]
impl RerankService for Rerank {
    async fn list_comments(
        &self,
        request: Request<v1::ListCommentsRequest>,
    ) -> Result<Response<Page>, Status> {
        let request = PageRequest::new(request.into_inner())?;
        let recency = Recency::new(
            request.fresh,
            request.walk.as_ref().map_or(Version::NONE, |walk| walk.topic_version),
        );
        let page = async |recency| {
            let (lists, viewer) = self.load(&request.topic, &request.viewer, recency).await?;
            pipeline::serve(&lists, &viewer, &self.first_pages, &request).await
        };
        // Nothing that is cached can be known to be fresh.
        let usual = tokio::select! {
            biased;
            page = page(recency) => Some(page),
            () = self.caches.deps.store.database().outage(), if !request.fresh => None,
        };
        match usual {
            Some(Err(status)) if status.code() == Code::Unavailable && !request.fresh => {}
            Some(page) => return page.map(Response::new),
            None => {}
        }
        Box::pin(page(recency.without_store())).await.map(Response::new)
    }

    async fn get_comments(
        &self,
        request: Request<v1::GetCommentsRequest>,
    ) -> Result<Response<v1::GetCommentsResponse>, Status> {
        let request = LookUpRequest::new(request.into_inner())?;
        let fresh = Recency::new(true, Version::NONE);
        let (lists, viewer) = self.load(&request.topic, &request.viewer, fresh).await?;
        pipeline::look_up(&lists, &viewer, &request).await.map(Response::new)
    }

    async fn explain_comment(
        &self,
        request: Request<v1::ExplainCommentRequest>,
    ) -> Result<Response<v1::ExplainCommentResponse>, Status> {
        let request = request.into_inner();
        let topic = TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?;
        let comment = CommentId::new(&request.comment_id).map_err(invalid("comment_id"))?;
        let viewer = Identity::new(&request.viewer_id, &request.visitor_id)?;
        let size = page_size(request.page_size, DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)?;
        let strategy = Some(&*request.strategy).filter(|name| !name.is_empty());
        let (lists, viewer) = self.load(&topic, &viewer, Recency::new(true, Version::NONE)).await?;
        pipeline::explain(&lists, &viewer, &comment, strategy, size).await.map(Response::new)
    }

    async fn batch_get_topics(
        &self,
        request: Request<v1::BatchGetTopicsRequest>,
    ) -> Result<Response<v1::BatchGetTopicsResponse>, Status> {
        let ids = parse_ids("topic_ids", &request.get_ref().topic_ids, TopicId::new)?;
        let found = self.caches.deps.store.topics(&ids).await.map_err(Error::from)?;
        let found: HashMap<_, _> = found.iter().map(|topic| (&topic.id, topic)).collect();
        let topics = ids.into_iter().map(|id| match found.get(&id) {
            Some(topic) => show::topic(topic),
            None => show::topic(&Topic::unknown(id)),
        });
        Ok(Response::new(v1::BatchGetTopicsResponse { topics: topics.collect() }))
    }
}
