//! The commit of one step of the boards' work.

use std::collections::{BTreeSet, HashMap};

use upthread_db::{Cell, Result, Statement, Value, insert};
use upthread_domain::{Time, UserId, Version, board::MemberKind};

use super::{
    ActivityKey, BadgeWork, BoardTaskId, Entry, Received, State, StoredView, ViewKey, VisitorKeys,
    actions, activity, entries, erasure, inbox, list_log, queue, views, weeks,
};
use crate::{
    Action, ActionKey, Activity, BoardStore, BoardTask, Change, Cursor, Earnings, Partitions, Week,
};

/// All that one step changes.
#[derive(Default)]
pub struct Work {
    /// It has changed the [`State`] that all partitions share, or must stop their steps.
    pub interrupts: bool,
    pub has_followed_log: bool,
    pub received: Vec<Received>,
    pub counted: Vec<StoredView>,
    /// For other partitions, or for the inbox to isolate one that fails.
    pub sent: Vec<Change>,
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
    pub earnings: Vec<(UserId, Earnings)>,
    pub entries: Vec<Entry>,
    pub badges: BadgeWork,
    /// Members whose title or standing may have changed.
    pub touched: BTreeSet<(MemberKind, String)>,
    /// Users whose weeks, entries and audit records are to go.
    pub erased: BTreeSet<UserId>,
}

impl BoardStore {
    /// Saves the work and the state. `as_of` is when the oldest event behind the work came. False,
    /// with nothing saved, if another commit of these partitions has come since the state was read.
    pub async fn commit_boards(
        &self,
        state: &mut State,
        (held, version): (Partitions, Version),
        as_of: Time,
        work: &Work,
    ) -> Result<bool> {
        let mut transaction = self.database.brief_transaction().await?;
        if !state.save(&mut transaction, (held, version), work.interrupts).await?
            || !work.visitor_keys.save_if_first(&mut transaction).await?
        {
            return Ok(false);
        }

        let users =
            work.device_users.iter().map(|(device, user)| vec![device.value(), user.value()]);
        let mut statements = vec![
            inbox::remove(&work.received),
            inbox::send(&work.sent, as_of, version),
            add_device_users(users),
        ];
        statements.extend(queue::statements(work));
        statements.extend(actions::statements(work));
        statements.extend(views::statements(work));
        statements.extend(activity::statements(work));
        statements.extend(weeks::statements(work));
        statements.push(entries::save(&work.entries));
        statements.extend(erasure::statements(&Vec::from_iter(&work.erased)));
        transaction.execute_all(statements).await?;
        work.badges.save(&mut transaction).await?;

        let touched = work.touched.iter().map(|(of, member)| (*of, member.as_str()));
        let erased = work.erased.iter().map(|user| (MemberKind::Users, user.as_str()));
        list_log::append(&mut transaction, &work.entries, &Vec::from_iter(touched.chain(erased)))
            .await?;
        transaction.commit().await.map(|()| true)
    }
}

pub(super) fn add_device_users<'a>(rows: impl Iterator<Item = Vec<Value<'a>>>) -> Statement<'a> {
    let sql = insert("device_users", "device", "user_id") + " WHERE true ON CONFLICT DO NOTHING";
    Statement::batch(sql, rows)
}
