//! Each process writes a row every two seconds. That shows whether the database takes writes, and
//! tells the other processes which roles are running.

use std::time::{Duration, Instant};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{Cell, Database, DbError, Health, Result, Statement};

const INTERVAL: Duration = Duration::from_secs(2);
const DEADLINE: Duration = Duration::from_secs(10);

/// A process that has not written its row for this long counts as gone.
const TERM: Duration = Duration::from_secs(15);

/// A full disk may have room for a heartbeat and not for an event, so any refused write counts
/// for this long.
const REFUSAL_MEMORY: Duration = Duration::from_secs(30);

/// What a process says of itself.
pub struct Heartbeat {
    pub roles: Vec<String>,
    pub index_up: bool,
    pub write_fault: Option<String>,
}

/// How this process's writes have fared.
#[derive(Default)]
pub(crate) struct Writes {
    heartbeat: Beat,
    last_refusal: Option<(Instant, String)>,
}

#[derive(Default)]
enum Beat {
    /// None has been tried yet, or the database is out of reach.
    #[default]
    Unknown,
    TakenSince(Instant),
    Refused(String),
    /// For another cause, which may be the load.
    Failed(String),
}

impl Writes {
    pub fn note(writes: &watch::Sender<Self>, error: &DbError) {
        if let Some(cause) = error.write_refusal() {
            writes.send_modify(|writes| writes.last_refusal = Some((Instant::now(), cause.into())));
        }
    }

    fn recent_refusal(&self) -> Option<String> {
        let (at, cause) = self.last_refusal.as_ref()?;
        (at.elapsed() < REFUSAL_MEMORY).then(|| cause.clone())
    }

    fn record(&mut self, beat: Beat) {
        match (&self.heartbeat, &beat) {
            (Beat::TakenSince(_), Beat::TakenSince(_)) => return,
            (Beat::Refused(_), Beat::Refused(_)) | (Beat::Failed(_), Beat::Failed(_)) => {}
            (_, Beat::Refused(cause) | Beat::Failed(cause)) => {
                tracing::error!(cause, "the database does not take writes");
            }
            (Beat::Refused(_) | Beat::Failed(_), Beat::TakenSince(_)) => {
                tracing::info!("the database takes writes again");
                self.last_refusal = None;
            }
            _ => {}
        }
        self.heartbeat = beat;
    }
}

impl Database {
    /// Why this process's writes fail, though the database answers.
    pub fn write_fault(&self) -> Option<String> {
        let writes = self.writes.borrow();
        match &writes.heartbeat {
            _ if self.health() != Health::Up => None,
            Beat::Refused(cause) | Beat::Failed(cause) => Some(cause.clone()),
            Beat::Unknown | Beat::TakenSince(_) => writes.recent_refusal(),
        }
    }

    /// Whether even the heartbeat is refused. A database that is only slow does not count.
    pub fn refuses_all_writes(&self) -> bool {
        matches!(self.writes.borrow().heartbeat, Beat::Refused(_))
    }

    /// Writes this process's heartbeat. It never returns.
    pub async fn beat(self, roles: &[String], is_index_up: impl Fn() -> bool) {
        let roles = roles.join(" ");
        loop {
            sleep(INTERVAL).await;
            let write = self.unless_hung(self.write_heartbeat(&roles, is_index_up()));
            let outcome = timeout(DEADLINE, write).await;
            let beat = match outcome.unwrap_or(Err(DbError::Timeout(DEADLINE))) {
                Ok(()) => Beat::TakenSince(Instant::now()),
                Err(_) if self.health() != Health::Up => Beat::Unknown,
                Err(error) => match error.write_refusal() {
                    Some(cause) => Beat::Refused(cause.into()),
                    None => Beat::Failed(error.to_string()),
                },
            };
            self.writes.send_modify(|writes| writes.record(beat));
        }
    }

    /// The latest of each running process. `None` until the database has taken this process's for
    /// long enough that the others have had their turn too.
    pub async fn heartbeats(&self) -> Result<Option<Vec<Heartbeat>>> {
        if self.beating_since().is_none_or(|since| since.elapsed() < INTERVAL * 3 / 2) {
            return Ok(None);
        }
        let is_gone = self.has_lapsed("alive_until", "$1");
        let sql = format!("SELECT roles, index_up, write_fault FROM processes WHERE NOT {is_gone}");
        let running = self.select(Statement::new(sql, [TERM.value()]), |row| {
            let roles = row.text()?.split(' ').map(String::from).collect();
            let (index_up, fault): (_, String) = (row.get()?, row.get()?);
            Ok(Heartbeat {
                roles,
                index_up,
                write_fault: Some(fault).filter(|one| !one.is_empty()),
            })
        });
        running.await.map(Some)
    }

    fn beating_since(&self) -> Option<Instant> {
        match self.writes.borrow().heartbeat {
            Beat::TakenSince(since) => Some(since),
            _ => None,
        }
    }

    async fn write_heartbeat(&self, roles: &str, index_up: bool) -> Result<()> {
        let fault = self.writes.borrow().recent_refusal().unwrap_or_default();
        let mut writer = self.writer().await?;
        if self.beating_since().is_none() {
            let sql =
                format!("DELETE FROM processes WHERE {}", self.has_lapsed("alive_until", "$1"));
            writer.execute(Statement::new(sql, [TERM.value()])).await?;
        }
        let sql = format!(
            "INSERT INTO processes (process_id, roles, index_up, write_fault, alive_until)
             VALUES ($1, $2, $3, $4, {} + $5) ON CONFLICT (process_id) DO UPDATE SET
               index_up = excluded.index_up, write_fault = excluded.write_fault,
               alive_until = excluded.alive_until",
            self.now()
        );
        let values =
            [self.process.0.into(), roles.into(), index_up.value(), fault.value(), TERM.value()];
        writer.execute(Statement::new(sql, values)).await.map(drop)
    }
}
