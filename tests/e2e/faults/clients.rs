//! Writers and readers who retry, and check each answer as it comes.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashSet},
    error::Error,
    time::Duration,
};

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use tonic::{Code, Response, Status, transport::Channel};
use upthread_proto::v1::{
    rerank_service_client::RerankServiceClient, rescore_service_client::RescoreServiceClient,
    resort_service_client::ResortServiceClient,
};

use super::{
    STRATEGIES,
    history::{BUSY, History, LASTING, TANGLED},
    servers::Balancer,
};
use crate::harness::*;

const WRITERS: usize = 4;
const READERS: usize = 3;
const BURST: usize = 500;

/// Between one client's calls.
const PAUSE: Duration = Duration::from_millis(20);
/// For one call, with all its retries.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Clients {
    pub history: History,
    balancer: Balancer,
    stopped: Cell<bool>,
    counts: RefCell<BTreeMap<String, usize>>,
}

impl Clients {
    pub fn new(balancer: Balancer) -> Self {
        let (history, stopped, counts) = Default::default();
        Self { history, balancer, stopped, counts }
    }

    /// Ends after [`Self::stop`], once every event is acknowledged and every walk finished.
    pub async fn run(&self, mut random: Rng) {
        let writers = join_all((0..WRITERS).map(|_| self.write(random.fork())));
        let readers = join_all((0..READERS).map(|_| self.read(random.fork())));
        tokio::join!(writers, readers);
    }

    pub fn stop(&self) {
        self.stopped.set(true);
    }

    /// Waits for some writes and pages, so that each fault meets a service that is at work.
    pub async fn make_progress(&self) {
        let count = |what| self.counts.borrow().get(what).copied().unwrap_or(0);
        let (writes, pages) = (count("writes"), count("pages"));
        eventually("writes and reads go on", async || {
            count("writes") > writes + 2 * WRITERS && count("pages") > pages + 2 * READERS
        })
        .await;
    }

    pub async fn burst(&self, mut random: Rng) {
        let write = |_| self.publish(vec![self.history.next(&mut random)]);
        let read = |n| {
            self.page(Request { topic_id: BUSY.into(), ..request_for(&format!("r{n}"), "best") })
        };
        tokio::join!(join_all((0..BURST).map(write)), join_all((0..BURST).map(read)));
    }

    /// With no times, and at either process.
    pub async fn vote_back_and_forth(&self) {
        const UNDATED: &str = "undated";
        for value in [1, 0].repeat(4) {
            self.publish([post("a"), vote("a", "u", value)].map(|e| e.in_topic(UNDATED)).into())
                .await;
            let page = self.page(Request { topic_id: UNDATED.into(), ..request("top") }).await;
            assert_eq!(page.comments[0].likes, value as u32, "a vote with no time did nothing");
        }
    }

    /// What `upthread verify` does, with retries.
    pub async fn audit(&self) {
        let mut request = v1::VerifyIndexesRequest::default();
        loop {
            let verify = async |to: Channel| {
                ResortServiceClient::new(to).verify_indexes(request.clone()).await
            };
            let part = self.retry(verify).await;
            assert_eq!(part.differences, [], "an index differs from SQL");
            self.count("indexes audited", part.checked as usize);
            if part.next_page_token.is_empty() {
                return;
            }
            request.page_token = part.next_page_token;
        }
    }

    pub async fn publish(&self, events: Vec<v1::Event>) {
        let request = v1::PublishRequest { events };
        let publish =
            async |to: Channel| RescoreServiceClient::new(to).publish(request.clone()).await;
        let answer = self.retry(publish).await;
        assert_eq!((answer.accepted as usize, answer.rejections), (request.events.len(), vec![]));
        self.count("writes", 1);
        self.count("events", request.events.len());
    }

    pub fn summary(&self) -> String {
        format!("{:?}", self.counts.borrow())
    }

    async fn write(&self, mut random: Rng) {
        while !self.stopped.get() {
            let events: Vec<_> =
                (0..random.u32(1..8)).map(|_| self.history.next(&mut random)).collect();
            // As a client does that gives up on an answer too soon.
            if random.u32(..20) == 0 {
                tokio::join!(self.publish(events.clone()), self.publish(events));
            } else {
                self.publish(events).await;
            }
            sleep(PAUSE).await;
        }
    }

    async fn read(&self, mut random: Rng) {
        while !self.stopped.get() {
            let topic = if random.u32(..3) == 0 { TANGLED } else { BUSY };
            let viewer = random.choice(["", "voter 1", "u1-0"]).unwrap();
            let first = Request {
                topic_id: topic.into(),
                page_size: random.i32(10..100),
                fresh: random.bool(),
                ..request_for(viewer, random.choice(STRATEGIES).unwrap())
            };
            let seen = self.walk(first.clone()).await;
            if topic == BUSY {
                let missed: Vec<_> = LASTING.filter(|n| !seen.contains(&format!("c{n}"))).collect();
                assert!(missed.is_empty(), "a walk missed {missed:?}: {first:?}");
            }
        }
    }

    async fn walk(&self, mut request: Request) -> HashSet<String> {
        let mut seen = HashSet::new();
        loop {
            let page = self.page(request.clone()).await;
            for id in ids(&page.comments) {
                assert!(seen.insert(id.to_owned()), "a walk repeated {id}: {request:?}");
            }
            sleep(PAUSE).await;
            if page.next_page_token.is_empty() {
                self.count("walks", 1);
                return seen;
            }
            request.page_token = page.next_page_token;
        }
    }

    async fn page(&self, request: Request) -> v1::ListCommentsResponse {
        let list =
            async |to: Channel| RerankServiceClient::new(to).list_comments(request.clone()).await;
        let page = self.retry(list).await;
        self.count("pages", 1);
        page.degraded.iter().for_each(|part| self.count(&format!("pages without {part}"), 1));
        page
    }

    async fn retry<T>(&self, call: impl AsyncFn(Channel) -> Result<Response<T>, Status>) -> T {
        let attempts = async {
            loop {
                match call(self.balancer.any()).await {
                    Ok(answer) => return answer.into_inner(),
                    Err(status) => {
                        assert!(is_retryable(&status), "a client would give up on {status:?}");
                        self.count(&format!("retries after {:?}", status.code()), 1);
                    }
                }
                sleep(PAUSE).await;
            }
        };
        timeout(PATIENCE, attempts).await.expect("a call never succeeded")
    }

    fn count(&self, what: &str, more: usize) {
        *self.counts.borrow_mut().entry(what.into()).or_default() += more;
    }
}

/// A status with a source was made here, of a broken connection, and not by the server.
fn is_retryable(status: &Status) -> bool {
    use Code::*;
    status.source().is_some()
        || matches!(status.code(), Unavailable | ResourceExhausted | DeadlineExceeded | Aborted)
}
