//! The rescore role: takes events in, and rescores the comments that they touch.

mod ingest;
mod receipt;
mod transaction;
mod validate;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use ingest::Ingest;
use prost::Message;
use receipt::Receipts;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Request, Response, Status};
use upthread_domain::{CommentId, Event, TopicId, event::Kind};
use upthread_proto::{
    MAX_PUBLISH_EVENTS,
    field::invalid,
    v1::{self, rescore_service_server::RescoreService},
};
use upthread_scoring::{Batch, Error, Indexer};

pub struct Rescore {
    indexer: Indexer,
    ingest: Ingest,
    receipts: Receipts,
}

impl Rescore {
    /// Once `stop` is cancelled, the tasks finish the events that they have accepted, and end.
    pub fn start(
        indexer: Indexer,
        event_id_memory: Duration,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let ingest = Ingest::start(&indexer, event_id_memory, tasks, stop);
        Self { indexer, ingest, receipts: Receipts::default() }
    }

    /// `None` if there is no such comment.
    async fn rescore(
        &self,
        topic: TopicId,
        id: CommentId,
    ) -> Result<Option<BTreeMap<String, f64>>, Error> {
        let Indexer { store, policy, .. } = &self.indexer;
        let known = store.comment(&topic, &id).await?;
        let Some(comment) = known.filter(|c| c.posted.has_happened() || c.is_listed()) else {
            return Ok(None);
        };
        // It goes through a write, like anything else that may change an index.
        let now = SystemTime::now().into();
        let kind = Kind::Rescore { comment: id };
        self.ingest
            .write(vec![Event { id: None, time: now, topic: topic.clone(), kind }], 0)
            .await?;

        let topic = Arc::new(store.topic(&topic).await?);
        let batch = Arc::new(Batch { topic, comments: vec![comment], as_of: now });
        let mut scores = BTreeMap::new();
        for strategy in policy.current().policy.strategies() {
            for score in batch.score(strategy).await? {
                scores.insert(strategy.name.clone(), score.shown(strategy, now));
            }
        }
        Ok(Some(scores))
    }
}

#[tonic::async_trait]
impl RescoreService for Rescore {
    async fn publish(
        &self,
        request: Request<v1::PublishRequest>,
    ) -> Result<Response<v1::PublishResponse>, Status> {
        let request = request.into_inner();
        let (count, bytes) = (request.events.len(), request.encoded_len());
        if count > MAX_PUBLISH_EVENTS {
            return Err(invalid("events")(format!(
                "has {count}; the limit is {MAX_PUBLISH_EVENTS}"
            )));
        }

        let (mut events, mut indexes, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
        let received = request.events.into_iter().zip(self.receipts.issue(count));
        for (index, (event, received)) in (0..).zip(received) {
            match validate::event(event, received) {
                Ok(event) => {
                    events.push(event);
                    indexes.push(index);
                }
                Err(rejection) => rejected.push((index, rejection)),
            }
        }
        let outcomes = self.ingest.write(events, bytes).await?;
        rejected.extend(indexes.into_iter().zip(outcomes).filter_map(|(i, o)| Some((i, o.err()?))));
        rejected.sort_by_key(|(index, _)| *index);

        let accepted = (count - rejected.len()) as i32;
        let rejections = rejected.into_iter().map(|(index, rejection)| v1::Rejection {
            index,
            message: format!("{} {}", rejection.field, rejection.cause),
            field: rejection.field.to_owned(),
        });
        Ok(Response::new(v1::PublishResponse { accepted, rejections: rejections.collect() }))
    }

    async fn rescore_comment(
        &self,
        request: Request<v1::RescoreCommentRequest>,
    ) -> Result<Response<v1::RescoreCommentResponse>, Status> {
        let v1::RescoreCommentRequest { topic_id, comment_id } = request.into_inner();
        let topic = TopicId::new(&topic_id).map_err(invalid("topic_id"))?;
        let comment = CommentId::new(&comment_id).map_err(invalid("comment_id"))?;
        let scores = self.rescore(topic, comment).await?.ok_or_else(|| {
            Status::not_found(format!("topic {topic_id:?} has no comment {comment_id:?}"))
        })?;
        Ok(Response::new(v1::RescoreCommentResponse { scores }))
    }
}
