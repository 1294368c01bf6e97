//! Describes a table well enough that its rows can be exported and imported as they are.

use upthread_domain::{TopicId, UserId};

use crate::{Database, Result, Row, Statement, Value};

/// What a column holds. The first five are SQL's TEXT, the next two its bytes, and the rest integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Name,
    Topic,
    User,
    /// Unique across topics, so a copy for another topic needs a new one.
    EventId,
    /// Orders the rows, but is left out of the export.
    Private,
    Text,
    Bytes,
    Integer,
    Time,
    Float,
    /// A keyed hash of a device or network.
    Origin,
}

/// Which rows, and in which order. An index must serve both, and the order must be unique.
#[derive(Clone, Copy)]
pub struct Path {
    /// `$1` is the topic or user.
    pub condition: &'static str,
    pub order: &'static str,
}

impl Path {
    pub const fn all(order: &'static str) -> Option<Self> {
        Self::new("true", order)
    }

    pub const fn of_topic(order: &'static str) -> Option<Self> {
        Self::new("topic_id <> '' AND topic_id = $1", order)
    }

    pub const fn of_user(order: &'static str) -> Option<Self> {
        Self::new("user_id <> '' AND user_id = $1", order)
    }

    pub const fn new(condition: &'static str, order: &'static str) -> Option<Self> {
        Some(Self { condition, order })
    }
}

pub enum Scope {
    Site,
    Topic(TopicId),
    User(UserId),
}

pub struct Table {
    /// Its name in an export.
    pub name: &'static str,
    pub sql_name: &'static str,
    pub columns: &'static [(&'static str, Type)],
    /// `None` where that scope has none of its rows.
    pub of_site: Option<Path>,
    pub of_topic: Option<Path>,
    pub of_user: Option<Path>,
    /// Columns that may hold another user's words, each with the SQL that a user's export reads instead.
    pub masks: &'static [(&'static str, &'static str)],
    /// Fewer for a table whose rows may be large.
    pub rows_per_page: u32,
    /// The end of the statement that imports rows: which to take, and what to do with a known one.
    pub on_import: &'static str,
    /// The same where a topic gets a new id, if that differs.
    pub on_move: Option<&'static str>,
}

/// One value for each of a table's columns.
pub type Values = Vec<Value<'static>>;

impl Table {
    pub const fn new(name: &'static str, columns: &'static [(&'static str, Type)]) -> Self {
        Self {
            name,
            sql_name: name,
            columns,
            of_site: None,
            of_topic: None,
            of_user: None,
            masks: &[],
            rows_per_page: 1000,
            on_import: "WHERE true ON CONFLICT DO NOTHING",
            on_move: None,
        }
    }

    /// The places of the columns that order the scope's rows.
    pub fn order(&self, scope: &Scope) -> Vec<usize> {
        let names = self.path(scope).into_iter().flat_map(|(path, _)| path.order.split(", "));
        names.flat_map(|name| self.columns.iter().position(|(one, _)| *one == name)).collect()
    }

    /// `after` is empty, or a row's values in the columns of [`Self::order`].
    pub async fn page(
        &self,
        database: &Database,
        scope: &Scope,
        after: Values,
    ) -> Result<Vec<Values>> {
        let Some((Path { condition, order }, id)) = self.path(scope) else { return Ok(Vec::new()) };
        let first = 1 + usize::from(id.is_some());
        let places: Vec<_> = (first..first + after.len()).map(|at| format!("${at}")).collect();
        let beyond = match after.is_empty() {
            true => String::new(),
            false => format!("AND ({order}) > ({})", places.join(", ")),
        };
        let masks = if matches!(scope, Scope::User(_)) { self.masks } else { &[] };
        let (columns, table, limit) = (self.column_list(masks), self.sql_name, self.rows_per_page);
        let sql = format!(
            "SELECT {columns} FROM {table} WHERE {condition} {beyond} ORDER BY {order} LIMIT {limit}"
        );
        let values: Vec<_> = id.map(Value::from).into_iter().chain(after).collect();
        database.select(Statement::new(sql, values), |row| self.read(row)).await
    }

    pub fn import(&self, rows: Vec<Values>, is_move: bool) -> Statement<'static> {
        let end = self.on_move.filter(|_| is_move).unwrap_or(self.on_import);
        let (table, columns) = (self.sql_name, self.column_list(&[]));
        Statement::batch(
            format!("INSERT INTO {table} ({columns}) SELECT * FROM {{batch}} {end}"),
            rows,
        )
    }

    fn path<'a>(&self, scope: &'a Scope) -> Option<(Path, Option<&'a str>)> {
        Some(match scope {
            Scope::Site => (self.of_site?, None),
            Scope::Topic(topic) => (self.of_topic?, Some(topic.as_str())),
            Scope::User(user) => (self.of_user?, Some(user.as_str())),
        })
    }

    fn column_list(&self, masks: &[(&str, &str)]) -> String {
        let mask = |name: &str| masks.iter().find(|(masked, _)| *masked == name);
        let columns = self.columns.iter().map(|(name, _)| mask(name).map_or(*name, |mask| mask.1));
        Vec::from_iter(columns).join(", ")
    }

    fn read(&self, row: &mut Row<'_>) -> Result<Values> {
        use Type::*;
        let value = |(_, kind): &(_, Type)| {
            Ok(match kind {
                Name | Topic | User | EventId | Private => {
                    Value::Text(row.text()?.to_owned().into())
                }
                Text | Bytes => Value::Bytes(row.bytes()?.to_vec().into()),
                Integer | Time | Float | Origin => Value::Int(row.int()?),
            })
        };
        self.columns.iter().map(value).collect()
    }
}
