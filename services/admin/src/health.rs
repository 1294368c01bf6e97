//! What the console's Health page shows. The metrics are read from the same answer.

use upthread_boards::BoardStore;
use upthread_db::{Health, Heartbeat, Result};
use upthread_jobs::{Lane, Queue};
use upthread_policy::LivePolicy;
use upthread_proto::v1;

use crate::Admin;

/// A site needs a process of each. It needs `boards` only if its policy has boards.
pub const ROLES: [&str; 5] = ["rescore", "resort", "rerank", "boards", "admin"];

impl Admin {
    pub(crate) async fn health(&self) -> v1::GetHealthResponse {
        let database = self.store.database();
        let stored = match database.health() {
            Health::Up => {
                let read = stored_health(&self.queue, &self.boards, &self.policy);
                database.unless_hung(read).await.ok()
            }
            _ => None,
        };
        let stored =
            stored.unwrap_or(v1::GetHealthResponse { index_up: true, ..Default::default() });
        v1::GetHealthResponse {
            index_up: stored.index_up && self.indexer.epoch().is_some(),
            write_fault: database.write_fault().unwrap_or(stored.write_fault),
            policy_revision: self.policy.current().id.number as i32,
            version: env!("CARGO_PKG_VERSION").into(),
            ..stored
        }
    }
}

/// What the database knows, which is the same for every process.
pub async fn stored_health(
    queue: &Queue,
    boards: &BoardStore,
    policy: &LivePolicy,
) -> Result<v1::GetHealthResponse> {
    let has_boards = policy.current().policy.boards().is_some();
    let mut queues = Vec::new();
    for lane in Lane::ALL {
        let depth = queue.depth(lane).await?;
        queues.push(v1::Queue {
            name: lane.name().into(),
            role: if lane == Lane::Resort { "resort" } else { "rescore" }.into(),
            queued: depth.queued as i32,
            running: depth.running as i32,
            failing: depth.failing as i32,
            lag_seconds: depth.lag.as_secs_f64(),
        });
    }
    let counts = boards.facts.counts_backlog().await?;
    queues.push(v1::Queue {
        name: "counts".into(),
        role: "rescore".into(),
        queued: counts.rows as i32,
        lag_seconds: counts.lag.as_secs_f64(),
        ..Default::default()
    });
    if has_boards {
        let backlog = boards.board_backlog().await?;
        queues.push(v1::Queue {
            name: "boards".into(),
            role: "boards".into(),
            queued: backlog.size as i32,
            running: 0,
            failing: backlog.failing as i32,
            lag_seconds: backlog.lag.as_secs_f64(),
        });
    }
    let running = boards.database().heartbeats().await?;
    let processes = || running.iter().flatten();
    Ok(v1::GetHealthResponse {
        store_up: true,
        index_up: processes().all(|process| process.index_up),
        write_fault: processes().find_map(|one| one.write_fault.clone()).unwrap_or_default(),
        processes: processes().count() as i32,
        missing_roles: running.as_ref().map_or(Vec::new(), |all| missing_roles(all, has_boards)),
        queues,
        policy_rejection: boards.facts.policy_rejection().await?,
        ..Default::default()
    })
}

fn missing_roles(running: &[Heartbeat], has_boards: bool) -> Vec<String> {
    let needed = ROLES.into_iter().filter(|role| has_boards || *role != "boards").map(String::from);
    needed.filter(|role| !running.iter().any(|process| process.roles.contains(role))).collect()
}
