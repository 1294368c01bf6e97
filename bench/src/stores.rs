//! The PostgreSQL and the Redis under the server.

use std::{env, time::SystemTime};

use anyhow::{Context, Result};
use redis::{AsyncConnectionConfig, aio::MultiplexedConnection};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::{events::unique_id, options::Options};

pub struct Stores {
    /// When the data was first loaded, in Unix seconds.
    pub epoch: i64,
    postgres_url: String,
    redis_url: String,
    /// The server's. A second one holds the baselines' tables and the list of what is loaded.
    database: String,
    redis: MultiplexedConnection,
}

pub async fn execute(url: &str, sql: &str) -> Result<()> {
    let mut connection = PgConnection::connect(url).await.context("connecting to PostgreSQL")?;
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.context(sql.to_owned())?;
    Ok(connection.close().await?)
}

impl Stores {
    pub async fn open(options: &Options) -> Result<Self> {
        let url = |name| env::var(name).with_context(|| format!("{name}: use bench/run"));
        let (postgres_url, redis_url) =
            (url("UPTHREAD_TEST_POSTGRES_URL")?, url("UPTHREAD_TEST_REDIS_URL")?);
        let suffix =
            if options.reuse { options.scaled(1_000_000, 1).to_string() } else { unique_id() };
        // Flushing or weighing a million members outlasts the default.
        let patient = AsyncConnectionConfig::new().set_response_timeout(None);
        let redis = redis::Client::open(redis_url.as_str())?;
        let redis = redis.get_multiplexed_async_connection_with_config(&patient).await?;
        let database = format!("upthread_bench_{suffix}");
        let mut stores = Self { epoch: 0, postgres_url, redis_url, database, redis };

        let mut admin = PgConnection::connect(&stores.url("postgres")).await?;
        for name in stores.databases() {
            let known = sqlx::query("SELECT FROM pg_database WHERE datname = $1").bind(&name);
            if known.fetch_optional(&mut admin).await?.is_none() {
                execute(&stores.url("postgres"), &format!("CREATE DATABASE {name}")).await?;
            }
        }
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
        let set_up = format!(
            "SET client_min_messages = warning;
             CREATE TABLE IF NOT EXISTS loaded (name text PRIMARY KEY);
             CREATE TABLE IF NOT EXISTS epoch AS SELECT {now}::bigint AS seconds"
        );
        execute(&stores.baseline_url(), &set_up).await?;
        let mut notes = PgConnection::connect(&stores.baseline_url()).await?;
        stores.epoch = sqlx::query_scalar("TABLE epoch").fetch_one(&mut notes).await?;
        stores.flush_redis().await?;
        Ok(stores)
    }

    pub fn server_flags(&self) -> [String; 2] {
        self.flags(&self.database)
    }

    /// Runs a row on an empty database of its own, which it is given as a server's flags.
    pub async fn apart<T>(&self, row: impl AsyncFnOnce(&[String]) -> Result<T>) -> Result<T> {
        let (name, admin) = (format!("upthread_bench_{}", unique_id()), self.url("postgres"));
        execute(&admin, &format!("CREATE DATABASE {name}")).await?;
        let outcome = row(&self.flags(&name)).await;
        execute(&admin, &format!("DROP DATABASE {name} WITH (FORCE)")).await.and(outcome)
    }

    fn flags(&self, database: &str) -> [String; 2] {
        let database = self.url(database);
        [format!("--database-url={database}"), format!("--redis-url={}", self.redis_url)]
    }

    pub fn baseline_url(&self) -> String {
        let [_, baseline] = self.databases();
        self.url(&baseline)
    }

    pub async fn is_loaded(&self, name: &str) -> Result<bool> {
        let mut notes = PgConnection::connect(&self.baseline_url()).await?;
        let row = sqlx::query("SELECT FROM loaded WHERE name = $1").bind(name);
        Ok(row.fetch_optional(&mut notes).await?.is_some())
    }

    /// Also settles PostgreSQL, so that no measurement pays for the load.
    pub async fn finish_loading(&self, name: &str) -> Result<()> {
        for database in self.databases() {
            execute(&self.url(&database), "VACUUM ANALYZE").await?;
        }
        execute(&self.baseline_url(), "CHECKPOINT").await?;
        execute(&self.baseline_url(), &format!("INSERT INTO loaded VALUES ('{name}')")).await
    }

    pub async fn sql_rows(&self) -> Result<f64> {
        let mut sql = PgConnection::connect(&self.url(&self.database)).await?;
        let tables = "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'";
        let (tables, mut rows): (Vec<String>, i64) =
            (sqlx::query_scalar(tables).fetch_all(&mut sql).await?, 0);
        for table in tables {
            let count = AssertSqlSafe(format!("SELECT count(*) FROM {table}"));
            rows += sqlx::query_scalar::<_, i64>(count).fetch_one(&mut sql).await?;
        }
        Ok(rows as f64)
    }

    pub async fn flush_redis(&self) -> Result<()> {
        Ok(redis::cmd("FLUSHDB").arg("SYNC").query_async(&mut self.redis.clone()).await?)
    }

    pub async fn redis_cpu_microseconds(&self) -> Result<f64> {
        let info: redis::InfoDict = redis::cmd("INFO").query_async(&mut self.redis.clone()).await?;
        let seconds = |name| info.get::<f64>(name).context("Redis reports no CPU time");
        Ok((seconds("used_cpu_user")? + seconds("used_cpu_sys")?) * 1e6)
    }

    pub async fn redis_keys(&self) -> Result<f64> {
        Ok(redis::cmd("DBSIZE").query_async(&mut self.redis.clone()).await?)
    }

    /// The bytes under all keys, divided by the number of members in all sorted sets.
    pub async fn redis_bytes_per_member(&self) -> Result<f64> {
        const WEIGH: &str = "
            local bytes, members = 0, 0
            for _, key in ipairs(redis.call('KEYS', '*')) do
                bytes = bytes + (redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) or 0)
                if redis.call('TYPE', key).ok == 'zset' then
                    members = members + redis.call('ZCARD', key)
                end
            end
            return {bytes, members}";
        let (bytes, members): (f64, f64) =
            redis::cmd("EVAL").arg(WEIGH).arg(0).query_async(&mut self.redis.clone()).await?;
        Ok(bytes / members)
    }

    pub async fn versions(&self) -> Result<String> {
        let mut sql = PgConnection::connect(&self.baseline_url()).await?;
        let about = "SELECT format('PostgreSQL %s (fsync %s, synchronous_commit %s)',
            split_part(current_setting('server_version'), ' ', 1),
            current_setting('fsync'), current_setting('synchronous_commit'))";
        let postgres: String = sqlx::query_scalar(about).fetch_one(&mut sql).await?;
        let info: String = redis::cmd("INFO").query_async(&mut self.redis.clone()).await?;
        let redis = info.lines().find_map(|line| line.strip_prefix("redis_version:"));
        Ok(format!("{postgres}, Redis {}", redis.unwrap_or("of unknown version")))
    }

    pub async fn drop_databases(&self) -> Result<()> {
        for name in self.databases() {
            execute(&self.url("postgres"), &format!("DROP DATABASE {name} (FORCE)")).await?;
        }
        self.flush_redis().await
    }

    fn databases(&self) -> [String; 2] {
        [self.database.clone(), format!("{}_baseline", self.database)]
    }

    fn url(&self, database: &str) -> String {
        format!("{}/{database}", self.postgres_url)
    }
}
