//! What a search for topics and users reads.

use upthread_db::{Cell, Result, Row, Statement};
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
                "coalesce((SELECT {column} FROM {table} WHERE {counts} AND {column} >= $1
                           ORDER BY {column} LIMIT 1), '')"
            )
        });
        let sql = format!("SELECT {}", Vec::from_iter(firsts).join(", "));
        let read = |row: &mut Row<'_>| {
            let ids: Result<Vec<String>> = of.id_columns().iter().map(|_| row.get()).collect();
            Ok(ids?.into_iter().filter(|id| !id.is_empty()).min())
        };
        // One at a time, since Citus can't send a limit for each row of a batch to all shards.
        let mut found = Vec::new();
        for start in starts {
            let first = self.database.select(Statement::new(&sql, [start.as_str().into()]), read);
            found.extend(first.await?.into_iter().flatten());
        }
        Ok(found)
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
            "SELECT {}, {}, {}",
            count("comments WHERE author_id <> '' AND author_id = $1"),
            count("votes WHERE user_id = $1 AND value <> 0"),
            count("reports WHERE user_id = $1"),
        );
        let read = |row: &mut Row<'_>| {
            Ok(UserActivity { comments: row.get()?, votes: row.get()?, reports: row.get()? })
        };
        let mut found = Vec::new();
        for user in users {
            let counts = self.database.select(Statement::new(&sql, [user.value()]), read).await?;
            found.extend(counts.into_iter().map(|counts| (user.clone(), counts)));
        }
        Ok(found)
    }
}
