use std::time::Duration;

use async_trait::async_trait;
use sqlx::{
    Arguments, AssertSqlSafe, ConnectOptions, Connection as _, PgConnection, postgres::PgArguments,
};
use tokio::{sync::Mutex, time::sleep};

use super::{
    BATCH, Connection, Dialect, Driver, Sink, drain, in_time, matching, migrator,
    postgres_pool::{Lease, Pool},
    postgres_url, returning,
};
use crate::{DbError, Result, Sql, Statement, Value, statement::Input};

const MIGRATIONS: &[(&str, &str)] = &[
    ("comments", include_str!("../../migrations/postgres/0001_comments.sql")),
    ("experiments", include_str!("../../migrations/postgres/0002_experiments.sql")),
    ("boards", include_str!("../../migrations/postgres/0003_boards.sql")),
    ("facts", include_str!("../../migrations/postgres/0004_facts.sql")),
    ("keyed hashes", include_str!("../../migrations/postgres/0005_keyed_hashes.sql")),
    ("board queue", include_str!("../../migrations/postgres/0006_board_queue.sql")),
    ("expected likes", include_str!("../../migrations/postgres/0007_expected_likes.sql")),
    ("text", include_str!("../../migrations/postgres/0008_text.sql")),
    ("export", include_str!("../../migrations/postgres/0009_export.sql")),
    ("moderation", include_str!("../../migrations/postgres/0010_moderation.sql")),
    ("visitors", include_str!("../../migrations/postgres/0011_visitors.sql")),
    ("reviews", include_str!("../../migrations/postgres/0012_reviews.sql")),
    ("partitions", include_str!("../../migrations/postgres/0013_partitions.sql")),
    ("accounts", include_str!("../../migrations/postgres/0014_accounts.sql")),
    ("counts", include_str!("../../migrations/postgres/0015_counts.sql")),
];

/// "uptr", which keeps our advisory locks apart from those of other programs.
const LOCKS: i32 = 0x7570_7472;

/// Every transaction shares this lock, only so that `pg_locks` lists it. The stripes follow it.
const UNDER_WAY: i32 = 1;
const UNDER_WAY_POLL: Duration = Duration::from_millis(10);

pub(crate) struct Postgres {
    pool: Pool,
    probe: Mutex<Option<PgConnection>>,
}

impl Postgres {
    pub async fn open(url: &str) -> Result<Self> {
        let options = postgres_url::parse(url)?.disable_statement_logging();

        // Not from the pool, which would report any failure to connect as a timeout.
        let mut first = in_time(options.connect()).await?;
        let encoding = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut first);
        let encoding: String = in_time(encoding).await?;
        if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
            return Err(DbError::Encoding(encoding));
        }
        // An advisory lock makes processes that start together take turns.
        migrator(MIGRATIONS).run_direct(None, &mut first, false).await?;
        in_time(first.close()).await?;
        Ok(Self { pool: Pool::new(options)?, probe: Mutex::default() })
    }

    async fn transactions_under_way(&self) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT virtualtransaction FROM pg_locks
             WHERE locktype = 'advisory' AND classid = {LOCKS} AND objid = {UNDER_WAY}
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        );
        self.reader().await?.all(Statement::new(sql, []), |row| Ok(row.text()?.to_owned())).await
    }
}

#[async_trait]
impl Dialect for Postgres {
    async fn reader(&self) -> Result<Connection> {
        self.writer().await
    }

    async fn writer(&self) -> Result<Connection> {
        Ok(Connection::new(self.pool.lease().await?))
    }

    async fn transaction(&self, patience: Duration) -> Result<Connection> {
        // Rows are read after their topic is locked, and must be read as they are by then.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {};
             SELECT pg_advisory_xact_lock_shared({LOCKS}, {UNDER_WAY})",
            patience.as_millis()
        );
        let mut lease = self.pool.lease().await?;
        lease.begin(begin).await?;
        Ok(Connection::new(lease))
    }

    async fn probe(&self) -> Result<()> {
        let mut kept = self.probe.lock().await;
        // Taken out, so that a probe that fails or is given up on drops its connection.
        let mut connection = kept.take();
        if let Some(open) = &mut connection
            && open.ping().await.is_err()
        {
            connection = None;
        }
        *kept = match connection {
            None => Some(self.pool.options().connect().await?),
            open => open,
        };
        Ok(())
    }

    /// Polls, because every later transaction would queue behind a wait for their lock.
    async fn await_transactions(&self) -> Result<()> {
        in_time(async {
            let mut awaited = self.transactions_under_way().await?;
            while !awaited.is_empty() {
                sleep(UNDER_WAY_POLL).await;
                let current = self.transactions_under_way().await?;
                awaited.retain(|transaction| current.contains(transaction));
            }
            Ok::<_, DbError>(())
        })
        .await
    }

    fn lock_stripes(&self) -> Option<String> {
        let key = format!("{UNDER_WAY} + 1 + CAST(column1 AS INT)");
        Some(format!("SELECT pg_advisory_xact_lock({LOCKS}, {key}) FROM {BATCH}"))
    }

    /// That is left to autovacuum.
    async fn scrub(&self) -> Result<()> {
        Ok(())
    }

    fn lookup(&self, columns: &str, table: &str, condition: &str) -> String {
        // OFFSET keeps the planner from flattening the subquery into a join.
        format!(
            "SELECT found.* FROM {BATCH},
             LATERAL (SELECT {columns} FROM {table} WHERE {condition} OFFSET 0) AS found"
        )
    }

    fn now(&self) -> &'static str {
        "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT) * 1000"
    }
}

#[async_trait]
impl Driver for Lease {
    async fn run(&mut self, statement: &Statement<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let mut arguments = PgArguments::default();
        let sql = text(&statement.sql);
        let sql = match &statement.input {
            Input::Parameters(values) => bind_values(values, &mut arguments).map(|()| sql),
            Input::Batch(rows) => {
                bind_arrays(rows, &mut arguments).map(|table| sql.replace(BATCH, &table))
            }
        };
        let query = sqlx::query_with(AssertSqlSafe(sql.map_err(sqlx::Error::Encode)?), arguments);
        drain(query.fetch(self.start()?), sink).await?;
        self.done();
        Ok(())
    }

    async fn commit(mut self: Box<Self>) -> Result<()> {
        self.finish().await
    }
}

/// An analysed queue is often empty. Given a plain `=`, the planner may then read the whole index as
/// the outer side of the join, and compare each row with the whole batch. `= ANY` allows only probes.
fn text(sql: &Sql<'_>) -> String {
    match sql {
        Sql::Text(text) => text.to_string(),
        Sql::Keyed { table, key, set, is_counted } => {
            let named = matching(key, |column, at| format!("{column} = ANY(ARRAY[column{at}])"));
            let sql = match set {
                Some(set) => format!("UPDATE {table} SET {set} FROM {BATCH} WHERE {named}"),
                None => format!("DELETE FROM {table} USING {BATCH} WHERE {named}"),
            };
            sql + returning(*is_counted)
        }
    }
}

type Bound<T> = Result<T, sqlx::error::BoxDynError>;

fn bind_values(values: &[Value<'_>], arguments: &mut PgArguments) -> Bound<()> {
    values.iter().try_for_each(|value| match value {
        Value::Int(number) => arguments.add(number),
        Value::Text(text) => arguments.add(text.as_ref()),
        Value::Bytes(bytes) => arguments.add(bytes.as_ref()),
    })
}

/// Binds an array for each column, and returns the SQL that makes a table of them.
fn bind_arrays(rows: &[Vec<Value<'_>>], arguments: &mut PgArguments) -> Bound<String> {
    let (mut parameters, mut names) = (Vec::new(), Vec::new());
    for (column, first) in rows.first().into_iter().flatten().enumerate() {
        let (mut numbers, mut texts, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
        for value in rows.iter().filter_map(|row| row.get(column)) {
            match value {
                Value::Int(number) => numbers.push(*number),
                Value::Text(text) => texts.push(text.as_ref()),
                Value::Bytes(bytes) => blobs.push(bytes.as_ref()),
            }
        }
        match first {
            Value::Int(_) => arguments.add(numbers)?,
            Value::Text(_) => arguments.add(texts)?,
            Value::Bytes(_) => arguments.add(blobs)?,
        }
        parameters.push(format!("${}", column + 1));
        names.push(format!("column{}", column + 1));
    }
    Ok(format!("unnest({}) AS batch ({})", parameters.join(", "), names.join(", ")))
}
