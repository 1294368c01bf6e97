//! All that differs between SQLite and PostgreSQL: how to connect, and how to pass many rows.

mod postgres;
mod sqlite;

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{TryStreamExt, stream::BoxStream};
pub use postgres::PostgresSettings;
pub(crate) use postgres::{Postgres, Role};
pub(crate) use sqlite::Sqlite;
use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};
use tokio::sync::watch;

use crate::{DbError, Result, Row, Statement, Writes, statement::Cells};

/// For one statement. Long reads come in chunks, so none has reason to take this long.
pub(crate) const DEADLINE: Duration = Duration::from_secs(30);

/// Stands in a statement for its batch: a table with the columns `column1`, `column2` and so on.
const BATCH: &str = "{batch}";

#[async_trait]
pub trait Dialect: Send + Sync {
    async fn reader(&self) -> Result<Connection>;

    /// Each statement commits by itself.
    async fn writer(&self) -> Result<Connection>;

    /// If its process then sends nothing for `patience`, the database may end it and free its locks.
    async fn transaction(&self, patience: Duration) -> Result<Connection>;

    /// Returns once every transaction that was under way has ended, so any later one sees all that
    /// was committed before this call. It holds up none that starts meanwhile.
    async fn await_transactions(&self) -> Result<()>;

    /// Returns once every commit that could be seen in part can be seen whole. Citus shows a commit
    /// on its coordinator first, so call this between reading a queue and the facts that it names.
    /// A caller that holds a connection lends it.
    async fn await_commits(&self, held: Option<&mut Connection>) -> Result<()>;

    /// The same, but fails while a crash has left a commit half done, or may have. That costs a new
    /// connection to each of Citus's workers, so it is for readers who would never look again.
    async fn confirm_commits(&self, held: Option<&mut Connection>) -> Result<()>;

    /// Whether transactions on different topics can run at the same time.
    fn writes_in_parallel(&self) -> bool;

    /// Does not wait its turn for a connection, so that load is not taken for an outage.
    async fn probe(&self) -> Result<()>;

    /// Drops what copies of deleted rows it can.
    async fn scrub(&self) -> Result<()>;

    /// A query for the rows of `table` that meet `condition` for some row of the batch. It must
    /// probe an index for each, whatever the planner believes about the table's size.
    fn lookup(&self, columns: &str, table: &str, condition: &str) -> String;

    /// An expression for the database's own time, in nanoseconds since 1970. Leases and waits use
    /// it, because the processes' clocks may disagree.
    fn now(&self) -> &'static str;
}

impl dyn Dialect {
    /// A condition that holds once a wait is over, given the columns or parameters for its end and
    /// its length. An end that is further off than the length means that the clock has stepped back.
    pub fn has_lapsed(&self, end: &str, length: &str) -> String {
        format!("({end} - {} NOT BETWEEN 1 AND {length})", self.now())
    }
}

#[async_trait]
trait Driver: Send {
    async fn run(&mut self, statement: &Statement<'_>, sink: &mut Sink<'_>) -> Result<()>;

    async fn commit(self: Box<Self>) -> Result<()>;
}

type Sink<'a> = dyn FnMut(&mut Row<'_>) -> Result<()> + Send + 'a;

/// A connection from a pool. In a transaction, it rolls back unless committed.
pub struct Connection {
    driver: Box<dyn Driver>,
    writes: Option<watch::Sender<Writes>>,
}

impl Connection {
    fn new(driver: impl Driver + 'static) -> Self {
        Self { driver: Box::new(driver), writes: None }
    }

    pub(crate) fn reporting_to(self, writes: watch::Sender<Writes>) -> Self {
        Self { writes: Some(writes), ..self }
    }

    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        self.driver.commit().await.inspect_err(|error| report(&self.writes, error))
    }

    pub async fn all<T: Send>(
        &mut self,
        statement: Statement<'_>,
        mut read: impl FnMut(&mut Row<'_>) -> Result<T> + Send,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        if !statement.has_no_rows() {
            let sink: &mut Sink<'_> = &mut |row| read(row).map(|value| rows.push(value));
            let outcome = in_time(self.driver.run(&statement, sink)).await;
            outcome.inspect_err(|error| report(&self.writes, error))?;
            metrics::counter!("upthread_sql_rows_read_total").increment(rows.len() as u64);
        }
        Ok(rows)
    }

    pub async fn one<T: Send>(
        &mut self,
        statement: Statement<'_>,
        read: impl FnMut(&mut Row<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        Ok(self.all(statement, read).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Whether the statement returned a row.
    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<bool> {
        Ok(!self.all(statement, |_| Ok(())).await?.is_empty())
    }

    /// Runs the statements in order.
    pub async fn execute_all(&mut self, statements: Vec<Statement<'_>>) -> Result<()> {
        for statement in statements {
            self.execute(statement).await?;
        }
        Ok(())
    }
}

fn report(writes: &Option<watch::Sender<Writes>>, error: &DbError) {
    writes.iter().for_each(|writes| Writes::note(writes, error));
}

fn returning(is_counted: bool) -> &'static str {
    if is_counted { " RETURNING 1" } else { "" }
}

/// The condition that each of a key's columns matches the batch's column at its place.
fn matching(key: &str, test: impl Fn(&str, usize) -> String) -> String {
    let tests = key.split(',').zip(1..).map(|(column, at)| test(column.trim(), at));
    Vec::from_iter(tests).join(" AND ")
}

async fn drain(
    mut rows: BoxStream<'_, sqlx::Result<impl Cells>>,
    sink: &mut Sink<'_>,
) -> Result<()> {
    while let Some(cells) = rows.try_next().await? {
        sink(&mut Row::new(&cells))?;
    }
    Ok(())
}

async fn in_time<T, E: Into<DbError>>(call: impl Future<Output = Result<T, E>>) -> Result<T> {
    let answer = tokio::time::timeout(DEADLINE, call).await;
    answer.map_err(|_| DbError::Timeout(DEADLINE))?.map_err(Into::into)
}

/// Migrations are numbered by their place in the list. A released one is never edited.
fn migrator(migrations: &[(&'static str, &'static str)]) -> Migrator {
    let numbered = (1..).zip(migrations).map(|(number, &(name, sql))| {
        Migration::new(number, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    Migrator::with_migrations(numbered.collect())
}
