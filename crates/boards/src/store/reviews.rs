//! Appeals, decisions and adjustments. Each is saved with a [`Change`] for the boards role.

use upthread_db::{Cell, Connection, Result, Row, Statement, insert, now};
use upthread_domain::{Time, UserId};
use upthread_store::Attribution;

use super::actions::{KEY, NAMED, columns, key, place, read, row, saved};
use crate::{Action, ActionKey, BoardStore, Change, Decision, record_changes};

pub struct AuditRecord {
    /// Its time, and a number that tells apart those of one time.
    pub place: (Time, i64),
    pub by: Attribution,
    pub change: String,
}

impl BoardStore {
    pub async fn begin(&self) -> Result<ReviewTransaction> {
        Ok(ReviewTransaction { connection: self.database.transaction().await? })
    }

    /// The actions that are held or appealed, oldest first, starting after `after`.
    pub async fn awaiting_review(&self, after: Option<&Action>, limit: u32) -> Result<Vec<Action>> {
        let sql = format!(
            "SELECT {} FROM deeds WHERE decision = 0 AND held + appealed > 0 AND at >= $6
               AND (at, {KEY}) > ($6, $1, $2, $3, $4, $5) ORDER BY at, {KEY} LIMIT $7",
            columns()
        );
        let (mut values, from) = place(after, Time(0));
        values.extend([from, limit.value()]);
        self.database.select(Statement::new(sql, values), read).await
    }

    /// A page of the audit log, latest first, starting after `after`.
    pub async fn audit(&self, after: Option<(Time, i64)>, limit: u32) -> Result<Vec<AuditRecord>> {
        let (at, id) = after.unwrap_or((Time::END, 0));
        let sql = "SELECT at, audit_id, author, reason, change FROM audit WHERE (at, audit_id) < ($1, $2) ORDER BY at DESC, audit_id DESC LIMIT $3";
        let read = |row: &mut Row<'_>| {
            let place = (row.get()?, row.get()?);
            let by = Attribution { author: row.get()?, note: row.get()? };
            Ok(AuditRecord { place, by, change: row.get()? })
        };
        self.database
            .select(Statement::new(sql, [at.value(), id.value(), limit.value()]), read)
            .await
    }

    pub(crate) async fn purge_appeals(&self, user: &UserId) -> Result<()> {
        for side in ["actor", "receiver"] {
            let sql = format!(
                "UPDATE deeds SET appeal = '', appellant = '' WHERE {side} <> '' AND {side} = $1 AND appellant = $1"
            );
            self.database.writer().await?.execute(Statement::new(sql, [user.value()])).await?;
        }
        Ok(())
    }
}

/// One moderator's or user's change, with its audit record. Rolls back unless committed.
pub struct ReviewTransaction {
    connection: Connection,
}

impl ReviewTransaction {
    pub async fn commit(self) -> Result<()> {
        self.connection.commit().await
    }

    pub async fn feed_boards(&mut self, changes: &[Change]) -> Result<()> {
        record_changes(&mut self.connection, changes).await
    }

    /// Does nothing to an action that has been appealed or accepted.
    pub async fn appeal(&mut self, action: &ActionKey, by: &UserId, text: &str) -> Result<()> {
        let sql = format!(
            "UPDATE deeds SET appealed = 1, appellant = column6, appeal = column7, decision = 0
             FROM {{batch}} WHERE {NAMED} AND appealed = 0 AND decision <> 1"
        );
        let values = key(action).into_iter().chain([by.value(), text.as_bytes().into()]).collect();
        self.connection.execute(Statement::batch(sql, [values])).await?;
        self.feed_boards(&[Change::Action(action.clone(), None)]).await
    }

    pub async fn decide(
        &mut self,
        action: &ActionKey,
        decision: Decision,
        reason: &str,
    ) -> Result<()> {
        let sql = format!(
            "UPDATE deeds SET decision = column6, reason = column7,
               was_held = CASE WHEN was_held = 1 THEN 1 ELSE held END FROM {{batch}} WHERE {NAMED}"
        );
        let values =
            key(action).into_iter().chain([decision.value(), reason.as_bytes().into()]).collect();
        self.connection.execute(Statement::batch(sql, [values])).await?;
        self.feed_boards(&[Change::Action(action.clone(), None)]).await
    }

    /// Returns false if an action with its key exists already.
    pub async fn add_action(&mut self, action: &Action) -> Result<bool> {
        let sql = insert("deeds", KEY, &format!("{}, reason", saved()))
            + " WHERE true ON CONFLICT DO NOTHING RETURNING at";
        let values = row(action, false).into_iter().chain([action.review.reason.value()]).collect();
        let is_new = self.connection.execute(Statement::batch(sql, [values])).await?;
        self.feed_boards(&[Change::Action(action.key.clone(), None)]).await.map(|()| is_new)
    }

    /// The record loses its text if the user whom it is `about` is erased.
    pub async fn record_audit(
        &mut self,
        by: &Attribution,
        about: &Option<UserId>,
        change: &str,
    ) -> Result<()> {
        let values = vec![
            now().0.into(),
            fastrand::i64(..).into(),
            by.author.value(),
            change.as_bytes().into(),
            by.note.value(),
            about.value(),
        ];
        let sql = insert("audit", "at, audit_id", "author, change, reason, user_id");
        self.connection.execute(Statement::batch(sql, [values])).await.map(drop)
    }
}
