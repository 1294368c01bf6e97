//! The resort role: rebuilds whole topics on a pool of workers.

use std::{sync::Arc, time::Duration};

use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Request, Response, Status};
use upthread_api::{Error, invalid};
use upthread_domain::TopicId;
use upthread_indexer::Indexer;
use upthread_jobs::{Lane, Pool, Queue, Task, Ticket};
use upthread_proto::v1::{self, resort_service_server::ResortService};

const LONGEST_WAIT: Duration = Duration::from_secs(120);
const WAIT_POLL: Duration = Duration::from_millis(20);

pub struct Resort {
    indexer: Indexer,
    queue: Queue,
    requested: Arc<Notify>,
}

impl Resort {
    /// Once `stop` is cancelled, the workers finish the jobs that they hold, and end.
    pub fn start(
        indexer: Indexer,
        queue: Queue,
        workers: usize,
        tasks: &TaskTracker,
        stop: &CancellationToken,
    ) -> Self {
        let requested = Arc::new(Notify::new());
        let own = indexer.clone();
        let resort = move |task| {
            let indexer = own.clone();
            async move {
                let Task::Resort(topic) = task else { return Ok(()) };
                indexer.resort(&topic).await
            }
        };
        Pool { queue: queue.clone(), lane: Lane::Resort, workers, requested: requested.clone() }
            .start(resort, tasks, stop);
        Self { indexer, queue, requested }
    }

    /// Asks SQL, because the job may go to a worker of another process.
    async fn wait_for(&self, ticket: &Ticket, topic: &TopicId) -> Result<u32, Error> {
        while !self.queue.is_done(ticket).await? {
            tokio::time::sleep(WAIT_POLL).await;
        }
        self.indexer.indexed_comments(topic).await
    }
}

#[tonic::async_trait]
impl ResortService for Resort {
    async fn resort_topic(
        &self,
        request: Request<v1::ResortTopicRequest>,
    ) -> Result<Response<v1::ResortTopicResponse>, Status> {
        let request = request.into_inner();
        let topic = TopicId::new(&request.topic_id).map_err(invalid("topic_id"))?;
        let ticket = self.queue.request(Task::Resort(topic.clone())).await.map_err(Error::from)?;
        self.requested.notify_one();
        if !request.wait {
            return Ok(Response::new(Default::default()));
        }
        let waited = tokio::time::timeout(LONGEST_WAIT, self.wait_for(&ticket, &topic)).await;
        let comments = waited.map_err(|_| {
            Status::deadline_exceeded(format!(
                "not resorted within {LONGEST_WAIT:?}; it stays queued"
            ))
        })??;
        Ok(Response::new(v1::ResortTopicResponse { comments: comments as i32 }))
    }

    async fn get_resort_status(
        &self,
        _: Request<v1::GetResortStatusRequest>,
    ) -> Result<Response<v1::GetResortStatusResponse>, Status> {
        let depth = self.queue.depth(Lane::Resort).await.map_err(Error::from)?;
        let (queued, running) = (depth.queued as i32, depth.running as i32);
        Ok(Response::new(v1::GetResortStatusResponse { queued, running }))
    }

    async fn verify_indexes(
        &self,
        request: Request<v1::VerifyIndexesRequest>,
    ) -> Result<Response<v1::VerifyIndexesResponse>, Status> {
        let request = request.into_inner();
        let audit = self.indexer.audit(&request.page_token, request.repair).await?;
        let differences = audit.differences.into_iter().map(|(key, detail)| v1::IndexDifference {
            topic_id: key.list.topic.to_string(),
            parent_id: key.list.parent.map(|id| id.to_string()).unwrap_or_default(),
            strategy: key.strategy.to_string(),
            detail,
            repaired: request.repair,
        });
        let skipped = audit.skipped.into_iter().map(|(key, reason)| v1::SkippedIndex {
            topic_id: key.list.topic.to_string(),
            parent_id: key.list.parent.map(|id| id.to_string()).unwrap_or_default(),
            strategy: key.strategy.to_string(),
            reason: reason.into(),
        });
        Ok(Response::new(v1::VerifyIndexesResponse {
            checked: audit.checked as i32,
            differences: differences.collect(),
            next_page_token: audit.cursor,
            skipped: skipped.collect(),
            comments_awaiting_jobs: audit.comments_awaiting_jobs as i32,
            retired: audit.retired as i32,
        }))
    }
}
