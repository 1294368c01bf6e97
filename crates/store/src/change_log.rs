//! The change log: which facts each transaction changed. It holds keys, and never a text or a value.
//! While there are boards, it also holds the sightings that they need.
//!
//! A number that is taken inside a transaction can commit after a higher one, and a cursor would
//! skip it. So an entry is written without a position, and gets one after it has committed.

use std::{collections::HashMap, time::Duration};

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, json, now, update};
use upthread_domain::{FactKey, Sighting, Time, Version};

use crate::{Store, Transaction};

const KEYS_PER_ENTRY: usize = 500;
const NUMBERED_AT_ONCE: usize = 5000;

/// How far a follower has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogCursor {
    /// Positions follow the clock, so a database restored from a backup never uses one again.
    pub position: u64,
    /// How many of that entry's keys are read. `None` means all.
    pub within: Option<u32>,
}

pub struct LogPage {
    pub start: LogCursor,
    /// Each with the cursor that comes after it.
    pub keys: Vec<(FactKey, LogCursor)>,
    /// Each with the index of its key in `keys`.
    pub sightings: Vec<(usize, Sighting)>,
    /// The position of each entry that they are from, and when it was logged.
    pub entries: Vec<(u64, Time)>,
    /// The cursor after them all.
    pub end: LogCursor,
    pub has_more: bool,
}

pub(crate) struct LogEntry {
    pub position: u64,
    pub logged: Time,
    /// A key that was removed is `None`, so cursors within the entry still hold.
    pub keys: Vec<Option<FactKey>>,
    pub sightings: Vec<(u32, Sighting)>,
}

impl LogEntry {
    pub fn read(row: &mut Row<'_>) -> Result<Self> {
        let (position, logged) = (row.get()?, row.get()?);
        Ok(Self { position, logged, keys: row.json()?, sightings: row.json()? })
    }
}

impl LogCursor {
    pub fn after(position: u64) -> Self {
        Self { position, within: None }
    }
}

impl Transaction {
    pub async fn log_changes(
        &mut self,
        keys: &[FactKey],
        sightings: &[(FactKey, Sighting)],
    ) -> Result<()> {
        log_changes(&mut self.connection, keys, sightings).await
    }
}

/// Logs the keys in the transaction that changes their facts. A sighting of no such key is dropped.
pub async fn log_changes(
    transaction: &mut Connection,
    keys: &[FactKey],
    sightings: &[(FactKey, Sighting)],
) -> Result<()> {
    let (now, mut by_key) = (now(), HashMap::<_, Vec<_>>::new());
    sightings.iter().for_each(|(key, one)| by_key.entry(key).or_default().push(one));
    let entries = keys.chunks(KEYS_PER_ENTRY).enumerate().map(|(entry, keys)| {
        let own = keys.iter().enumerate().filter_map(|(at, key)| Some((at, by_key.get(key)?)));
        let own = Vec::from_iter(own.flat_map(|(at, all)| all.iter().map(move |one| (at, one))));
        let numbers = [0, now.0 + entry as i64, fastrand::i64(..), keys.len() as i64];
        numbers.map(Value::Int).into_iter().chain([json(&keys), json(&own)]).collect()
    });
    let sql = "INSERT INTO change_log (position, logged_at, entry_id, size, facts, sightings) SELECT * FROM {batch}";
    transaction.execute(Statement::batch(sql, entries)).await.map(drop)
}

impl Store {
    /// A cursor that goes on with all that commits from now on.
    pub async fn end_of_log(&self) -> Result<LogCursor> {
        self.number_log().await?;
        self.log_bound("head").await.map(LogCursor::after)
    }

    /// Reads entries until it has about `enough` keys. With no cursor it starts at the oldest.
    ///
    /// `None` if the cursor has expired, or is from a history that a restore has undone.
    pub async fn read_log(&self, after: Option<LogCursor>, enough: u32) -> Result<Option<LogPage>> {
        let is_backlogged = self.number_log().await?;
        let start = match after {
            Some(cursor) => cursor,
            None => LogCursor::after(self.log_bound("expired").await?),
        };
        let from = start.position.clamp(1, i64::MAX as u64);
        let sql =
            "SELECT position, size FROM change_log WHERE position > $1 ORDER BY position LIMIT $2";
        let sizes = Statement::new(sql, [from.value(), enough.value()]);
        let sizes = self.database.select(sizes, |row| Ok((row.get::<u64>()?, row.int()?))).await?;
        let (mut last, mut room) = (from, i64::from(enough));
        for (position, size) in sizes {
            if room > 0 {
                (last, room) = (position, room - size.max(1));
            }
        }

        // Of an entry that has been read whole, it only matters that it is still there.
        let unread = from + u64::from(start.within.is_none());
        let sql = "SELECT position, logged_at, CASE WHEN position < $3 THEN '[]' ELSE facts END,
              CASE WHEN position < $3 THEN '[]' ELSE sightings END
            FROM change_log WHERE position >= $1 AND position <= $2 ORDER BY position";
        let entries = Statement::new(sql, [from.value(), last.value(), unread.value()]);
        let entries = self.database.select(entries, LogEntry::read).await?;
        // The oldest entries expire first. So nothing was missed if the cursor's own is still there,
        // or is the last that has gone.
        let is_kept = entries.first().is_some_and(|entry| entry.position == start.position);
        if !is_kept && start != LogCursor::after(self.log_bound("expired").await?) {
            return Ok(None);
        }

        let (has_more, keys, sightings) = (room <= 0 || is_backlogged, Vec::new(), Vec::new());
        let mut page =
            LogPage { start, keys, sightings, entries: Vec::new(), end: start, has_more };
        for LogEntry { position, logged, keys, mut sightings } in entries {
            let count = keys.len() as u32;
            let done = if position == start.position { start.within.unwrap_or(count) } else { 0 };
            page.entries.extend((done < count).then_some((position, logged)));
            for (read, key) in (1..).zip(keys).skip(done as usize) {
                page.end = LogCursor { position, within: (read < count).then_some(read) };
                let Some(key) = key else { continue };
                let own = sightings.extract_if(.., |(key, _)| *key == read - 1);
                page.sightings.extend(own.map(|(_, one)| (page.keys.len(), one)));
                page.keys.push((key, page.end));
            }
        }
        Ok(Some(page))
    }

    /// Gives positions to some of the entries that have committed. Returns whether more may wait.
    pub async fn number_log(&self) -> Result<bool> {
        if unnumbered(&mut self.database.reader().await?, 1).await?.is_empty() {
            return Ok(false);
        }
        // The row's lock makes positions commit in their order.
        let mut transaction = self.database.brief_transaction().await?;
        let lock = "UPDATE change_log_bounds SET head = head WHERE one = 1 RETURNING head";
        let mut head: Version = transaction.one(Statement::new(lock, []), |row| row.get()).await?;
        let (entries, now) = (unnumbered(&mut transaction, NUMBERED_AT_ONCE).await?, now());
        self.database.confirm_commits(Some(&mut transaction)).await?;
        let rows = entries.iter().map(|&(at, id)| {
            head = head.next(now);
            vec![0.into(), at.into(), id.into(), head.0.cast_signed().into()]
        });
        let sql = update("change_log", "position, logged_at, entry_id", "position = column4");
        transaction.execute(Statement::batch(sql, rows)).await?;
        let sql = "UPDATE change_log_bounds SET head = $1 WHERE one = 1";
        transaction.execute(Statement::new(sql, [head.value()])).await?;
        transaction.commit().await.map(|()| entries.len() == NUMBERED_AT_ONCE)
    }

    /// Deletes up to `limit` entries that are older than `kept`, and says how many.
    pub async fn purge_old_log(&self, kept: Duration, limit: u32) -> Result<usize> {
        let oldest = Version::at(now() - kept);
        let sql = "SELECT position FROM change_log WHERE position > 0 AND position < $1 ORDER BY position LIMIT $2";
        let old = Statement::new(sql, [oldest.value(), limit.value()]);
        let old: Vec<u64> = self.database.select(old, |row| row.get()).await?;
        let Some(last) = old.last() else { return Ok(0) };
        let mut transaction = self.database.transaction().await?;
        for sql in [
            "UPDATE change_log_bounds SET expired = $1 WHERE one = 1 AND expired < $1",
            "DELETE FROM change_log WHERE position > 0 AND position <= $1",
        ] {
            transaction.execute(Statement::new(sql, [last.value()])).await?;
        }
        transaction.commit().await.map(|()| old.len())
    }

    async fn log_bound(&self, column: &str) -> Result<u64> {
        let sql = format!("SELECT {column} FROM change_log_bounds WHERE one = 1");
        self.database.reader().await?.one(Statement::new(sql, []), |row| row.get()).await
    }
}

async fn unnumbered(connection: &mut Connection, limit: usize) -> Result<Vec<(i64, i64)>> {
    let sql = format!(
        "SELECT logged_at, entry_id FROM change_log WHERE position = 0 ORDER BY logged_at, entry_id LIMIT {limit}"
    );
    connection.all(Statement::new(sql, []), |row| Ok((row.int()?, row.int()?))).await
}

#[cfg(test)]
mod tests {
    use upthread_domain::{CommentId, RelationKind, TopicId, UserId};

    use super::*;

    /// Databases hold these, so a rename in Rust must not change them.
    #[test]
    fn the_stored_json_is_fixed() {
        use FactKey::*;
        let (t, c, u) = (
            || TopicId::new("t").unwrap(),
            || CommentId::new("c").unwrap(),
            || UserId::new("u").unwrap(),
        );
        let keys = [
            (Comment(t(), c()), r#"{"Comment":["t","c"]}"#),
            (Topic(t()), r#"{"Topic":"t"}"#),
            (Status(t(), None), r#"{"Status":["t",null]}"#),
            (Purge(t(), Some(c())), r#"{"Purge":["t","c"]}"#),
            (Tally(t(), None), r#"{"Tally":["t",null]}"#),
            (Pin(t(), c()), r#"{"Pin":["t","c"]}"#),
            (Signals(t(), c()), r#"{"Signals":["t","c"]}"#),
            (Dismissal(t(), c()), r#"{"Dismissal":["t","c"]}"#),
            (Vote(t(), None, u()), r#"{"Vote":["t",null,"u"]}"#),
            (Report(t(), c(), u()), r#"{"Report":["t","c","u"]}"#),
            (User(u()), r#"{"User":"u"}"#),
            (Standing(u()), r#"{"Standing":"u"}"#),
            (Relation(u(), RelationKind::Block, u()), r#"{"Relation":["u","Block","u"]}"#),
            (Award(u(), "a".into(), None, "s".into()), r#"{"Award":["u","a",null,"s"]}"#),
            (Badge(u(), "b".into(), "p".into()), r#"{"Badge":["u","b","p"]}"#),
        ];
        for (key, stored) in keys {
            assert_eq!(upthread_db::to_json(&key), stored);
        }
    }
}
