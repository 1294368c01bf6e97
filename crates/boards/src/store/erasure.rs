//! Takes erased users out of the boards' tables.

use upthread_db::{Cell, Result, Statement};
use upthread_domain::{UserId, Version, board::MemberKind};

use super::{actions::KEY, start_over};
use crate::BoardStore;

/// An erased user's or a purged topic's entries are replaced by one in this list, which belongs to no
/// board. Every copy of a list reads it too, and so drops the member without any row saying where it was.
pub(super) const TOMBSTONES: &str = "board = '' AND period = '' AND channel = ''";

impl BoardStore {
    /// Deletes an erased user's views, devices and appeals. The worker removes the rest.
    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        self.erase_views(user).await?;
        self.database
            .purge_rows("device_users", "device, user_id", "user_id", user.as_str())
            .await?;
        self.purge_appeals(user).await
    }

    /// Erases a user while the policy has no boards, and so no worker runs. Queued work goes too,
    /// since it may name the user. Boards start from the facts if they are turned on again.
    pub async fn erase_from_idle_boards(&self, user: &UserId) -> Result<()> {
        let some = |condition: &str| {
            format!(
                "({KEY}) IN (SELECT {KEY} FROM deeds WHERE {condition} LIMIT 5000) RETURNING at"
            )
        };
        let (did, received) = ("actor <> '' AND actor = $1", "receiver <> '' AND receiver = $1");
        let actions = [
            format!("DELETE FROM deeds WHERE {}", some(did)),
            format!("UPDATE deeds SET receiver = '' WHERE {}", some(received)),
        ];
        for sql in &actions {
            while self.database.writer().await?.execute(Statement::new(sql, [user.value()])).await?
            {
            }
        }
        for (table, key) in [("board_feed", "received_at, feed_id"), ("chores", "chore_id")] {
            let sql = format!(
                "DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} LIMIT 5000) RETURNING failures"
            );
            while self.database.writer().await?.execute(Statement::new(&sql, [])).await? {}
        }

        let mut transaction = self.database.transaction().await?;
        let version = start_over(&mut transaction).await?;
        transaction.execute_all(statements(&[user], &version).into()).await?;
        transaction.commit().await
    }
}

/// Removes these users' rows, except their actions. The worker drops those one by one, so that it
/// can update what depends on each.
pub(super) fn statements<'a>(users: &[&'a UserId], version: &'a Version) -> [Statement<'a>; 5] {
    let ids = || users.iter().map(|user| vec![user.value()]);
    let theirs = "IN (SELECT column1 FROM {batch})";
    let members = Vec::from_iter(users.iter().map(|user| user.as_str()));
    let [tombstones, entries] = remove_entries(MemberKind::Users, &members, version);
    [
        tombstones,
        entries,
        Statement::batch(format!("DELETE FROM weeks WHERE user_id {theirs}"), ids()),
        Statement::batch(format!("DELETE FROM device_users WHERE user_id {theirs}"), ids()),
        Statement::batch(
            format!(
                "UPDATE audit SET user_id = '', reason = '', change = 'Reviewed or adjusted a user who is now erased'
                 WHERE user_id <> '' AND user_id {theirs}"
            ),
            ids(),
        ),
    ]
}

/// Takes the members off every list, closed ones too.
pub(super) fn remove_entries<'a>(
    of: MemberKind,
    members: &[&'a str],
    version: &'a Version,
) -> [Statement<'a>; 2] {
    let kind = of as i64;
    let tombstone = format!(
        "INSERT INTO entries (member, kind, period, board, channel, ranked, score, at, version)
         SELECT column1, {kind}, '', '', '', 0, 0, 0, column2 FROM {{batch}}
         WHERE (SELECT 1 FROM entries WHERE member = column1 AND kind = {kind} AND board <> '' LIMIT 1) IS NOT NULL
         ON CONFLICT (member, kind, period, board, channel) DO UPDATE SET version = excluded.version"
    );
    let delete = format!(
        "DELETE FROM entries WHERE member IN (SELECT column1 FROM {{batch}}) AND kind = {kind} AND board <> ''"
    );
    [
        Statement::batch(tombstone, members.iter().map(|id| vec![(*id).into(), version.value()])),
        Statement::batch(delete, members.iter().map(|id| vec![(*id).into()])),
    ]
}
