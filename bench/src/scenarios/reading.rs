//! Reads pages as fast as a server gives them, and the same from the ceiling.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use upthread_proto::v1::ListCommentsRequest;

use crate::{
    api::{Api, first_page},
    ceiling,
    corpus::Corpus,
    drive::{Run, Until, at_rate, medians, saturate},
    events,
    options::Options,
    process::Process,
    report::{Report, Target},
    topic::Topic,
};

pub const IN_FLIGHT: usize = 64;
const VOTES_PER_SECOND: f64 = 1000.0;

/// Builds the request for the call with that number.
pub type Requests = Arc<dyn Fn(usize) -> ListCommentsRequest + Send + Sync>;

pub fn always(request: ListCommentsRequest) -> Requests {
    Arc::new(move |_| request.clone())
}

pub async fn read(api: &Api, requests: &Requests, until: Until) -> Result<Run> {
    let (api, requests) = (api.clone(), requests.clone());
    saturate(IN_FLIGHT, until, move |caller, number| {
        let (api, request) = (api.lane(caller), requests(number));
        async move { api.full_page(request).await.map(drop) }
    })
    .await
}

pub async fn warm_every_topic(api: &Api, corpus: &Arc<Corpus>) -> Result<()> {
    let (corpus, all) = (corpus.clone(), Until::Calls(corpus.topics.len()));
    let each: Requests = Arc::new(move |number| first_page(&corpus.topics[number]));
    read(api, &each, all).await.map(drop)
}

/// Likes at a steady rate, one a call: half on the first page, and half anywhere in the topic.
pub struct Voters {
    api: Api,
    topic: Arc<Topic>,
    leaders: Vec<usize>,
}

impl Voters {
    pub async fn on(api: &Api, topic: &Arc<Topic>) -> Result<Self> {
        let page = api.fresh_page(topic).await?;
        let leaders = page.comments.iter().map(|comment| topic.index_of(&comment.comment_id));
        let leaders = leaders.collect::<Result<_>>()?;
        Ok(Self { api: api.clone(), topic: topic.clone(), leaders })
    }

    /// Votes for `span`, and returns the rate at which the votes were acknowledged.
    pub async fn vote(&self, span: Duration) -> Result<f64> {
        let (api, topic, leaders) = (self.api.clone(), self.topic.clone(), self.leaders.clone());
        let votes = at_rate(VOTES_PER_SECOND, span, move |number| {
            let leader = fastrand::choice(&leaders).filter(|_| fastrand::bool());
            let index = leader.copied().unwrap_or_else(|| fastrand::usize(..topic.size));
            let (api, like) = (api.lane(number), events::like(&topic, index));
            async move { api.publish(vec![like]).await }
        });
        Ok(votes.await?.0.rate())
    }
}

/// Each pair holds the server's figure, and then the ceiling's.
pub struct Race {
    rates: [f64; 2],
    pub cpu: [f64; 2],
    votes: Option<f64>,
}

impl Race {
    /// Nobody votes while the ceiling is measured, so it has the machine to itself.
    pub async fn run(
        options: &Options,
        server: &Process,
        requests: &Requests,
        voters: Option<Voters>,
    ) -> Result<Self> {
        let ceiling = ceiling::start(&server.api.full_page(requests(0)).await?).await?;
        let pages = async |api: &Api, until| read(api, requests, until).await;
        Self::between(options, [server, &ceiling], pages, voters).await
    }

    pub async fn between(
        options: &Options,
        [server, ceiling]: [&Process; 2],
        read: impl AsyncFn(&Api, Until) -> Result<Run>,
        voters: Option<Voters>,
    ) -> Result<Self> {
        let span = options.span();
        for process in [server, ceiling] {
            read(&process.api, Until::Elapsed(span / 4)).await?;
        }
        let measure = async |process: &Process| {
            let before = process.cpu_microseconds()?;
            let run = read(&process.api, Until::Elapsed(span)).await?;
            anyhow::Ok((run.rate(), (process.cpu_microseconds()? - before) / run.calls as f64))
        };
        let vote = async || match &voters {
            Some(voters) => voters.vote(span).await,
            None => Ok(0.0),
        };
        let round = async || {
            let (most, least_cpu) = measure(ceiling).await?;
            let ((rate, cpu), votes) = tokio::try_join!(measure(server), vote())?;
            Ok([rate, most, cpu, least_cpu, votes])
        };
        let [rate, most, cpu, least_cpu, votes] = medians(options.rounds, round).await?;
        Ok(Self { rates: [rate, most], cpu: [cpu, least_cpu], votes: voters.map(|_| votes) })
    }

    pub fn report(&self, report: &mut Report, work: &str, least: Option<f64>) {
        report.compare(work, self.rates, "/s", "ceiling", least.map(Target::AtLeast));
        report.compare(format!("{work}: server CPU a page"), self.cpu, "µs", "ceiling", None);
        if let Some(votes) = self.votes {
            report.figure(format!("{work}: votes acknowledged meanwhile"), votes, "/s");
        }
    }
}
