use std::{
    env,
    path::Path,
    sync::atomic::{AtomicU32, Ordering},
};

use redis::aio::MultiplexedConnection;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::{
    Citus,
    own_stores::{PostgresServer, RedisServer},
    proxy::Proxy,
};

#[derive(Clone, Copy, PartialEq)]
pub enum SetUp {
    Embedded,
    Production,
    Citus,
}

/// A PostgreSQL database and a Redis database that one test has to itself.
pub struct Stores {
    pub to_postgres: Proxy,
    pub to_standby: Option<Proxy>,
    pub to_redis: Proxy,
    pub redis: MultiplexedConnection,
    pub citus: Option<Citus>,
    /// The server's URL, not through the proxy.
    postgres: String,
    name: String,
    redis_number: u32,
}

impl Stores {
    pub async fn create() -> Self {
        let stores = Self::numbered(&url("UPTHREAD_TEST_POSTGRES_URL")).await;
        stores.administer(&format!("CREATE DATABASE {}", stores.name)).await;
        stores
    }

    /// With `workers`, it uses only so many, and is not distributed yet.
    pub async fn on_citus(workers: Option<usize>) -> Self {
        let stores = Self::numbered(&Citus::server()).await;
        let citus = match workers {
            None => Citus::distributed(&stores.name).await,
            Some(workers) => Citus::with_workers(&stores.name, workers).await,
        };
        Self { citus: Some(citus), ..stores }
    }

    /// The database `postgres` of a test's own server, which may have a standby.
    pub async fn replicated(primary: &PostgresServer, standby: Option<&PostgresServer>) -> Self {
        let stores = Self::numbered(&primary.url()).await;
        let to_standby = match standby {
            Some(standby) => Some(Proxy::to(&standby.address()).await),
            None => None,
        };
        Self { name: "postgres".into(), to_standby, ..stores }
    }

    async fn numbered(postgres: &str) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let (number, redis) =
            (NEXT.fetch_add(1, Ordering::Relaxed), url("UPTHREAD_TEST_REDIS_URL"));
        Self {
            to_postgres: Proxy::to(address(postgres)).await,
            to_standby: None,
            to_redis: Proxy::to(address(&redis)).await,
            redis: connect_to_redis(&redis, number).await,
            citus: None,
            postgres: postgres.into(),
            name: format!("e2e_{number}"),
            redis_number: number,
        }
    }

    /// New connections go to this server from now on.
    pub fn move_postgres(&mut self, server: &PostgresServer) {
        self.to_postgres.lead_to(&server.address());
        self.postgres = server.url();
    }

    /// The same for Redis, which must have 1,024 databases.
    pub async fn move_redis(&mut self, server: &RedisServer) {
        self.to_redis.lead_to(address(&server.url));
        self.redis = connect_to_redis(&server.url, self.redis_number).await;
    }

    /// Another PostgreSQL database, with this one's Redis database.
    pub async fn neighbour(&self) -> Self {
        Self { redis: self.redis.clone(), redis_number: self.redis_number, ..Self::create().await }
    }

    /// Copies this test's database to or from one whose name has a suffix.
    pub async fn copy_database(&self, from: &str, to: &str) {
        let name = &self.name;
        self.administer(&format!("DROP DATABASE IF EXISTS {name}{to}")).await;
        self.administer(&format!("CREATE DATABASE {name}{to} TEMPLATE {name}{from}")).await;
    }

    async fn administer(&self, sql: &str) {
        if let Some(citus) = &self.citus {
            return citus.on_each_node("postgres", sql).await;
        }
        let mut connection =
            PgConnection::connect(&format!("{}/postgres", self.postgres)).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    }

    /// Not through the proxy.
    pub fn database_url(&self) -> String {
        format!("{}/{}", self.postgres, self.name)
    }

    pub fn postgres_address(&self) -> &str {
        address(&self.postgres)
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&(self.database_url() + "?sslmode=disable")).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connect().await).await.unwrap();
    }

    /// Every row of every table, as text, with bytes as they would be read.
    pub async fn dump(&self) -> String {
        let mut connection = self.connect().await;
        sqlx::raw_sql("SET bytea_output = escape").execute(&mut connection).await.unwrap();
        let tables =
            sqlx::query_scalar("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'");
        let (tables, mut rows): (Vec<String>, Vec<String>) =
            (tables.fetch_all(&mut connection).await.unwrap(), Vec::new());
        for table in tables {
            let all = sqlx::query_scalar::<_, String>(AssertSqlSafe(format!(
                "SELECT t::text FROM (SELECT * FROM {table} OFFSET 0) t"
            )));
            rows.extend(all.fetch_all(&mut connection).await.unwrap());
        }
        rows.join("\n")
    }

    pub async fn command<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut self.redis.clone()).await.unwrap()
    }
}

fn url(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; use tests/run"))
}

fn address(url: &str) -> &str {
    url.rsplit(['/', '@']).next().unwrap()
}

async fn connect_to_redis(server: &str, number: u32) -> MultiplexedConnection {
    let client = redis::Client::open(format!("{server}/{number}")).unwrap();
    client.get_multiplexed_async_connection().await.unwrap()
}

/// The flags that point `serve` at the stores or, with none, at a folder.
pub fn flags(stores: Option<&Stores>, folder: &Path) -> Vec<String> {
    let Some(Stores { to_postgres, to_standby, to_redis, name, redis_number, .. }) = stores else {
        return vec![format!("--data={}", folder.join("data").display())];
    };
    let url = |line: &Proxy| format!("postgres://upthread@{}/{name}", line.address);
    let mut flags = vec![
        format!("--database-url={}", url(to_postgres)),
        format!("--redis-url=redis://{}/{redis_number}", to_redis.address),
    ];
    flags.extend(to_standby.as_ref().map(|line| format!("--replica-url={}", url(line))));
    flags
}
