//! Waits for other sessions' transactions, without holding any of them up.

use std::{fmt, time::Duration};

use tokio::time::sleep;

use super::shards;
use crate::{
    DbError, Result, Statement,
    dialect::{Connection, in_time},
};

/// "uptr", which keeps our advisory locks apart from those of other programs.
const LOCKS: i32 = 0x7570_7472;

/// Transactions share the last two, only so that `pg_locks` lists them. Nobody ever waits for those.
#[derive(Clone, Copy)]
pub(super) enum Lock {
    Migration,
    UnderWay,
    Committing,
}

impl fmt::Display for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{LOCKS}, {}", *self as i32)
    }
}

/// The end of a transaction on Citus. Its lock is released only once every worker has committed.
pub(super) fn before_commit() -> String {
    let (two_phases, lock) = (shards::ASK_FOR_TWO_PHASES, Lock::Committing);
    format!("{two_phases}; SELECT pg_advisory_xact_lock_shared({lock});")
}

/// Polls, because every later transaction would queue behind a wait for the lock.
pub(super) async fn await_holders(connection: &mut Connection, lock: Lock) -> Result<()> {
    let poll = Duration::from_millis(if matches!(lock, Lock::Committing) { 1 } else { 10 });
    let sql = format!(
        "SELECT virtualtransaction FROM pg_locks
         WHERE locktype = 'advisory' AND (CAST(classid AS INT), CAST(objid AS INT)) = ({lock})
           AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    );
    in_time(async {
        let mut awaited: Option<Vec<String>> = None;
        loop {
            let holders = connection.all(Statement::new(&sql, []), |row| Ok(row.text()?.into()));
            let mut holders: Vec<String> = holders.await?;
            holders.retain(|holder| awaited.as_ref().is_none_or(|all| all.contains(holder)));
            if holders.is_empty() {
                return Ok::<_, DbError>(());
            }
            awaited = Some(holders);
            sleep(poll).await;
        }
    })
    .await
}

/// A commit that is still half done once its session has let go is waiting for Citus to recover it.
pub(super) async fn confirm(connection: &mut Connection) -> Result<()> {
    let earlier = half_done(connection).await?;
    if earlier.is_empty() {
        return Ok(());
    }
    await_holders(connection, Lock::Committing).await?;
    match half_done(connection).await?.iter().any(|commit| earlier.contains(commit)) {
        true => Err(DbError::HalfCommitted),
        false => Ok(()),
    }
}

/// The transactions that the coordinator has committed, and a worker has only prepared.
async fn half_done(connection: &mut Connection) -> Result<Vec<String>> {
    let sql = "SELECT CAST(CAST(success AS INT) AS BIGINT), coalesce(gid, result)
        FROM run_command_on_workers('SELECT string_agg(gid, '' '') FROM pg_prepared_xacts') AS answer
          JOIN pg_dist_node AS node USING (nodename, nodeport)
          LEFT JOIN LATERAL (SELECT gid FROM pg_dist_transaction
            WHERE groupid = node.groupid AND gid = ANY(string_to_array(result, ' ')) OFFSET 0) AS found ON true
        WHERE NOT success OR gid IS NOT NULL";
    let commits = connection.all(Statement::new(sql, []), |row| match row.get()? {
        true => Ok(row.text()?.into()),
        false => Err(DbError::CitusWorker(row.text()?.into())),
    });
    commits.await
}
