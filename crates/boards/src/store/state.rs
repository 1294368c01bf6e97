//! The rules that the boards follow, each partition's cursor and fence, and who shares the work.

use std::{collections::BTreeSet, time::Duration};

use upthread_db::{Cell, Connection, DbError, Holder, Result, Statement, Value, json, upsert};
use upthread_domain::{Time, Version};
use upthread_policy::boards::Versions;

use crate::{BoardPeriod, BoardStore, Partition, Partitions, partition::COUNT};

/// Whoever changes any of it but their own partitions raises every fence, so no step that read the
/// old state can commit.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The revision of the policy that was last adopted.
    pub revision: u32,
    /// Its `actions` is 0 if some events may have been missed.
    pub versions: Versions,
    /// Boards and periods that count as open until they are recomputed.
    pub reopened: BTreeSet<BoardPeriod>,
    fences: [Version; COUNT],
    /// How far each partition has followed the change log.
    positions: [u64; COUNT],
}

impl State {
    pub fn position(&self, partition: Partition) -> u64 {
        self.positions[partition.0]
    }

    pub fn move_to(&mut self, partition: Partition, position: u64) {
        self.positions[partition.0] = position;
    }

    /// A version for the next commit of these partitions. It is above each one's fence, and its
    /// last bits name one of them, so that no other commit has it.
    pub fn next_version(&self, held: Partitions, now: Time) -> Version {
        let last = held.iter().map(|partition| self.fences[partition.0]).max().unwrap_or_default();
        let lowest = held.iter().next().unwrap_or(Partition::FIRST);
        Version((last.next(now).0 + 1).next_multiple_of(COUNT as u64) + lowest.0 as u64)
    }

    /// Locks the partitions and saves their state, with `version` as their fence. With `is_shared`
    /// it saves the rest too. False if another commit has come since the state was read.
    pub(super) async fn save(
        &mut self,
        transaction: &mut Connection,
        (held, version): (Partitions, Version),
        is_shared: bool,
    ) -> Result<bool> {
        let fences = lock(transaction, if is_shared { Partitions::ALL } else { held }).await?;
        if fences.iter().any(|(part, fence)| held.contains(*part) && self.fences[part.0] != *fence)
        {
            return Ok(false);
        }
        if is_shared {
            let Versions { actions, words, weeks, topics } = self.versions;
            let mut values = Vec::from([actions, words, weeks, topics].map(Value::Int));
            values.extend([self.revision.value(), json(&self.reopened)]);
            let sql = "UPDATE board_state SET scoring_version = $1, words_version = $2, weeks_version = $3,
                topics_version = $4, revision = $5, reopened = $6 WHERE one = 1";
            transaction.execute_all(vec![Statement::new(sql, values), raise_fences()]).await?;
        }
        let rows = held.iter().map(|Partition(part)| {
            self.fences[part] = version;
            [part as u64, version.0, self.positions[part]].map(|n| n.cast_signed().into()).into()
        });
        let sql = upsert("board_partitions", "part", "fence, position");
        transaction.execute(Statement::batch(sql, rows)).await.map(|_| true)
    }
}

impl BoardStore {
    /// One statement, so that the rules are those that the fences stand for.
    pub async fn board_state(&self) -> Result<State> {
        let sql = "SELECT revision, scoring_version, words_version, weeks_version, topics_version, reopened,
            part, fence, position FROM board_state, board_partitions WHERE one = 1 AND part >= 0";
        let mut state = State::default();
        let rows = self.database.select(Statement::new(sql, []), |row| {
            state.revision = row.get()?;
            let [actions, words, weeks, topics] = [row.int()?, row.int()?, row.int()?, row.int()?];
            state.versions = Versions { actions, words, weeks, topics };
            // If it is damaged, a recompute is lost. That is better than stopping all the work.
            state.reopened = row.json().unwrap_or_default();
            let Partition(part) = row.get()?;
            (state.fences[part], state.positions[part]) = (row.get()?, row.get()?);
            Ok(())
        });
        match rows.await?.len() {
            0 => Err(DbError::corrupt("no row in board_state or board_partitions")),
            _ => Ok(state),
        }
    }

    /// Takes or renews a lease on a share of the work. Leases only save wasted work: it is the
    /// fences that keep two workers from both committing.
    pub async fn lease_boards(&self, holder: Holder, term: Duration) -> Result<()> {
        let (now, has_lapsed) =
            (self.database.now(), self.database.has_lapsed("leased_until", "$2"));
        let mut writer = self.database.writer().await?;
        for sql in [
            format!(
                "INSERT INTO board_workers VALUES ($1, {now} + $2)
                 ON CONFLICT (holder) DO UPDATE SET leased_until = excluded.leased_until"
            ),
            format!("DELETE FROM board_workers WHERE holder <> $1 AND {has_lapsed}"),
        ] {
            writer.execute(Statement::new(sql, [holder.0.into(), term.value()])).await?;
        }
        Ok(())
    }

    /// The partitions that fall to a worker, among all those that have a lease.
    pub async fn share_of(&self, holder: Holder) -> Result<Partitions> {
        let others = Statement::new(
            "SELECT holder FROM board_workers WHERE holder <> $1",
            [holder.0.into()],
        );
        let others = self.database.select(others, |row| row.int()).await?;
        let place = others.iter().filter(|other| **other < holder.0).count();
        Ok(Partitions::share(place, others.len() + 1))
    }
}

/// Has all open periods worked out again from the facts.
pub async fn start_over(transaction: &mut Connection) -> Result<()> {
    interrupt(transaction).await?;
    let sql = "UPDATE board_state SET scoring_version = 0 WHERE one = 1";
    transaction.execute(Statement::new(sql, [])).await.map(drop)
}

/// Called as each revision of the policy is recorded, since no worker may see one without boards.
/// Boards that are turned on start from the facts, and follow the change log from its end.
pub async fn switch_boards(
    transaction: &mut Connection,
    revision: u32,
    are_on: bool,
) -> Result<()> {
    let statements = if are_on {
        interrupt(transaction).await?;
        let sql = "UPDATE board_partitions SET position = (SELECT head FROM change_log_bounds WHERE one = 1)
            WHERE position = 0";
        vec![Statement::new(sql, [])]
    } else {
        start_over(transaction).await?;
        vec![
            Statement::new("UPDATE board_partitions SET position = 0", []),
            Statement::new(
                "UPDATE board_state SET revision = $1 WHERE one = 1",
                [revision.value()],
            ),
        ]
    };
    transaction.execute_all(statements).await
}

/// Makes every step that is under way fail to commit.
pub(super) async fn interrupt(transaction: &mut Connection) -> Result<()> {
    lock(transaction, Partitions::ALL).await?;
    transaction.execute(raise_fences()).await.map(drop)
}

/// Waits for the commits of these partitions that are under way, and returns their fences. Unlike
/// an update, an upsert locks rows in the order of its batch, so two callers never deadlock.
pub(super) async fn lock(
    transaction: &mut Connection,
    partitions: Partitions,
) -> Result<Vec<(Partition, Version)>> {
    let sql = "INSERT INTO board_partitions SELECT column1, 0, 0 FROM {batch} WHERE true
        ON CONFLICT (part) DO UPDATE SET fence = board_partitions.fence RETURNING part, fence";
    let rows = partitions.iter().map(|Partition(part)| vec![Value::Int(part as i64)]);
    transaction.all(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?))).await
}

fn raise_fences() -> Statement<'static> {
    Statement::new("UPDATE board_partitions SET fence = fence + 1", [])
}
