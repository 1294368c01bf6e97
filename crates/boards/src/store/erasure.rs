//! Takes erased users out of the boards' tables.

use upthread_db::{Cell, Result, Statement, delete};
use upthread_domain::{UserId, board::MemberKind};

use super::{actions::KEY, list_log, start_over};
use crate::BoardStore;

impl BoardStore {
    /// Deletes an erased user's views, account, devices and appeals. The worker removes the rest.
    pub async fn purge_user(&self, user: &UserId) -> Result<()> {
        self.erase_views(user).await?;
        self.purge_account(user).await?;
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
        for (table, key) in [("board_inbox", "received_at, feed_id"), ("chores", "chore_id")] {
            let sql = format!(
                "DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} LIMIT 5000) RETURNING failures"
            );
            while self.database.writer().await?.execute(Statement::new(&sql, [])).await? {}
        }

        let mut transaction = self.database.transaction().await?;
        start_over(&mut transaction).await?;
        transaction.execute_all(statements(&[user]).into()).await?;
        list_log::append(&mut transaction, &[], &[(MemberKind::Users, user.as_str())]).await?;
        transaction.commit().await
    }
}

/// Removes these users' rows, except their actions. The worker drops those one by one, so that it
/// can update what depends on each.
pub(super) fn statements<'a>(users: &[&'a UserId]) -> [Statement<'a>; 5] {
    let ids = || users.iter().map(|user| vec![user.value()]);
    let theirs = "IN (SELECT column1 FROM {batch})";
    [
        remove_entries(MemberKind::Users, users.iter().map(|user| user.as_str())),
        Statement::batch(delete("weeks", "user_id"), ids()),
        Statement::batch(delete("earnings", "user_id"), ids()),
        Statement::batch(delete("device_users", "user_id"), ids()),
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
    members: impl IntoIterator<Item = &'a str>,
) -> Statement<'a> {
    let rows = members.into_iter().map(|id| vec![id.into(), (of as i64).into()]);
    Statement::batch(delete("entries", "member, kind"), rows)
}
