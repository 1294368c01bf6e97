//! Runs a statement on a leased connection, with its batch as one array for each column.

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use sqlx::{Arguments, AssertSqlSafe, error::BoxDynError, postgres::PgArguments};

use super::{
    pool::Lease,
    shards::{self, Route},
};
use crate::{
    Result, Row, Sql, Statement, Value,
    dialect::{BATCH, Driver, Sink, drain, matching, returning},
    statement::Input,
};

/// The protocol counts them in 16 bits.
const MOST_PARAMETERS: usize = 65_000;

type Cells<'a> = &'a [Value<'a>];

struct Query {
    sql: String,
    arguments: PgArguments,
    /// Its text will come again, so it is worth preparing.
    recurs: bool,
}

#[async_trait]
impl Driver for Lease {
    async fn run(&mut self, statement: &Statement<'_>, sink: &mut Sink<'_>) -> Result<()> {
        // sqlx parses a query and runs it in two exchanges. Only a transaction keeps a pooler from
        // changing servers between them.
        let needs_transaction = self.session()?.is_shared && !self.is_in_transaction();
        if needs_transaction {
            self.begin("").await?;
        }
        let outcome = self.run_parts(statement, sink).await;
        match outcome {
            Ok(()) if needs_transaction => self.finish("").await,
            Ok(()) => Ok(()),
            Err(error) => {
                self.note(&error);
                if needs_transaction {
                    _ = self.roll_back().await;
                }
                Err(error)
            }
        }
    }

    async fn commit(mut self: Box<Self>) -> Result<()> {
        let last = if self.session()?.is_distributed { super::before_commit() } else { "".into() };
        self.finish(&last).await
    }
}

impl Lease {
    async fn run_parts(&mut self, statement: &Statement<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let (sql, route) = text(&statement.sql, self.session()?.is_distributed);
        let rows = match &statement.input {
            Input::Parameters(values) => return self.send(Query::new(sql, values)?, sink).await,
            Input::Batch(rows) => Vec::from_iter(rows.iter().map(Vec::as_slice)),
        };
        match route {
            Route::Whole => self.send(Query::with_arrays(&sql, &rows)?, sink).await?,
            Route::Values(start, end) => {
                let width = rows.first().map_or(1, |row| row.len());
                for part in rows.chunks(MOST_PARAMETERS / width) {
                    self.send(Query::with_list(&start, part, &end)?, sink).await?;
                }
            }
            Route::ByShard { sql, table, column } => {
                for part in self.by_shard(table, column, rows).await? {
                    self.send(Query::with_arrays(&sql, &part)?, sink).await?;
                }
            }
        }
        Ok(())
    }

    /// In the order of the shards, which is also the order in which Citus inserts.
    async fn by_shard<'a>(
        &mut self,
        table: &str,
        column: usize,
        rows: Vec<Cells<'a>>,
    ) -> Result<Vec<Vec<Cells<'a>>>> {
        let key = |row: Cells<'a>| match row.get(column) {
            Some(Value::Text(key)) => key.as_ref(),
            _ => "",
        };
        let mut shards = HashMap::<_, _>::from_iter(rows.iter().map(|row| (key(row), 0)));
        if shards.len() > 1 {
            let sql = format!(
                "SELECT column1, get_shard_id_for_distribution_column('{table}', column1) FROM {BATCH}"
            );
            let keys = Vec::from_iter(shards.keys().map(|key| [Value::from(*key)]));
            let query = Query::with_arrays(&sql, &Vec::from_iter(keys.iter().map(|key| &key[..])))?;
            let mut note = |row: &mut Row<'_>| {
                if let Some(shard) = shards.get_mut(row.text()?) {
                    *shard = row.int()?;
                }
                Ok(())
            };
            self.send(query, &mut note).await?;
        }
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        rows.into_iter().for_each(|row| parts.entry(shards.get(key(row))).or_default().push(row));
        Ok(parts.into_values().collect())
    }

    async fn send(&mut self, query: Query, sink: &mut Sink<'_>) -> Result<()> {
        let is_kept = query.recurs && !self.session()?.is_shared;
        let query = sqlx::query_with(AssertSqlSafe(query.sql), query.arguments).persistent(is_kept);
        drain(query.fetch(self.start()?), sink).await?;
        self.done();
        Ok(())
    }
}

/// An analysed queue is often empty. Given a plain `=`, the planner may then read the whole index as
/// the outer side of the join, and compare each row with the whole batch. `= ANY` allows only probes.
fn text(sql: &Sql<'_>, is_distributed: bool) -> (String, Route) {
    let (sql, route) = match sql {
        Sql::Text(text) => (text.to_string(), is_distributed.then(|| shards::route(text))),
        Sql::Keyed { table, key, set, is_counted } => {
            let named = matching(key, |column, at| format!("{column} = ANY(ARRAY[column{at}])"));
            let sql = match set {
                Some(set) => format!("UPDATE {table} SET {set} FROM {BATCH} WHERE {named}"),
                None => format!("DELETE FROM {table} USING {BATCH} WHERE {named}"),
            };
            let end = returning(*is_counted);
            let route = is_distributed.then(|| shards::route_keyed(&sql, table, key, end));
            (sql + end, route)
        }
    };
    (sql, route.unwrap_or(Route::Whole))
}

impl Query {
    fn new<'a>(sql: String, values: impl IntoIterator<Item = &'a Value<'a>>) -> sqlx::Result<Self> {
        let mut arguments = PgArguments::default();
        let bound = values.into_iter().try_for_each(|value| match value {
            Value::Int(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text.as_ref()),
            Value::Bytes(bytes) => arguments.add(bytes.as_ref()),
        });
        bound.map_err(sqlx::Error::Encode).map(|()| Self { sql, arguments, recurs: true })
    }

    fn with_list(start: &str, rows: &[Cells<'_>], end: &str) -> sqlx::Result<Self> {
        let mut parameters = (1..).map(|number| format!("${number}"));
        let tuples = rows.iter().map(|row| Vec::from_iter(parameters.by_ref().take(row.len())));
        let tuples = Vec::from_iter(tuples.map(|tuple| tuple.join(", ")));
        let sql = format!("{start}VALUES ({}){end}", tuples.join("), ("));
        Ok(Self { recurs: rows.len() == 1, ..Self::new(sql, rows.iter().copied().flatten())? })
    }

    fn with_arrays(sql: &str, rows: &[Cells<'_>]) -> sqlx::Result<Self> {
        let mut arguments = PgArguments::default();
        let table = bind_arrays(rows, &mut arguments).map_err(sqlx::Error::Encode)?;
        Ok(Self { sql: sql.replace(BATCH, &table), arguments, recurs: true })
    }
}

/// Binds an array for each column, and returns the SQL that makes a table of them.
fn bind_arrays(rows: &[Cells<'_>], arguments: &mut PgArguments) -> Result<String, BoxDynError> {
    let (mut parameters, mut names) = (Vec::new(), Vec::new());
    for (column, first) in rows.first().copied().into_iter().flatten().enumerate() {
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
