//! What waits for the boards role: notes from other processes, and chores of its own.

use std::time::Duration;

use upthread_domain::{
    Time,
    board::{Chore, Cursor, Note},
};

use crate::{
    Result, Store, Transaction,
    activity::ago,
    cell::{Cell, json},
    database::{Statement, Value},
    now,
    record::insert,
};

const NOTES_PER_ROW: usize = 1000;

/// With no boards role to read it, the feed would grow for ever.
const FEED_MEMORY: Duration = Duration::from_secs(86_400);

pub struct Fed {
    pub received: Time,
    pub(super) id: i64,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoreKind {
    Scan = 1,
    Crowd = 2,
    Week = 3,
    Score = 4,
}

const ANY_KIND: &str = "kind IN (1, 2, 3, 4)";

impl ChoreKind {
    pub(super) fn of(chore: &Chore) -> Self {
        match chore {
            Chore::Scan(_) => Self::Scan,
            Chore::Crowd(_) => Self::Crowd,
            Chore::Week(..) => Self::Week,
            Chore::Score(..) => Self::Score,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Due {
    pub chore: Chore,
    pub cursor: Cursor,
    /// When the earliest event that calls for it came, unless it is for later.
    pub at: Time,
}

pub struct Backlog {
    /// Notes, views and chores. Each is counted only up to 10,000 rows.
    pub size: u32,
    pub lag: Duration,
}

impl Transaction {
    pub async fn feed_boards(&mut self, notes: &[Note]) -> Result<()> {
        let row = |notes: &[Note]| {
            [now().0, fastrand::i64(..), notes.len() as i64]
                .map(Value::Int)
                .into_iter()
                .chain([json(&notes)])
                .collect()
        };
        let rows: Vec<_> = notes.chunks(NOTES_PER_ROW).map(row).collect();
        self.connection
            .execute(Statement::batch(
                insert("board_feed", "received_at, feed_id", "size, notes"),
                rows,
            ))
            .await
            .map(drop)
    }
}

impl Store {
    /// The oldest rows, up to the one that brings them to `enough` notes.
    pub async fn board_feed(&self, enough: u32) -> Result<Vec<Fed>> {
        let sql = "SELECT received_at, feed_id, size FROM board_feed ORDER BY received_at LIMIT $1";
        let rows = self
            .select(Statement::new(sql, [enough.value()]), |row| {
                Ok((row.int()?, row.int()?, row.int()?))
            })
            .await?;
        let mut room = i64::from(enough);
        let keys: Vec<_> = rows
            .into_iter()
            .take_while(|(.., size)| {
                room -= size;
                room + size > 0
            })
            .map(|(at, id, _)| vec![at.into(), id.into()])
            .collect();
        let sql = self.database.lookup(
            "received_at, feed_id, notes",
            "board_feed",
            "received_at = column1 AND feed_id = column2",
        );
        self.select(Statement::batch(sql, keys), |row| {
            Ok(Fed { received: row.get()?, id: row.get()?, notes: row.json()? })
        })
        .await
    }

    /// Those that have been due longest.
    pub async fn chores(&self, kind: ChoreKind, limit: u32) -> Result<Vec<Due>> {
        let now = now();
        let sql = "SELECT chore, place, due_at FROM chores WHERE kind = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let statement = Statement::new(sql, [(kind as i64).into(), now.value(), limit.value()]);
        self.select(statement, |row| {
            Ok(Due { chore: row.json()?, cursor: row.json()?, at: row.get()? })
        })
        .await
    }

    /// How many were due by then, counting no further than `most`.
    pub async fn chores_due_by(&self, time: Time, most: u32) -> Result<usize> {
        let sql = format!("SELECT kind FROM chores WHERE {ANY_KIND} AND due_at <= $1 LIMIT $2");
        Ok(self.select(Statement::new(sql, [time.value(), most.value()]), |_| Ok(())).await?.len())
    }

    /// Whether any note from then or before is still waiting.
    pub async fn has_feed_by(&self, time: Time) -> Result<bool> {
        let sql = "SELECT size FROM board_feed WHERE received_at <= $1 LIMIT 1";
        Ok(!self.select(Statement::new(sql, [time.value()]), |_| Ok(())).await?.is_empty())
    }

    pub async fn has_board_work(&self) -> Result<bool> {
        let sql = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM board_feed) OR EXISTS (SELECT 1 FROM views WHERE counted = 0)
             OR EXISTS (SELECT 1 FROM chores WHERE {ANY_KIND} AND due_at <= $1)"
        );
        Ok(!self.select(Statement::new(sql, [now().0.into()]), |_| Ok(())).await?.is_empty())
    }

    pub async fn board_backlog(&self) -> Result<Backlog> {
        let chores = (1..=4).map(|kind| {
            format!(
                "SELECT 1 AS size, due_at AS at FROM chores WHERE kind = {kind} AND due_at <= $1"
            )
        });
        let others = [
            "SELECT size, received_at AS at FROM board_feed",
            "SELECT 1 AS size, received_at AS at FROM views WHERE counted = 0",
        ];
        let parts: Vec<_> = others
            .map(String::from)
            .into_iter()
            .chain(chores)
            .map(|rows| format!("SELECT * FROM ({rows} ORDER BY at LIMIT 10000) AS part"))
            .collect();
        let sql = format!(
            "SELECT CAST(coalesce(sum(size), 0) AS BIGINT), coalesce(min(at), $1) FROM ({}) AS waiting",
            parts.join(" UNION ALL ")
        );
        let now = now();
        let mut reader = self.database.reader().await?;
        reader
            .one(Statement::new(sql, [now.value()]), |row| {
                Ok(Backlog { size: row.get()?, lag: now - row.get::<Time>()? })
            })
            .await
    }

    /// Deletes up to `limit` rows that nobody has read in time, and says how many. The boards are
    /// then worked out afresh.
    pub async fn forget_board_feed(&self, limit: u32) -> Result<usize> {
        let mut transaction = self.database.transaction().await?;
        let expired = Statement::new(
            "DELETE FROM board_feed WHERE (received_at, feed_id) IN
               (SELECT received_at, feed_id FROM board_feed WHERE received_at < $1 ORDER BY received_at LIMIT $2)
             RETURNING size",
            [ago(FEED_MEMORY), limit.value()],
        );
        let count = transaction.all(expired, |_| Ok(())).await?.len();
        if count > 0 {
            transaction.execute(Statement::new("UPDATE board_state SET scoring_version = 0, version = version + 1 WHERE one = 1", [])).await?;
        }
        transaction.commit().await.map(|()| count)
    }
}
