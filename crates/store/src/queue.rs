//! The job queue: one row for each task, so that requests coalesce.

use std::{collections::BTreeSet, time::Duration};

use upthread_domain::Time;

use crate::{
    Lane, Result, Store, StoreError, Task, Transaction,
    cell::Cell,
    database::{Statement, Value},
    now,
};

const REQUEST: &str =
    "INSERT INTO jobs (lane, task, job, available_at) SELECT * FROM {batch} WHERE true
     ON CONFLICT (lane, task) DO UPDATE SET requests = jobs.requests + 1 RETURNING job, requests";

/// One request, to ask after.
#[derive(Debug)]
pub struct Ticket {
    task: Task,
    /// Tells this row from a later one for the same task, whose count starts again.
    job: i64,
    request: i64,
}

/// A task that one worker holds for the time of a lease.
#[derive(Debug)]
pub struct Job {
    pub task: Task,
    lease: i64,
    /// How many requests had come when it was claimed.
    requests: i64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct QueueDepth {
    pub queued: u32,
    pub running: u32,
}

impl Transaction {
    pub async fn request(&mut self, tasks: &BTreeSet<Task>) -> Result<()> {
        let rows: Vec<_> = tasks.iter().map(new_row).collect();
        self.connection.execute(Statement::batch(REQUEST, rows)).await.map(drop)
    }
}

impl Store {
    pub async fn request(&self, task: Task) -> Result<Ticket> {
        let mut writer = self.database.writer().await?;
        let statement = Statement::batch(REQUEST, [new_row(&task)]);
        let (job, request) = writer.one(statement, |row| Ok((row.int()?, row.int()?))).await?;
        Ok(Ticket { task, job, request })
    }

    /// Whether a run that began after the request has finished.
    pub async fn is_done(&self, ticket: &Ticket) -> Result<bool> {
        let waiting =
            "SELECT job FROM jobs WHERE lane = $1 AND task = $2 AND job = $3 AND served < $4";
        let waiting = about(&ticket.task, waiting, [ticket.job, ticket.request]);
        Ok(!self.database.reader().await?.execute(waiting).await?)
    }

    /// The job that has waited longest, or one whose worker let its lease run out.
    pub async fn claim(&self, lane: Lane, term: Duration) -> Result<Option<Job>> {
        let (now, lease) = (now(), token());
        let (lane, until) = (lane as i64, now + term);
        // Most polls find nothing, and need not wait for SQLite's one writer to learn that.
        let next = "SELECT task FROM jobs WHERE lane = $1 AND available_at <= $2
                    ORDER BY available_at LIMIT 1";
        if !self
            .database
            .reader()
            .await?
            .execute(Statement::new(next, [lane.into(), now.value()]))
            .await?
        {
            return Ok(None);
        }
        // The outer test of `available_at` is made again under the row's lock, so only one wins.
        let statement = Statement::new(
            format!(
                "UPDATE jobs SET lease = $3, available_at = $4
                 WHERE lane = $1 AND available_at + 0 <= $2 AND task = ({next}) RETURNING task, requests"
            ),
            [lane.into(), now.value(), lease.into(), until.value()],
        );
        let mut writer = self.database.writer().await?;
        let jobs = writer.all(statement, |row| {
            let text = row.text()?;
            let task = Task::parse(text)
                .ok_or_else(|| StoreError::corrupt(format!("the job {text:?}")))?;
            Ok(Job { task, lease, requests: row.int()? })
        });
        Ok(jobs.await?.pop())
    }

    pub async fn renew(&self, job: &Job, term: Duration) -> Result<()> {
        self.reschedule(job, job.lease, term, 0).await
    }

    /// Puts back a job that failed, to be tried again after a delay.
    pub async fn postpone(&self, job: &Job, delay: Duration) -> Result<()> {
        self.reschedule(job, 0, delay, 0).await
    }

    /// Clears the job or, if a request came while it ran, queues it again.
    pub async fn finish(&self, job: &Job) -> Result<()> {
        let clear =
            "DELETE FROM jobs WHERE lane = $1 AND task = $2 AND lease = $3 AND requests = $4
                     RETURNING job";
        let clear = about(&job.task, clear, [job.lease, job.requests]);
        let cleared = self.database.writer().await?.execute(clear).await?;
        if cleared { Ok(()) } else { self.reschedule(job, 0, Duration::ZERO, job.requests).await }
    }

    pub async fn queue_depth(&self, lane: Lane) -> Result<QueueDepth> {
        let now = now();
        let statement = Statement::new(
            "SELECT count(*) FILTER (WHERE lease = 0 OR available_at <= $1),
                    count(*) FILTER (WHERE lease <> 0 AND available_at > $1)
             FROM jobs WHERE lane = $2",
            [now.value(), (lane as i64).into()],
        );
        let mut reader = self.database.reader().await?;
        reader
            .one(statement, |row| Ok(QueueDepth { queued: row.get()?, running: row.get()? }))
            .await
    }

    /// How long the oldest job that is due has waited for a worker.
    pub async fn queue_lag(&self, lane: Lane) -> Result<Duration> {
        let sql = "SELECT available_at FROM jobs WHERE lane = $1 ORDER BY available_at LIMIT 1";
        let oldest =
            self.select(Statement::new(sql, [(lane as i64).into()]), |row| row.get::<Time>());
        Ok(oldest.await?.pop().map_or(Duration::ZERO, |due| now() - due))
    }

    /// Does nothing if the job has gone to another worker.
    async fn reschedule(&self, job: &Job, lease: i64, wait: Duration, served: i64) -> Result<()> {
        let statement = about(
            &job.task,
            "UPDATE jobs
             SET lease = $4, available_at = $5, served = CASE WHEN $6 > served THEN $6 ELSE served END
             WHERE lane = $1 AND task = $2 AND lease = $3",
            [job.lease, lease, (now() + wait).0, served],
        );
        self.database.writer().await?.execute(statement).await.map(drop)
    }
}

/// The task's lane and name are `$1` and `$2`.
fn about<const N: usize>(task: &Task, sql: &'static str, more: [i64; N]) -> Statement<'static> {
    Statement::new(sql, values(task, more))
}

fn new_row(task: &Task) -> Vec<Value<'static>> {
    values(task, [token(), now().0])
}

fn values<const N: usize>(task: &Task, more: [i64; N]) -> Vec<Value<'static>> {
    let key = [Value::Int(task.lane() as i64), Value::Text(task.to_string().into())];
    key.into_iter().chain(more.map(Value::Int)).collect()
}

/// Never 0, which means "not leased".
fn token() -> i64 {
    fastrand::i64(1..)
}
