//! A statement on its way to either database, and a row on its way back.

use std::borrow::Cow;

use crate::{DbError, Result};

pub struct Statement<'a> {
    pub(crate) sql: Sql<'a>,
    pub(crate) input: Input<'a>,
}

pub enum Sql<'a> {
    Text(Cow<'a, str>),
    /// Changes the rows whose keys are in a batch's first columns. Each dialect words it so that
    /// every row is found through the index, whatever its planner believes about the table's size.
    Keyed {
        table: &'a str,
        key: &'a str,
        /// The assignments. With `None` the rows are deleted.
        set: Option<String>,
        /// It returns a row for each that it changes.
        is_counted: bool,
    },
}

impl<'a, T: Into<Cow<'a, str>>> From<T> for Sql<'a> {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

pub(crate) enum Input<'a> {
    Parameters(Vec<Value<'a>>),
    Batch(Vec<Vec<Value<'a>>>),
}

impl<'a> Statement<'a> {
    /// The SQL names its parameters `$1`, `$2` and so on.
    pub fn new(sql: impl Into<Sql<'a>>, parameters: impl Into<Vec<Value<'a>>>) -> Self {
        Self { sql: sql.into(), input: Input::Parameters(parameters.into()) }
    }

    /// The SQL names its rows `{batch}`. It may be run on them a part at a time, in order.
    pub fn batch(sql: impl Into<Sql<'a>>, rows: impl IntoIterator<Item = Vec<Value<'a>>>) -> Self {
        Self { sql: sql.into(), input: Input::Batch(rows.into_iter().collect()) }
    }

    pub fn has_no_rows(&self) -> bool {
        matches!(&self.input, Input::Batch(rows) if rows.is_empty())
    }
}

/// The three column types in use. No column is ever NULL.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Int(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes.into())
    }
}

/// A row of results, read from left to right.
pub struct Row<'a> {
    cells: &'a dyn Cells,
    next: usize,
}

impl<'a> Row<'a> {
    pub(crate) fn new(cells: &'a dyn Cells) -> Self {
        Self { cells, next: 0 }
    }

    pub fn int(&mut self) -> Result<i64> {
        Ok(self.cells.int(self.advance())?)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        Ok(self.cells.bytes(self.advance())?)
    }

    /// Reads a column of text or of bytes.
    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(DbError::corrupt)
    }

    fn advance(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }
}

pub(crate) trait Cells {
    fn int(&self, column: usize) -> sqlx::Result<i64>;
    fn bytes(&self, column: usize) -> sqlx::Result<&[u8]>;
}

impl<R: sqlx::Row> Cells for R
where
    usize: sqlx::ColumnIndex<R>,
    for<'r> i64: sqlx::Decode<'r, R::Database>,
    for<'r> &'r [u8]: sqlx::Decode<'r, R::Database>,
{
    fn int(&self, column: usize) -> sqlx::Result<i64> {
        self.try_get_unchecked(column)
    }

    fn bytes(&self, column: usize) -> sqlx::Result<&[u8]> {
        self.try_get_unchecked(column)
    }
}

/// Adds a batch whose rows hold the key and then the other columns.
pub fn insert(table: &str, key: &str, columns: &str) -> String {
    format!("INSERT INTO {table} ({key}, {columns}) SELECT * FROM {{batch}}")
}

/// As [`insert`], for rows that may exist.
pub fn upsert(table: &str, key: &str, columns: &str) -> String {
    let updates = columns.split(',').map(str::trim).map(|name| format!("{name} = excluded.{name}"));
    let (insert, updates) = (insert(table, key, columns), updates.collect::<Vec<_>>().join(", "));
    // Without a WHERE, SQLite would take ON for the start of a join's condition.
    format!("{insert} WHERE true ON CONFLICT ({key}) DO UPDATE SET {updates}")
}

/// Deletes the rows whose keys are in a batch.
pub fn delete<'a>(table: &'a str, key: &'a str) -> Sql<'a> {
    Sql::Keyed { table, key, set: None, is_counted: false }
}

/// As [`delete`], and returns a row for each that was there.
pub fn take<'a>(table: &'a str, key: &'a str) -> Sql<'a> {
    Sql::Keyed { table, key, set: None, is_counted: true }
}

/// Updates the rows whose keys are in a batch's first columns. `set` may name its other columns.
pub fn update<'a>(table: &'a str, key: &'a str, set: impl Into<String>) -> Sql<'a> {
    Sql::Keyed { table, key, set: Some(set.into()), is_counted: false }
}
