//! The job queue: one row for each task, so that requests coalesce. Its times are the database's.

use std::{collections::BTreeSet, time::Duration};

use upthread_db::{Cell, Connection, Database, Health, Result, Statement, Value};

use crate::{Lane, Task};

/// Identifies a request, so that its caller can ask whether it is done.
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
    pub lane: Lane,
    /// The task as it is stored.
    pub name: String,
    /// How many of its runs have failed in a row.
    pub failures: u32,
    lease: i64,
    /// How many requests had come when it was claimed.
    requests: i64,
}

impl Job {
    /// `None` if the row is damaged, or a newer Upthread wrote it.
    pub fn task(&self) -> Option<Task> {
        Task::parse(&self.name)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct QueueDepth {
    pub queued: u32,
    pub running: u32,
    /// How many of the waiting and running jobs failed on their last run.
    pub failing: u32,
    /// The age of the oldest job that is queued or failing.
    pub lag: Duration,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Queue {
    database: Database,
}

impl Queue {
    pub fn new(database: Database) -> Self {
        Self { database }
    }

    /// The jobs are queued if, and only if, the transaction commits.
    pub async fn request_in(
        &self,
        transaction: &mut Connection,
        tasks: &BTreeSet<Task>,
    ) -> Result<()> {
        transaction.execute(self.requests(tasks)).await.map(drop)
    }

    /// Which of these tasks are still waiting or running.
    pub async fn unfinished(&self, tasks: &BTreeSet<Task>) -> Result<BTreeSet<Task>> {
        let sql = self.database.lookup("task", "jobs", "lane = column1 AND task = column2");
        let keys = tasks.iter().map(|task| vec![Value::Int(task.lane() as i64), name(task)]);
        let found =
            self.database.select(Statement::batch(sql, keys), |row| Ok(Task::parse(row.text()?)));
        Ok(found.await?.into_iter().flatten().collect())
    }

    pub async fn request(&self, task: Task) -> Result<Ticket> {
        let mut writer = self.database.writer().await?;
        let statement = self.requests([&task]);
        let (job, request) = writer.one(statement, |row| Ok((row.int()?, row.int()?))).await?;
        Ok(Ticket { task, job, request })
    }

    /// For work that a later reader would ask for again. It is dropped if it can't be queued, so
    /// that no page needs the primary for it.
    pub async fn suggest(&self, task: Task) {
        if self.database.health() == Health::Up
            && let Err(error) = self.database.unless_hung(self.request(task)).await
        {
            tracing::debug!(%error, "a job was not queued");
        }
    }

    /// Whether a run that began after the request has finished.
    pub async fn is_done(&self, Ticket { task, job, request }: &Ticket) -> Result<bool> {
        let waiting = Statement::new(
            "SELECT job FROM jobs WHERE lane = $1 AND task = $2 AND job = $3 AND served < $4",
            [(task.lane() as i64).into(), name(task), job.value(), request.value()],
        );
        Ok(!self.database.reader().await?.execute(waiting).await?)
    }

    /// The job that has waited longest, or one whose worker let its lease run out. That counts as a
    /// failed run, since a job that kills its process can report nothing.
    pub async fn claim(&self, lane: Lane, term: Duration) -> Result<Option<Job>> {
        let (now, is_due, lease) = (self.database.now(), self.is_due(), token());
        // Most polls find nothing, and need not wait for SQLite's one writer to learn that.
        let next = format!(
            "SELECT task FROM jobs WHERE lane = $1 AND {is_due} ORDER BY available_at LIMIT 1"
        );
        if !self.database.reader().await?.execute(Statement::new(&next, [lane.value()])).await? {
            return Ok(None);
        }
        // The outer test is made again under the row's lock, so only one claim wins.
        let sql = format!(
            "UPDATE jobs SET lease = $2, wait = $3, available_at = {now} + $3,
               failures = CASE WHEN lease = 0 THEN failures ELSE failures + 1 END
             WHERE lane = $1 AND {is_due} AND task = ({next}) RETURNING task, failures, requests"
        );
        let statement = Statement::new(sql, [lane.value(), lease.value(), term.value()]);
        let mut writer = self.database.writer().await?;
        let jobs = writer.all(statement, |row| {
            let name = String::from_utf8_lossy(row.bytes()?).into_owned();
            Ok(Job { lane, name, failures: row.get()?, lease, requests: row.int()? })
        });
        let job = jobs.await?.pop();
        self.database.await_commits(Some(&mut writer)).await.map(|()| job)
    }

    pub async fn renew(&self, job: &Job, term: Duration) -> Result<()> {
        self.reschedule(job, term, "lease = lease").await
    }

    /// Puts back a job that failed, to be tried again after a delay.
    pub async fn postpone(&self, job: &Job, delay: Duration) -> Result<()> {
        self.reschedule(job, delay, "lease = 0, failures = failures + 1").await
    }

    /// Clears the job or, if a request came while it ran, queues it again.
    pub async fn finish(&self, job: &Job) -> Result<()> {
        let clear = format!("DELETE FROM jobs WHERE {HELD} AND requests = $4 RETURNING job");
        let clear = held(job, clear, job.requests.value());
        if self.database.writer().await?.execute(clear).await? {
            return Ok(());
        }
        let (served, now) = (job.requests, self.database.now());
        let again = format!(
            "UPDATE jobs SET lease = 0, wait = 0, failures = 0, served = $4,
               available_at = {now}, queued_at = {now}
             WHERE {HELD}"
        );
        self.database.writer().await?.execute(held(job, again, served.into())).await.map(drop)
    }

    pub async fn depth(&self, lane: Lane) -> Result<QueueDepth> {
        let (now, is_due) = (self.database.now(), self.is_due());
        let is_queued = format!("(lease = 0 OR {is_due})");
        let sql = format!(
            "SELECT count(*) FILTER (WHERE {is_queued}), count(*) FILTER (WHERE NOT {is_queued}),
               count(*) FILTER (WHERE failures > 0),
               coalesce({now} - min(queued_at) FILTER (WHERE queued_at >= 0 AND ({is_queued} OR failures > 0)), 0)
             FROM jobs WHERE lane = $1"
        );
        let mut reader = self.database.reader().await?;
        let depth = reader.one(Statement::new(sql, [lane.value()]), |row| {
            let (queued, running, failing) = (row.get()?, row.get()?, row.get()?);
            Ok(QueueDepth { queued, running, failing, lag: row.get()? })
        });
        depth.await
    }

    fn requests<'a>(&self, tasks: impl IntoIterator<Item = &'a Task>) -> Statement<'static> {
        let now = self.database.now();
        let sql = format!(
            "INSERT INTO jobs (lane, task, job, available_at, queued_at)
             SELECT column1, column2, column3, {now}, {now} FROM {{batch}} WHERE true
             ON CONFLICT (lane, task) DO UPDATE SET requests = jobs.requests + 1 RETURNING job, requests"
        );
        let row = |task: &Task| vec![Value::Int(task.lane() as i64), name(task), token().into()];
        Statement::batch(sql, tasks.into_iter().map(row))
    }

    fn is_due(&self) -> String {
        self.database.has_lapsed("available_at", "wait")
    }

    /// Does nothing if the job has gone to another worker.
    async fn reschedule(&self, job: &Job, wait: Duration, changes: &str) -> Result<()> {
        let now = self.database.now();
        let sql =
            format!("UPDATE jobs SET {changes}, wait = $4, available_at = {now} + $4 WHERE {HELD}");
        self.database.writer().await?.execute(held(job, sql, wait.value())).await.map(drop)
    }
}

/// Picks out a job that its worker still holds.
const HELD: &str = "lane = $1 AND task = $2 AND lease = $3";

/// A statement with the parameters of [`HELD`], and one more.
fn held<'a>(job: &'a Job, sql: String, more: Value<'a>) -> Statement<'a> {
    Statement::new(sql, [job.lane.value(), job.name.as_str().into(), job.lease.value(), more])
}

fn name(task: &Task) -> Value<'static> {
    Value::Text(task.to_string().into())
}

/// Never 0, which means "not leased".
fn token() -> i64 {
    fastrand::i64(1..)
}
