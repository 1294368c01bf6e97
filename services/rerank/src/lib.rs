//! The rerank role: serves pages. A request goes through the steps in `page.rs`.

mod assign;
mod head;
mod page;
mod present;
mod query;
mod recent;
mod select;
mod texts;
mod token;

use std::collections::HashMap;

use head::Heads;
use query::Query;
use texts::Texts;
use tonic::{Request, Response, Status};
use upthread_domain::{Topic, TopicId};
use upthread_proto::{
    field::invalid,
    v1::{self, rerank_service_server::RerankService},
};
use upthread_scoring::{Error, Indexer};

const MAX_BATCH_TOPICS: usize = 200;

pub struct Rerank {
    indexer: Indexer,
    heads: Heads,
    texts: Texts,
}

impl Rerank {
    pub fn new(indexer: Indexer) -> Self {
        Self {
            heads: Heads::new(indexer.clone()),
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
    ) -> Result<Response<v1::ListCommentsResponse>, Status> {
        self.page(Query::new(request.into_inner())?).await.map(Response::new)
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
            Some(topic) => present::topic(topic),
            None => present::topic(&Topic::unknown(id)),
        });
        Ok(Response::new(v1::BatchGetTopicsResponse { topics: topics.collect() }))
    }
}
