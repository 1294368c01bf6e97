//! The lease on the boards' work, and the commit of one step of it.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use upthread_db::{
    Cell, Connection, Holder, Result, Row, Statement, Value, delete, insert, json, now,
};
use upthread_domain::{Time, UserId, Version, board::MemberKind};

use super::{
    ActivityKey, BoardTaskId, BoardTaskKind, Entry, Fed, StoredView, ViewKey, VisitorKeys, actions,
    entries, erasure, queue, views,
};
use crate::{
    Action, ActionKey, Activity, BoardPeriod, BoardStore, BoardTask, Change, Cursor, Week,
};

const STATE: &str = "version, revision, scoring_version, reopened";

#[derive(Clone, Debug)]
pub struct State {
    pub version: Version,
    /// The revision of the policy that the worker last adopted.
    pub revision: u32,
    /// 0 if some events may have been missed.
    pub scoring_version: i64,
    /// Boards and periods that count as open until they are recomputed.
    pub reopened: BTreeSet<BoardPeriod>,
}

/// All that one step changes.
#[derive(Default)]
pub struct Work {
    pub fed: Vec<Fed>,
    pub counted: Vec<StoredView>,
    /// Changes to put back in the feed, which can isolate one that fails.
    pub changes: Vec<Change>,
    pub done: Vec<BoardTaskId>,
    /// Tasks to queue, with when each is due. One that is queued already restarts from this cursor.
    pub tasks: HashMap<BoardTask, (Time, Cursor)>,
    /// Actions to save, with whether each is held for review.
    pub actions: Vec<(Action, bool)>,
    pub dropped: Vec<ActionKey>,
    pub device_users: BTreeSet<(i64, UserId)>,
    /// Views to judge again, with when each is due.
    pub rechecks: Vec<(ViewKey, Time)>,
    pub visitor_keys: VisitorKeys,
    pub activity: HashMap<ActivityKey, Activity>,
    pub weeks: Vec<Week>,
    pub entries: Vec<Entry>,
    /// Members whose title or standing may have changed.
    pub touched: BTreeSet<(MemberKind, String)>,
    /// Users whose weeks, entries and audit records are to go.
    pub erased: BTreeSet<UserId>,
}

impl BoardStore {
    pub async fn board_state(&self) -> Result<State> {
        let statement =
            Statement::new(format!("SELECT {STATE} FROM board_state WHERE one = 1"), []);
        self.database.reader().await?.one(statement, read).await
    }

    /// Takes or renews the lease. `None` while another process holds it. The lease only saves
    /// wasted work: it is the version that keeps two processes from both committing.
    pub async fn lease_boards(&self, holder: Holder, term: Duration) -> Result<Option<State>> {
        let (now, is_free) = (self.database.now(), self.database.has_lapsed("leased_until", "$2"));
        let sql = format!(
            "UPDATE board_state SET holder = $1, leased_until = {now} + $2
             WHERE one = 1 AND (holder = $1 OR {is_free}) RETURNING {STATE}"
        );
        let statement = Statement::new(sql, [holder.0.into(), term.value()]);
        Ok(self.database.writer().await?.all(statement, read).await?.pop())
    }

    /// Saves the work and the state, and moves its version on. False, with nothing saved, if
    /// another commit has come since the state was read.
    pub async fn commit_boards(&self, state: &mut State, work: &Work) -> Result<bool> {
        let (now, mut transaction) = (now(), self.database.transaction().await?);
        let version = state.version.next(now);
        let fence = Statement::new(
            "UPDATE board_state SET version = $1, revision = $2, scoring_version = $3, reopened = $4
             WHERE one = 1 AND version = $5 RETURNING one",
            [version.value(), state.revision.value(), state.scoring_version.value(), json(&state.reopened), state.version.value()],
        );
        if !transaction.execute(fence).await? {
            return Ok(false);
        }

        // A request also mends a damaged row that has its id, and would otherwise swallow it.
        let request = insert("chores", "chore_id", "kind, chore, place, due_at")
            + " WHERE true ON CONFLICT (chore_id) DO UPDATE SET kind = excluded.kind, chore = excluded.chore, place = excluded.place,
                due_at = CASE WHEN excluded.due_at < chores.due_at THEN excluded.due_at ELSE chores.due_at END
                WHERE excluded.due_at < chores.due_at OR excluded.place <> chores.place
                  OR excluded.kind <> chores.kind OR excluded.chore <> chores.chore";
        let tasks = work.tasks.iter().map(|(task, (due, cursor))| {
            let (id, kind) = (BoardTaskId::of(task).0, BoardTaskKind::of(task) as i64);
            vec![id.into(), kind.into(), json(task), json(cursor), due.value()]
        });
        let fed = work.fed.iter().map(|fed| vec![fed.received.value(), fed.id.value()]);
        let done = work.done.iter().map(|id| vec![id.0.into()]);
        let users =
            work.device_users.iter().map(|(device, user)| vec![device.value(), user.value()]);
        let mut statements = vec![
            Statement::batch(delete("board_feed", "received_at, feed_id"), fed),
            Statement::batch(delete("chores", "chore_id"), done),
            Statement::batch(request, tasks),
            queue::feed(&work.changes),
            add_device_users(users),
        ];
        statements.extend(actions::statements(work));
        statements.extend(views::statements(work));
        statements.extend(entries::statements(work, &version));
        statements.extend(erasure::statements(&Vec::from_iter(&work.erased), &version));
        transaction.execute_all(statements).await?;
        transaction.commit().await?;
        state.version = version;
        Ok(true)
    }
}

/// Has all open periods worked out again from the facts, and returns the version to write rows with.
pub async fn start_over(transaction: &mut Connection) -> Result<Version> {
    interrupt(transaction, "scoring_version = 0,").await
}

/// Makes a step that is under way fail to commit. `also` is SQL that sets more of the state.
pub(super) async fn interrupt(transaction: &mut Connection, also: &str) -> Result<Version> {
    let sql = format!(
        "UPDATE board_state SET {also} version = CASE WHEN version < $1 THEN $1 ELSE version + 1 END
         WHERE one = 1 RETURNING version"
    );
    let clock = Version::at(now());
    transaction.one(Statement::new(sql, [clock.value()]), |row| row.get()).await
}

pub(super) fn add_device_users<'a>(rows: impl Iterator<Item = Vec<Value<'a>>>) -> Statement<'a> {
    let sql = insert("device_users", "device", "user_id") + " WHERE true ON CONFLICT DO NOTHING";
    Statement::batch(sql, rows)
}

fn read(row: &mut Row<'_>) -> Result<State> {
    Ok(State {
        version: row.get()?,
        revision: row.get()?,
        scoring_version: row.get()?,
        // If it is damaged, a recompute is lost. That is better than stopping all the work.
        reopened: row.json().unwrap_or_default(),
    })
}
