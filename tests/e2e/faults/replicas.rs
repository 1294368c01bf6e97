//! A PostgreSQL and a Redis of the test's own, each with a replica to fail over to.

use std::mem;

use tokio::time::sleep;

use super::fault::SPELL;
use crate::harness::{
    Stores,
    own_stores::{PostgresServer, RedisServer},
};

pub struct Replicas {
    pub primary: PostgresServer,
    pub standby: PostgresServer,
    master: RedisServer,
    replica: RedisServer,
}

impl Replicas {
    pub async fn start() -> (Self, Stores) {
        let primary = PostgresServer::primary().await;
        let standby = synchronous_standby(&primary).await;
        let redis = async || RedisServer::start(None, "databases 1024").await;
        let (master, replica) = (redis().await, redis().await);
        replica.follow(&master).await;
        let mut stores = Stores::replicated(&primary, Some(&standby)).await;
        stores.move_redis(&master).await;
        (Self { primary, standby, master, replica }, stores)
    }

    /// The name leads to the standby before that is promoted.
    pub async fn fail_postgres_over(&mut self, stores: &mut Stores) {
        self.primary.crash().await;
        stores.move_postgres(&self.standby);
        sleep(SPELL).await;
        // Set first, so that no write is ever acknowledged by one server alone.
        require_a_standby(&self.standby).await;
        self.standby.promote().await;
        let standby = self.standby.standby(&self.standby.address()).await;
        stores.to_standby.as_ref().unwrap().lead_to(&standby.address());
        self.primary = mem::replace(&mut self.standby, standby);
    }

    /// The old master keeps its connections, and loses the writes that it takes meanwhile.
    pub async fn fail_redis_over(&mut self, stores: &mut Stores) {
        self.replica.promote().await;
        stores.move_redis(&self.replica).await;
        sleep(SPELL).await;
        self.master.follow(&self.replica).await;
        mem::swap(&mut self.master, &mut self.replica);
    }
}

async fn synchronous_standby(primary: &PostgresServer) -> PostgresServer {
    require_a_standby(primary).await;
    primary.standby(&primary.address()).await
}

async fn require_a_standby(server: &PostgresServer) {
    server.sql("ALTER SYSTEM SET synchronous_standby_names = '*'").await;
    server.sql("SELECT pg_reload_conf()::text").await;
}
