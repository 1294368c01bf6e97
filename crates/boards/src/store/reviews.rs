//! Appeals, decisions and adjustments. Each is saved with a [`Change`] for the boards role.

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, insert, now};
use upthread_domain::{Time, UserId};
use upthread_store::Attribution;

use super::actions::{KEY, NAMED, columns, key, place, read, row, saved};
use crate::{Action, ActionKey, BoardStore, Change, Decision, Grounds, record_changes};

pub struct AuditRecord {
    /// Its time, and a number that tells apart those of one time.
    pub place: (Time, i64),
    pub by: Attribution,
    pub change: String,
}

/// A decision as it is stored. [`Decision::None`] reopens the action.
pub struct Verdict<'a> {
    pub decision: Decision,
    pub reason: &'a str,
    pub reviewer: &'a str,
    pub request: i64,
}

/// An action's place in a list of reviews.
type Place = (Time, ActionKey);

impl BoardStore {
    pub async fn begin(&self) -> Result<ReviewTransaction> {
        Ok(ReviewTransaction { connection: self.database.transaction().await? })
    }

    /// The actions that are held or appealed, oldest first, starting after `after`.
    pub async fn awaiting_review(&self, after: Option<&Place>, limit: u32) -> Result<Vec<Action>> {
        let sql = format!(
            "SELECT {} FROM deeds WHERE decision = 0 AND held + appealed > 0 AND at >= $6
               AND (at, {KEY}) > ($6, $1, $2, $3, $4, $5) ORDER BY at, {KEY} LIMIT $7",
            columns()
        );
        self.reviews(sql, after, Time(0), limit).await
    }

    /// The actions that are accepted or denied, latest decision first, starting after `after`.
    pub async fn decided(&self, after: Option<&Place>, limit: u32) -> Result<Vec<Action>> {
        let sql = format!(
            "SELECT {} FROM deeds WHERE decision > 0 AND (decided_at, {KEY}) < ($6, $1, $2, $3, $4, $5)
             ORDER BY decided_at DESC, {} DESC LIMIT $7",
            columns(),
            KEY.replace(',', " DESC,")
        );
        self.reviews(sql, after, Time::END, limit).await
    }

    async fn reviews(
        &self,
        sql: String,
        after: Option<&Place>,
        start: Time,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let (mut values, from) = place(after.map(|(at, key)| (*at, key)), start);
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

    /// The reason goes too, since it was written for them and would pass to the other user.
    pub(crate) async fn purge_appeals(&self, user: &UserId) -> Result<()> {
        let sql = "UPDATE deeds SET appeal = '', appellant = '', reason = ''
                   WHERE appellant <> '' AND appellant = $1";
        self.database.writer().await?.execute(Statement::new(sql, [user.value()])).await.map(drop)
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
    pub async fn appeal(
        &mut self,
        action: &ActionKey,
        by: &UserId,
        against: Grounds,
        text: &str,
    ) -> Result<()> {
        let sql = format!(
            "UPDATE deeds SET appealed = 1, appellant = column6, appealed_against = column7,
               appeal = column8, decision = 0, reason = ''
             FROM {{batch}} WHERE {NAMED} AND appealed = 0 AND decision <> 1"
        );
        let mut values = key(action);
        values.extend([by.value(), against.value(), text.as_bytes().into()]);
        self.connection.execute(Statement::batch(sql, [values])).await?;
        self.feed_boards(&[Change::Action(action.clone(), None)]).await
    }

    /// Returns false if the action is gone or, with `if_unchanged`, has been decided or appealed
    /// since it was loaded.
    pub async fn decide(
        &mut self,
        action: &Action,
        verdict: &Verdict<'_>,
        if_unchanged: bool,
    ) -> Result<bool> {
        // A reopened action is held or not as it would have been. If it is appealed it may have been
        // denied before, so it stays held, and the appeal keeps it in the queue.
        let sql = format!(
            "UPDATE deeds SET decision = column6, reason = column7, reviewer = column8,
               decision_request = column9, decided_at = column10,
               was_held = CASE WHEN column6 = 0 THEN was_held * appealed WHEN was_held = 1 THEN 1 ELSE held END
             FROM {{batch}} WHERE {NAMED} AND (column11 = 0 OR (decided_at = column12 AND appealed = column13))
             RETURNING decision"
        );
        let mut values = key(&action.key);
        values.extend([
            verdict.decision.value(),
            verdict.reason.as_bytes().into(),
            verdict.reviewer.as_bytes().into(),
            verdict.request.value(),
            Value::Int(now().0),
            if_unchanged.value(),
            action.review.decided.value(),
            action.review.appealed.value(),
        ]);
        let is_decided = self.connection.execute(Statement::batch(sql, [values])).await?;
        if is_decided {
            self.feed_boards(&[Change::Action(action.key.clone(), None)]).await?;
        }
        Ok(is_decided)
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
