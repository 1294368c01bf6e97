//! The rerank role: serves pages. `pipeline` makes them, from what `cache` holds for all readers
//! and what `viewer` loads for one.

mod batcher;
mod cache;
mod pipeline;
mod request;
mod source;
mod sweep;
mod token;
mod viewer;

use std::collections::HashMap;

use cache::Recency;
use request::{DEFAULT_PAGE_SIZE, Identity, LookUpRequest, MAX_PAGE_SIZE, PageRequest, parse_ids};
use source::{Source, Sources};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid, paging::page_size, show};
use upthread_db::Standby;
use upthread_domain::{CommentId, Topic, TopicId, Version};
use upthread_proto::{Page, served::rerank_service_server::RerankService, v1};
use upthread_scoring::Scorer;
use upthread_store::Store;

pub use cache::Dependencies;

pub struct Rerank(Sources);

impl Rerank {
    pub fn start(
        deps: Dependencies,
        standby: Option<Standby>,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let standby = standby.map(|standby| {
            let store = Store::new(standby.database().clone());
            let scorer = Scorer::new(store.clone());
            let indexer = deps.indexer.on_standby(store.clone(), scorer.clone());
            let (queue, policy) = (deps.queue.clone(), deps.policy.clone());
            let deps = Dependencies { store, queue, policy, scorer, indexer };
            (standby, Source::start(deps, tasks, stop))
        });
        Self(Sources { primary: Source::start(deps, tasks, stop), standby })
    }
}

#[tonic::async_trait]
impl RerankService for Rerank {
    async fn list_comments(
        &self,
        request: Request<v1::ListCommentsRequest>,
    ) -> Result<Response<Page>, Status> {
        let request = PageRequest::new(request.into_inner())?;
        self.0.page(&request).await.map(Response::new)
    }

    async fn get_comments(
        &self,
        request: Request<v1::GetCommentsRequest>,
    ) -> Result<Response<v1::GetCommentsResponse>, Status> {
        let request = LookUpRequest::new(request.into_inner())?;
        let fresh = Recency::new(true, Version::NONE);
        let (lists, viewer) = self.0.primary.load(&request.topic, &request.viewer, fresh).await?;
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
        let (lists, viewer) =
            self.0.primary.load(&topic, &viewer, Recency::new(true, Version::NONE)).await?;
        pipeline::explain(&lists, &viewer, &comment, strategy, size).await.map(Response::new)
    }

    async fn batch_get_topics(
        &self,
        request: Request<v1::BatchGetTopicsRequest>,
    ) -> Result<Response<v1::BatchGetTopicsResponse>, Status> {
        let ids = parse_ids("topic_ids", &request.get_ref().topic_ids, TopicId::new)?;
        let found = self.0.store().topics(&ids).await.map_err(Error::from)?;
        let found: HashMap<_, _> = found.iter().map(|topic| (&topic.id, topic)).collect();
        let topics = ids.into_iter().map(|id| match found.get(&id) {
            Some(topic) => show::topic(topic),
            None => show::topic(&Topic::unknown(id)),
        });
        Ok(Response::new(v1::BatchGetTopicsResponse { topics: topics.collect() }))
    }
}
