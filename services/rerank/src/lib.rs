//! The rerank role: serves pages. A request goes through the steps in `visit.rs`.

mod assign;
mod attach;
mod batcher;
mod explain;
mod far;
mod filter;
mod first_pages;
mod focus;
mod gather;
mod head;
mod interleave;
mod present;
mod private;
mod query;
mod readers;
mod recent;
mod select;
mod texts;
mod token;
mod view;
mod visit;

use std::collections::HashMap;

use far::Far;
use first_pages::FirstPages;
use head::Head;
use query::Query;
use readers::Readers;
use recent::Recent;
use texts::Texts;
use tonic::{Code, Request, Response, Status};
use upthread_domain::{CommentId, Topic, TopicId, UserId};
use upthread_proto::{
    Page, error::invalid, served::rerank_service_server::RerankService, show, v1,
};
use upthread_scoring::{Error, Indexer};
use view::{Recency, Views};
use visit::{HeadKey, Visit};

const MAX_BATCH_TOPICS: usize = 200;

pub struct Rerank {
    indexer: Indexer,
    views: Views,
    heads: Recent<HeadKey, Head>,
    first_pages: FirstPages,
    far: Far,
    readers: Readers,
    texts: Texts,
}

impl Rerank {
    pub fn new(indexer: Indexer) -> Self {
        Self {
            views: Views::new(&indexer.store),
            heads: Recent::new("heads", 32 << 20),
            first_pages: FirstPages::new(),
            far: Far::new(),
            readers: Readers::new(&indexer.store),
            texts: Texts::new(indexer.store.clone()),
            indexer,
        }
    }
}

#[tonic::async_trait]
impl RerankService for Rerank {
    async fn list_comments(
        &self,
        request: Request<v1::ListCommentsRequest>,
    ) -> Result<Response<Page>, Status> {
        let query = Query::new(request.into_inner())?;
        let recency =
            Recency::new(query.fresh, query.walk.as_ref().map_or(0, |walk| walk.topic_version));
        let page = async |recency| {
            let visit = Visit::begin(self, &query.topic, query.viewer.as_ref(), recency).await?;
            visit.page(&query).await
        };
        // Nothing that is cached can be known to be fresh.
        let usual = tokio::select! {
            biased;
            page = page(recency) => Some(page),
            () = self.indexer.store.outage(), if !query.fresh => None,
        };
        match usual {
            Some(Err(status)) if status.code() == Code::Unavailable && !query.fresh => {}
            Some(page) => return page.map(Response::new),
            None => {}
        }
        Box::pin(page(recency.without_store())).await.map(Response::new)
    }

    async fn explain_comment(
        &self,
        request: Request<v1::ExplainCommentRequest>,
    ) -> Result<Response<v1::ExplainCommentResponse>, Status> {
        let request = request.into_inner();
        let topic = TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?;
        let comment = CommentId::new(&request.comment_id).map_err(invalid("comment_id"))?;
        let viewer = UserId::optional(&request.viewer_id).map_err(invalid("viewer_id"))?;
        let strategy = Some(&*request.strategy).filter(|name| !name.is_empty());
        let visit = Visit::begin(self, &topic, viewer.as_ref(), Recency::new(true, 0)).await?;
        visit.explain(&comment, strategy).await.map(Response::new)
    }

    async fn batch_get_topics(
        &self,
        request: Request<v1::BatchGetTopicsRequest>,
    ) -> Result<Response<v1::BatchGetTopicsResponse>, Status> {
        let ids = request.into_inner().topic_ids;
        if ids.len() > MAX_BATCH_TOPICS {
            let count = ids.len();
            return Err(invalid("topic_ids")(format!(
                "has {count}; the limit is {MAX_BATCH_TOPICS}"
            )));
        }
        let parse = |(place, id): (_, &String)| {
            TopicId::new(id).map_err(|cause| invalid(&format!("topic_ids[{place}]"))(cause))
        };
        let ids = ids.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()?;

        let found = self.indexer.store.topics(&ids).await.map_err(Error::from)?;
        let found: HashMap<_, _> = found.iter().map(|topic| (&topic.id, topic)).collect();
        let topics = ids.into_iter().map(|id| match found.get(&id) {
            Some(topic) => show::topic(topic),
            None => show::topic(&Topic::unknown(id)),
        });
        Ok(Response::new(v1::BatchGetTopicsResponse { topics: topics.collect() }))
    }
}
