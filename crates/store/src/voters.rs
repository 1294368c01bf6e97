//! What makes a voter suspect: when they signed up, and how many accounts share their device or network.

use std::{
    collections::{BTreeSet, HashMap},
    sync::atomic::Ordering::Relaxed,
    time::Duration,
};

use upthread_db::{Cell, Result, Statement, Value, ago, insert, now};
use upthread_domain::{NEWCOMER_AGE, UserId};

use crate::{Store, Transaction};

/// With twice this many older accounts, newcomers count as rare however many they are.
const MOST_NEWCOMERS: i64 = 1000;

impl Transaction {
    /// Whether at most a third of the accounts are new.
    pub async fn newcomers_are_rare(&mut self) -> Result<bool> {
        // Accounts only grow older, and on Citus the count asks every shard.
        if self.store.is_established.load(Relaxed) {
            return Ok(true);
        }
        let count = |age: &str, most: i64| {
            format!(
                "(SELECT count(*) FROM
                   (SELECT 1 FROM users WHERE joined_at >= 0 AND joined_at {age} $1 LIMIT {most}) AS counted)"
            )
        };
        let sql =
            format!("SELECT {}, {}", count("<", 2 * MOST_NEWCOMERS), count(">=", MOST_NEWCOMERS));
        let statement = Statement::new(sql, [ago(NEWCOMER_AGE)]);
        let (older, newer) =
            self.connection.one(statement, |row| Ok((row.int()?, row.int()?))).await?;
        self.store.is_established.store(older == 2 * MOST_NEWCOMERS, Relaxed);
        Ok(older >= 2 * newer)
    }

    /// Remembers for a time that the accounts came from these origins. Returns the origins that now
    /// have more than `most` accounts, each with its first `most`.
    pub async fn note_origins(
        &mut self,
        accounts: &BTreeSet<(i64, &UserId)>,
        memory: Duration,
        most: u32,
    ) -> Result<HashMap<i64, Vec<UserId>>> {
        let (now, expires) = (now(), now() + memory);
        let sql = insert("origin_accounts", "origin, user_id", "expires_at")
            + " WHERE true ON CONFLICT (origin, user_id) DO NOTHING";
        let rows = accounts
            .iter()
            .map(|(origin, user)| vec![origin.value(), user.value(), expires.value()]);
        self.connection.execute(Statement::batch(sql, rows)).await?;

        let nth = |n| {
            format!(
                "coalesce((SELECT user_id FROM origin_accounts WHERE origin = column1 AND expires_at > column2
                           ORDER BY expires_at LIMIT 1 OFFSET {n}), '')"
            )
        };
        let first: Vec<_> = (0..most).map(nth).collect();
        let sql = format!(
            "SELECT column1, {} FROM {{batch}} WHERE {} <> ''",
            first.join(", "),
            nth(most)
        );
        let origins: BTreeSet<_> = accounts.iter().map(|(origin, _)| *origin).collect();
        let keys = origins.into_iter().map(|origin| vec![Value::Int(origin), now.value()]);
        let crowded = self.connection.all(Statement::batch(sql, keys), |row| {
            Ok((row.int()?, (0..most).map(|_| row.get()).collect::<Result<_>>()?))
        });
        Ok(crowded.await?.into_iter().collect())
    }
}

impl Store {
    /// Deletes up to `limit` origins' accounts whose time is up, and says how many.
    pub async fn purge_old_origins(&self, limit: u32) -> Result<usize> {
        let now = now();
        let statement = Statement::new(
            "DELETE FROM origin_accounts WHERE (origin, user_id) IN
               (SELECT origin, user_id FROM origin_accounts WHERE expires_at <= $1 LIMIT $2)
             RETURNING origin",
            [now.value(), limit.value()],
        );
        Ok(self.database.writer().await?.all(statement, |_| Ok(())).await?.len())
    }
}
