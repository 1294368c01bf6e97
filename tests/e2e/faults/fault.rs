//! What can go wrong.

use std::{iter, time::Duration};

use fastrand::Rng;
use tokio::time::sleep;

use super::{
    clients::Clients,
    redis_data::{self, Snapshot},
    servers::Servers,
};
use crate::harness::{HOUR, Process, Proxy, eventually};

/// How long a fault lasts.
pub const SPELL: Duration = Duration::from_millis(300);

/// Longer than the two seconds after which a server gives up on a store that hangs.
const LONG_SPELL: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    RedisCut,
    RedisHung(Duration),
    RedisFlushed,
    RedisEvicting,
    RedisRestored,
    PostgresCut,
    PostgresHung(Duration),
    RedisFailedOver,
    PostgresFailedOver,
    StandbyLagging,
    Killed,
    /// While it has written a step of the boards' work, and not committed it.
    KilledMidStep,
    Terminated,
    Overloaded,
    /// By this many seconds, and back.
    ClockStepped(i64),
}

impl Fault {
    pub const ALL: [Self; 18] = [
        Self::RedisCut,
        Self::RedisHung(SPELL),
        Self::RedisHung(LONG_SPELL),
        Self::RedisFlushed,
        Self::RedisEvicting,
        Self::RedisRestored,
        Self::PostgresCut,
        Self::PostgresHung(SPELL),
        Self::PostgresHung(LONG_SPELL),
        Self::RedisFailedOver,
        Self::PostgresFailedOver,
        Self::StandbyLagging,
        Self::Killed,
        Self::KilledMidStep,
        Self::Terminated,
        Self::Overloaded,
        Self::ClockStepped(HOUR),
        Self::ClockStepped(-HOUR),
    ];

    pub fn needs_replicas(self) -> bool {
        matches!(self, Self::RedisFailedOver | Self::PostgresFailedOver | Self::StandbyLagging)
    }

    /// Every kind once, in a new order each time round.
    pub fn series(mut random: Rng) -> impl Iterator<Item = Self> {
        let shuffled = move || {
            let mut all = Self::ALL;
            random.shuffle(&mut all);
            all
        };
        iter::repeat_with(shuffled).flatten()
    }

    /// Returns once its cause is gone, whether or not the servers have recovered.
    pub async fn inflict(
        self,
        servers: &mut Servers,
        clients: &Clients,
        snapshot: &Snapshot,
        mut random: Rng,
    ) {
        let (site, stores) = (&servers.site, servers.site.stores.as_ref().unwrap());
        match self {
            Self::RedisCut => cut(&stores.to_redis, SPELL).await,
            Self::RedisHung(time) => hang(&stores.to_redis, time, random).await,
            Self::RedisFlushed => repeat(async || stores.command(&["FLUSHDB"]).await).await,
            Self::RedisEvicting => {
                repeat(async || redis_data::evict(site, &mut random).await).await
            }
            Self::RedisRestored => {
                // An update that is under way meets an older index than it was made for. Each
                // restore wipes out what came of the last, so each has an audit of its own.
                for _ in 0..5 {
                    snapshot.restore(site).await;
                    sleep(SPELL / 5).await;
                    clients.audit().await;
                }
            }
            Self::PostgresCut => cut(&stores.to_postgres, SPELL).await,
            Self::PostgresHung(time) => hang(&stores.to_postgres, time, random).await,
            Self::RedisFailedOver => {
                let (replicas, stores) = servers.replicated();
                replicas.fail_redis_over(stores).await
            }
            Self::PostgresFailedOver => {
                let (replicas, stores) = servers.replicated();
                replicas.fail_postgres_over(stores).await
            }
            Self::StandbyLagging => {
                // So that the pause meets readers of the standby.
                let pages = async || site.server.metric("upthread_standby_pages_total").await;
                let before = pages().await;
                eventually("the standby serves", async || pages().await > before).await;
                let standby = &servers.replicated().0.standby;
                standby.pause_replay().await;
                sleep(LONG_SPELL / 2).await;
                clients.vote_back_and_forth().await;
                standby.resume_replay().await;
            }
            Self::Killed => servers.replace(random.usize(..2), async |old| old.kill().await).await,
            Self::KilledMidStep => {
                let stall = servers.site.stall_commits().await.unwrap();
                stall.catch(&servers.site, 3).await;
                let kill = async |old: &mut Process| {
                    old.kill().await;
                    drop(stall);
                };
                servers.replace(random.usize(..3), kill).await
            }
            Self::Terminated => {
                servers
                    .replace(random.usize(..2), async |old| {
                        assert!(old.terminate().await, "SIGTERM did not end in exit code 0");
                    })
                    .await
            }
            Self::Overloaded => clients.burst(random).await,
            Self::ClockStepped(seconds) => {
                servers.clock.set_ahead(seconds);
                clients.make_progress().await;
                clients.vote_back_and_forth().await;
                servers.clock.set_ahead(0);
                clients.vote_back_and_forth().await;
            }
        }
    }
}

async fn cut(line: &Proxy, time: Duration) {
    line.cut();
    sleep(time).await;
    line.mend();
}

/// What was held back either arrives late, or is lost with its connection.
async fn hang(line: &Proxy, time: Duration, mut random: Rng) {
    line.hang();
    sleep(time).await;
    if random.bool() { line.mend() } else { cut(line, SPELL / 10).await }
}

/// So that it also strikes the builds and updates that the first blow sets off.
async fn repeat(mut strike: impl AsyncFnMut()) {
    for _ in 0..5 {
        strike().await;
        sleep(SPELL / 5).await;
    }
}
