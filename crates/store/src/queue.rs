//! The resort queue: one row for each topic, so that requests coalesce.

use std::time::Duration;

use upthread_domain::TopicId;

use crate::{Result, Store, cell::Cell, database::Statement, now};

/// One request, to ask after.
#[derive(Debug)]
pub struct Ticket {
    topic: TopicId,
    /// Tells this row from a later one for the same topic, whose count starts again.
    job: i64,
    request: i64,
}

/// A topic that one worker holds for the time of a lease.
#[derive(Debug)]
pub struct Job {
    pub topic: TopicId,
    lease: i64,
    /// How many requests had come when it was claimed.
    requests: i64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct QueueDepth {
    pub queued: u32,
    pub running: u32,
}

impl Store {
    pub async fn request_resort(&self, topic: &TopicId) -> Result<Ticket> {
        let now = now();
        let statement = Statement::new(
            "INSERT INTO resort_jobs (topic_id, job, available_at) VALUES ($1, $2, $3)
             ON CONFLICT (topic_id) DO UPDATE SET requests = resort_jobs.requests + 1
             RETURNING job, requests",
            [topic.value(), token().into(), now.value()],
        );
        let mut writer = self.database.writer().await?;
        let (job, request) = writer.one(statement, |row| Ok((row.int()?, row.int()?))).await?;
        Ok(Ticket { topic: topic.clone(), job, request })
    }

    /// Whether a resort that began after the request has finished.
    pub async fn is_resorted(&self, ticket: &Ticket) -> Result<bool> {
        let waiting = Statement::new(
            "SELECT job FROM resort_jobs WHERE topic_id = $1 AND job = $2 AND served < $3",
            [ticket.topic.value(), ticket.job.into(), ticket.request.into()],
        );
        Ok(!self.database.reader().await?.execute(waiting).await?)
    }

    /// The job that has waited longest, or one whose worker let its lease run out.
    pub async fn claim_resort(&self, term: Duration) -> Result<Option<Job>> {
        let (now, lease) = (now(), token());
        let until = now + term;
        // The outer test of `available_at` is made again under the row's lock, so only one wins.
        let statement = Statement::new(
            "UPDATE resort_jobs SET lease = $1, available_at = $2
             WHERE available_at <= $3 AND topic_id =
               (SELECT topic_id FROM resort_jobs WHERE available_at <= $3
                ORDER BY available_at LIMIT 1)
             RETURNING topic_id, requests",
            [lease.into(), until.value(), now.value()],
        );
        let mut writer = self.database.writer().await?;
        let jobs =
            writer.all(statement, |row| Ok(Job { topic: row.get()?, lease, requests: row.int()? }));
        Ok(jobs.await?.pop())
    }

    pub async fn renew_resort(&self, job: &Job, term: Duration) -> Result<()> {
        self.reschedule(job, job.lease, term, 0).await
    }

    /// Puts back a job that failed, to be tried again after a delay.
    pub async fn postpone_resort(&self, job: &Job, delay: Duration) -> Result<()> {
        self.reschedule(job, 0, delay, 0).await
    }

    /// Clears the job or, if a request came while it ran, queues it again.
    pub async fn finish_resort(&self, job: &Job) -> Result<()> {
        let clear = Statement::new(
            "DELETE FROM resort_jobs WHERE topic_id = $1 AND lease = $2 AND requests = $3
             RETURNING job",
            [job.topic.value(), job.lease.into(), job.requests.into()],
        );
        let cleared = self.database.writer().await?.execute(clear).await?;
        if cleared { Ok(()) } else { self.reschedule(job, 0, Duration::ZERO, job.requests).await }
    }

    pub async fn resort_queue_depth(&self) -> Result<QueueDepth> {
        let now = now();
        let statement = Statement::new(
            "SELECT count(*) FILTER (WHERE lease = 0 OR available_at <= $1),
                    count(*) FILTER (WHERE lease <> 0 AND available_at > $1) FROM resort_jobs",
            [now.value()],
        );
        let mut reader = self.database.reader().await?;
        reader
            .one(statement, |row| Ok(QueueDepth { queued: row.get()?, running: row.get()? }))
            .await
    }

    /// Does nothing if the job has gone to another worker.
    async fn reschedule(&self, job: &Job, lease: i64, wait: Duration, served: i64) -> Result<()> {
        let available = now() + wait;
        let statement = Statement::new(
            "UPDATE resort_jobs
             SET lease = $3, available_at = $4, served = CASE WHEN $5 > served THEN $5 ELSE served END
             WHERE topic_id = $1 AND lease = $2",
            [job.topic.value(), job.lease.into(), lease.into(), available.value(), served.into()],
        );
        self.database.writer().await?.execute(statement).await.map(drop)
    }
}

/// Never 0, which means "not leased".
fn token() -> i64 {
    fastrand::i64(1..)
}
