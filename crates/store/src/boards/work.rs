//! The lease on the boards' work, and the commit of one step of it.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use upthread_domain::{
    Time, UserId, Version,
    board::{Activity, Chore, Cursor, Deed, DeedKey, Of, Week},
    version_after,
};
use xxhash_rust::xxh3::xxh3_64;

use super::{ActivityKey, ChoreKind, Entry, Fed, Visit, deeds, entries, views};
use crate::{
    Holder, Result, Store,
    cell::{Cell, json, to_json},
    database::{Row, Statement, Value},
    now,
    record::{delete, insert, upsert},
};

const STATE: &str = "version, revision, scoring_version, reopened";

#[derive(Clone, Debug)]
pub struct State {
    pub version: Version,
    /// Of the policy that the work follows.
    pub revision: u32,
    /// 0 if some events may have been missed.
    pub scoring_version: i64,
    /// Boards and periods that count as open until they are recomputed.
    pub reopened: BTreeSet<(String, String)>,
}

/// All that one step changes.
#[derive(Default)]
pub struct Work {
    pub fed: Vec<Fed>,
    pub counted: Vec<Visit>,
    pub done: Vec<Chore>,
    /// With when each is due. One that is waiting already starts again from this cursor.
    pub chores: HashMap<Chore, (Time, Cursor)>,
    /// With whether each is held for review.
    pub deeds: Vec<(Deed, bool)>,
    pub dropped: Vec<DeedKey>,
    pub device_users: BTreeSet<(i64, UserId)>,
    pub marks: HashMap<i64, u32>,
    pub activity: HashMap<ActivityKey, Activity>,
    pub weeks: Vec<Week>,
    pub entries: Vec<Entry>,
    /// Members whose title or standing may have changed.
    pub touched: BTreeSet<(Of, String)>,
}

impl Store {
    pub async fn board_state(&self) -> Result<State> {
        let statement =
            Statement::new(format!("SELECT {STATE} FROM board_state WHERE one = 1"), []);
        self.database.reader().await?.one(statement, read).await
    }

    /// Takes or renews it. `None` while another process holds it. It only saves wasted work: what
    /// keeps two processes from both committing is the version.
    pub async fn lease_boards(&self, holder: Holder, term: Duration) -> Result<Option<State>> {
        let sql = format!(
            "UPDATE board_state SET holder = $1, leased_until = $2
             WHERE one = 1 AND (holder = $1 OR leased_until <= $3) RETURNING {STATE}"
        );
        let statement = Statement::new(sql, [holder.0, (now() + term).0, now().0].map(Value::Int));
        Ok(self.database.writer().await?.all(statement, read).await?.pop())
    }

    /// Saves the work and the state, and moves its version on. False, with nothing saved, if
    /// another commit has come since the state was read.
    pub async fn commit_boards(&self, state: &mut State, work: &Work) -> Result<bool> {
        let (now, mut transaction) = (now(), self.database.transaction().await?);
        let version = version_after(state.version, now);
        let fence = Statement::new(
            "UPDATE board_state SET version = $1, revision = $2, scoring_version = $3, reopened = $4
             WHERE one = 1 AND version = $5 RETURNING one",
            [version.value(), state.revision.value(), state.scoring_version.value(), json(&state.reopened), state.version.value()],
        );
        if !transaction.execute(fence).await? {
            return Ok(false);
        }

        let id = |chore: &Chore| Value::Int(xxh3_64(to_json(chore).as_bytes()).cast_signed());
        let request = insert("chores", "chore_id", "kind, chore, place, due_at")
            + " WHERE true ON CONFLICT (chore_id) DO UPDATE SET place = excluded.place,
                due_at = CASE WHEN excluded.due_at < chores.due_at THEN excluded.due_at ELSE chores.due_at END
                WHERE excluded.due_at < chores.due_at OR excluded.place <> chores.place";
        let chores = work.chores.iter().map(|(chore, (due, cursor))| {
            vec![
                id(chore),
                (ChoreKind::of(chore) as i64).into(),
                json(chore),
                json(cursor),
                due.value(),
            ]
        });
        let mut statements = vec![
            Statement::batch(
                delete("board_feed", "received_at, feed_id"),
                work.fed.iter().map(|fed| vec![fed.received.value(), fed.id.value()]),
            ),
            Statement::batch(
                delete("chores", "chore_id"),
                work.done.iter().map(|chore| vec![id(chore)]),
            ),
            Statement::batch(request, chores),
            Statement::batch(
                insert("device_users", "device", "user_id") + " WHERE true ON CONFLICT DO NOTHING",
                work.device_users.iter().map(|(device, user)| vec![device.value(), user.value()]),
            ),
            Statement::batch(
                upsert("view_marks", "mark", "views, seen_at"),
                work.marks
                    .iter()
                    .map(|(mark, views)| vec![mark.value(), views.value(), now.value()]),
            ),
        ];
        statements.extend(
            deeds::statements(work)
                .into_iter()
                .chain(views::statements(work))
                .chain(entries::statements(work, &version)),
        );
        for statement in statements {
            transaction.execute(statement).await?;
        }
        transaction.commit().await?;
        state.version = version;
        Ok(true)
    }
}

fn read(row: &mut Row<'_>) -> Result<State> {
    Ok(State {
        version: row.get()?,
        revision: row.get()?,
        scoring_version: row.get()?,
        reopened: row.json()?,
    })
}
