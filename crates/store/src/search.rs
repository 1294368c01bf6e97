//! What a search for topics and users reads.

use upthread_db::{Cell, Result, Statement, Value};
use upthread_domain::{UserId, Version};

use crate::Store;

#[derive(Clone, Copy)]
pub enum Searched {
    Topics,
    Users,
}

impl Searched {
    /// Each table that has such ids at the front of an index, with their column and which rows count.
    /// Most users have no row of their own.
    fn id_columns(self) -> &'static [(&'static str, &'static str, &'static str)] {
        match self {
            Self::Topics => &[("topics", "topic_id", "version > 0 AND purged = 0")],
            Self::Users => &[
                ("users", "user_id", "version > 0"),
                ("comments", "author_id", "author_id <> ''"),
                ("votes", "user_id", "true"),
                ("reports", "user_id", "true"),
                ("awards", "user_id", "true"),
            ],
        }
    }
}

/// A topic with its title, or a user with their name.
pub struct Heading {
    pub id: String,
    pub name: String,
    pub version: Version,
}

pub struct UserActivity {
    pub comments: u32,
    pub votes: u32,
    pub reports: u32,
}

impl Store {
    /// In the order of their ids, going on after one.
    pub async fn headings(&self, of: Searched, after: &str, limit: u32) -> Result<Vec<Heading>> {
        let sql = match of {
            Searched::Topics => {
                "SELECT topic_id, title, version FROM topics
                 WHERE topic_id > $1 AND version > 0 AND purged = 0 ORDER BY topic_id LIMIT $2"
            }
            Searched::Users => {
                "SELECT user_id, name, version FROM users
                 WHERE user_id > $1 AND version > 0 ORDER BY user_id LIMIT $2"
            }
        };
        let statement = Statement::new(sql, [after.into(), limit.value()]);
        self.database
            .select(statement, |row| {
                Ok(Heading { id: row.get()?, name: row.get()?, version: row.get()? })
            })
            .await
    }

    /// For each start, the first id that is not less than it, if there is one. In no order.
    pub async fn first_ids(&self, of: Searched, starts: &[String]) -> Result<Vec<String>> {
        let firsts = of.id_columns().iter().map(|(table, column, counts)| {
            format!(
                "coalesce((SELECT {column} FROM {table} WHERE {counts} AND {column} >= column1
                           ORDER BY {column} LIMIT 1), '')"
            )
        });
        let sql = format!("SELECT {} FROM {{batch}}", Vec::from_iter(firsts).join(", "));
        let rows = starts.iter().map(|start| vec![Value::from(start.as_str())]);
        let found = self.database.select(Statement::batch(sql, rows), |row| {
            let ids: Result<Vec<String>> = of.id_columns().iter().map(|_| row.get()).collect();
            Ok(ids?.into_iter().filter(|id| !id.is_empty()).min())
        });
        Ok(found.await?.into_iter().flatten().collect())
    }

    /// Each count stops at `limit`. In no order.
    pub async fn activity_of(
        &self,
        users: &[UserId],
        limit: u32,
    ) -> Result<Vec<(UserId, UserActivity)>> {
        let count = |rows: &str| {
            format!("(SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT {limit}) AS counted)")
        };
        let sql = format!(
            "SELECT column1, {}, {}, {} FROM {{batch}}",
            count("comments WHERE author_id <> '' AND author_id = column1"),
            count("votes WHERE user_id = column1 AND value <> 0"),
            count("reports WHERE user_id = column1"),
        );
        let rows = users.iter().map(|user| vec![user.value()]);
        self.database
            .select(Statement::batch(sql, rows), |row| {
                let user = row.get()?;
                Ok((
                    user,
                    UserActivity { comments: row.get()?, votes: row.get()?, reports: row.get()? },
                ))
            })
            .await
    }
}
