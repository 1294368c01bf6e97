use std::{
    env,
    path::Path,
    sync::atomic::{AtomicU32, Ordering},
};

use redis::aio::MultiplexedConnection;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::proxy::Proxy;

#[derive(Clone, Copy, PartialEq)]
pub enum SetUp {
    Embedded,
    Production,
}

/// A PostgreSQL database and a Redis database that one test has to itself.
pub struct Stores {
    pub to_postgres: Proxy,
    pub to_redis: Proxy,
    pub redis: MultiplexedConnection,
    number: u32,
    redis_number: u32,
}

impl Stores {
    pub async fn create() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let (postgres, redis) = (url("UPTHREAD_TEST_POSTGRES_URL"), url("UPTHREAD_TEST_REDIS_URL"));

        administer(format!("CREATE DATABASE e2e_{number}")).await;
        let client = redis::Client::open(format!("{redis}/{number}")).unwrap();
        let address = |url: &str| url.rsplit(['/', '@']).next().unwrap().to_owned();
        Self {
            to_postgres: Proxy::to(&address(&postgres)).await,
            to_redis: Proxy::to(&address(&redis)).await,
            redis: client.get_multiplexed_async_connection().await.unwrap(),
            number,
            redis_number: number,
        }
    }

    /// Another PostgreSQL database, with this one's Redis database.
    pub async fn neighbour(&self) -> Self {
        Self { redis: self.redis.clone(), redis_number: self.redis_number, ..Self::create().await }
    }

    /// Copies this test's database to or from one whose name has a suffix.
    pub async fn copy_database(&self, from: &str, to: &str) {
        let name = format!("e2e_{}", self.number);
        administer(format!("DROP DATABASE IF EXISTS {name}{to}")).await;
        administer(format!("CREATE DATABASE {name}{to} TEMPLATE {name}{from}")).await;
    }

    /// Not through the proxy.
    pub fn database_url(&self) -> String {
        format!("{}/e2e_{}", url("UPTHREAD_TEST_POSTGRES_URL"), self.number)
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.database_url()).await.unwrap()
    }

    pub async fn execute(&self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(&mut self.connect().await).await.unwrap();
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
                "SELECT t::text FROM {table} t"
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

async fn administer(sql: String) {
    let mut connection =
        PgConnection::connect(&(url("UPTHREAD_TEST_POSTGRES_URL") + "/postgres")).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
}

/// The flags that point `serve` at the stores or, with none, at a folder.
pub fn flags(stores: Option<&Stores>, folder: &Path) -> Vec<String> {
    let Some(Stores { to_postgres, to_redis, number, redis_number, .. }) = stores else {
        return vec![format!("--data={}", folder.join("data").display())];
    };
    vec![
        format!("--database-url=postgres://upthread@{}/e2e_{number}", to_postgres.address),
        format!("--redis-url=redis://{}/{redis_number}", to_redis.address),
    ]
}
