//! The gRPC client, which is the same for the server and the ceiling.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tonic::transport::{Channel, Endpoint};
use upthread_proto::v1::{
    Event, GetHealthRequest, ListCommentRowsRequest, ListCommentsRequest, ListCommentsResponse,
    ListEntriesRequest, ListEntriesResponse, PublishRequest, ResortTopicRequest,
    admin_service_client::AdminServiceClient, board_service_client::BoardServiceClient,
    export_service_client::ExportServiceClient, rerank_service_client::RerankServiceClient,
    rescore_service_client::RescoreServiceClient, resort_service_client::ResortServiceClient,
};

use crate::topic::Topic;

const QUEUE_DEADLINE: Duration = Duration::from_secs(30 * 60);

pub const PAGE: usize = 20;
const CONNECTIONS: usize = 4;

#[derive(Clone)]
pub struct Api {
    channels: Arc<[Channel]>,
    lane: usize,
}

pub fn first_page(topic: &Topic) -> ListCommentsRequest {
    ListCommentsRequest { topic_id: topic.id.clone(), page_size: PAGE as i32, ..Default::default() }
}

impl Api {
    pub async fn connect(url: &str) -> Result<Self> {
        let mut channels = Vec::new();
        for _ in 0..CONNECTIONS {
            channels.push(Endpoint::from_shared(url.to_owned())?.connect().await?);
        }
        Ok(Self { channels: channels.into(), lane: 0 })
    }

    /// Spreads callers evenly over the connections.
    pub fn lane(&self, caller: usize) -> Self {
        Self { channels: self.channels.clone(), lane: caller % CONNECTIONS }
    }

    pub async fn list(&self, request: ListCommentsRequest) -> Result<ListCommentsResponse> {
        let page = RerankServiceClient::new(self.channel()).list_comments(request).await;
        let page = page.context("ListComments")?.into_inner();
        ensure!(page.degraded.is_empty(), "a page had to do without {:?}", page.degraded);
        Ok(page)
    }

    pub async fn full_page(&self, request: ListCommentsRequest) -> Result<ListCommentsResponse> {
        let page = self.list(request).await?;
        ensure!(page.comments.len() == PAGE, "a page held {} comments", page.comments.len());
        Ok(page)
    }

    pub async fn fresh_page(&self, topic: &Topic) -> Result<ListCommentsResponse> {
        self.full_page(ListCommentsRequest { fresh: true, ..first_page(topic) }).await
    }

    pub async fn publish(&self, events: Vec<Event>) -> Result<()> {
        let sent = events.len();
        let receipt =
            RescoreServiceClient::new(self.channel()).publish(PublishRequest { events }).await;
        let receipt = receipt.context("Publish")?.into_inner();
        ensure!(receipt.accepted as usize == sent, "refused: {:?}", receipt.rejections.first());
        Ok(())
    }

    pub async fn resort(&self, topic: &Topic) -> Result<()> {
        let request = ResortTopicRequest { topic_id: topic.id.clone(), wait: true };
        let done = ResortServiceClient::new(self.channel()).resort_topic(request).await;
        let scored = done.context("ResortTopic")?.into_inner().comments as usize;
        ensure!(scored == topic.size, "a resort of {} comments scored {scored}", topic.size);
        Ok(())
    }

    /// The sums over all of a topic's comments.
    pub async fn likes_and_impressions(&self, topic: &Topic) -> Result<[usize; 2]> {
        let mut request =
            ListCommentRowsRequest { topic_id: topic.id.clone(), ..Default::default() };
        let (mut export, mut sums) = (ExportServiceClient::new(self.channel()), [0, 0]);
        loop {
            let page = export.list_comment_rows(request.clone()).await?.into_inner();
            for row in page.rows {
                sums = [sums[0] + row.likes as usize, sums[1] + row.impressions as usize];
            }
            if page.next_page_token.is_empty() {
                return Ok(sums);
            }
            request.page_token = page.next_page_token;
        }
    }

    pub async fn entries(&self, request: ListEntriesRequest) -> Result<ListEntriesResponse> {
        let page = BoardServiceClient::new(self.channel()).list_entries(request).await;
        Ok(page.context("ListEntries")?.into_inner())
    }

    /// Each queue's name, and how much of its work is waiting or running.
    pub async fn queues(&self) -> Result<Vec<(String, u64)>> {
        let mut admin = AdminServiceClient::new(self.channel());
        let queues = admin.get_health(GetHealthRequest {}).await?.into_inner().queues.into_iter();
        Ok(queues.map(|queue| (queue.name, (queue.queued + queue.running) as u64)).collect())
    }

    /// Returns once no queue has anything left to do.
    pub async fn await_queues(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let queues = self.queues().await?;
            if queues.iter().all(|(_, left)| *left == 0) {
                return Ok(());
            }
            ensure!(start.elapsed() < QUEUE_DEADLINE, "the queues never emptied: {queues:?}");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// A first page that only new likes will change. Earlier ones reorder it as they are shared out.
    pub async fn resting_page(&self, topic: &Topic) -> Result<ListCommentsResponse> {
        self.await_queues().await?;
        self.fresh_page(topic).await
    }

    fn channel(&self) -> Channel {
        self.channels[self.lane].clone()
    }
}
