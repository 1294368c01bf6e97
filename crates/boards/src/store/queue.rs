//! What waits for the boards role: changes from other processes, and tasks of its own.

use std::time::Duration;

use upthread_db::{
    Cell, Connection, DbError, Result, Row, Statement, Value, ago, insert, json, now, to_json,
};
use upthread_domain::{Time, calendar::Unit};
use xxhash_rust::xxh3::xxh3_64;

use super::{rechecks::RECHECKS, retries::TABLES};
use crate::{BoardStore, BoardTask, Change, Cursor};

const CHANGES_PER_ROW: usize = 1000;

/// A feed row's size, within bounds even if the row is damaged.
const SIZE: &str = "CASE WHEN size BETWEEN 1 AND 1000 THEN size ELSE 1 END";

/// With no boards role to read it, the feed would grow for ever.
const FEED_MEMORY: Duration = Duration::from_secs(86_400);

pub struct Fed {
    pub received: Time,
    pub(super) id: i64,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoardTaskKind {
    Scan = 1,
    OriginGroup = 2,
    Week = 3,
    Score = 4,
}

pub(super) const ANY_KIND: &str = "kind IN (1, 2, 3, 4)";

/// The rows that are not set aside, in the order in which they are taken.
pub(super) const NEXT_FEED: &str =
    "board_feed WHERE retry_at = 0 ORDER BY priority, received_at, feed_id";
pub(super) const NEXT_TASKS: &str =
    "chores WHERE kind = $1 AND due_at <= $2 AND retry_at = 0 ORDER BY due_at";

/// A hash of its JSON, so that requests for the same task coalesce.
#[derive(Clone, Copy, Debug)]
pub struct BoardTaskId(pub(super) i64);

impl BoardTaskId {
    pub fn of(task: &BoardTask) -> Self {
        Self(xxh3_64(to_json(task).as_bytes()).cast_signed())
    }
}

impl BoardTaskKind {
    pub(super) fn of(task: &BoardTask) -> Self {
        match task {
            BoardTask::Scan(_) => Self::Scan,
            BoardTask::OriginGroup(_) => Self::OriginGroup,
            BoardTask::Week(_) => Self::Week,
            BoardTask::Score(_) => Self::Score,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Due {
    pub id: BoardTaskId,
    pub task: BoardTask,
    pub cursor: Cursor,
    /// When the earliest event behind the task arrived, or the later time that it is put off to.
    pub at: Time,
}

#[derive(Default)]
pub struct Backlog {
    /// Changes, views and tasks. Each is counted only up to 10,000 rows.
    pub size: u32,
    pub lag: Duration,
    /// Rows whose last try failed. They count in neither `size` nor `lag`.
    pub failing: u32,
}

/// Queues the changes in the transaction that makes them.
pub async fn record_changes(transaction: &mut Connection, changes: &[Change]) -> Result<()> {
    transaction.execute(feed(changes)).await.map(drop)
}

/// Changes of standing get rows of their own, which are read first.
pub(super) fn feed(changes: &[Change]) -> Statement<'static> {
    let (urgent, rest): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| matches!(change, Change::Standing(_)));
    let rows = [(0, &urgent), (1, &rest)].into_iter().flat_map(|(priority, changes)| {
        changes.chunks(CHANGES_PER_ROW).map(move |changes| feed_row(now(), priority, changes))
    });
    insert_feed(rows)
}

pub(super) fn feed_row(
    received: Time,
    priority: i64,
    changes: &[impl serde::Serialize],
) -> Vec<Value<'static>> {
    let numbers = [received.0, fastrand::i64(..), priority, changes.len() as i64];
    numbers.map(Value::Int).into_iter().chain([json(&changes)]).collect()
}

pub(super) fn insert_feed(rows: impl Iterator<Item = Vec<Value<'static>>>) -> Statement<'static> {
    Statement::batch(insert("board_feed", "received_at, feed_id", "priority, size, notes"), rows)
}

impl BoardStore {
    /// The first rows, up to the one that brings them to `enough` changes.
    pub async fn board_feed(&self, enough: u32) -> Result<Vec<Fed>> {
        let sql = format!("SELECT received_at, feed_id, {SIZE} FROM {NEXT_FEED} LIMIT $1");
        let read = |row: &mut Row<'_>| Ok((row.int()?, row.int()?, row.int()?));
        let rows = self.database.select(Statement::new(sql, [enough.value()]), read).await?;
        let mut room = i64::from(enough);
        let taken = rows.into_iter().take_while(|(.., size)| {
            room -= size;
            room + size > 0
        });
        let keys = taken.map(|(at, id, _)| vec![at.into(), id.into()]);
        let named = "received_at = column1 AND feed_id = column2";
        let sql = self.database.lookup("received_at, feed_id, notes", "board_feed", named);
        let read = |row: &mut Row<'_>| {
            Ok(Fed { received: row.get()?, id: row.get()?, changes: row.json()? })
        };
        self.database.select(Statement::batch(sql, keys), read).await
    }

    /// The tasks of this kind that have been due longest.
    pub async fn tasks(&self, kind: BoardTaskKind, limit: u32) -> Result<Vec<Due>> {
        let sql = format!("SELECT chore_id, chore, place, due_at FROM {NEXT_TASKS} LIMIT $3");
        let statement = Statement::new(sql, [(kind as i64).into(), now().0.into(), limit.value()]);
        let read = |row: &mut Row<'_>| {
            let id = BoardTaskId(row.int()?);
            let due = Due { id, task: row.json()?, cursor: row.json()?, at: row.get()? };
            let has_bad_label =
                matches!(&due.task, BoardTask::Week(key) if Unit::Week.parse(&key.week).is_none());
            if has_bad_label || BoardTaskKind::of(&due.task) != kind {
                return Err(DbError::corrupt("a board task with a wrong kind or week"));
            }
            Ok(due)
        };
        self.database.select(statement, read).await
    }

    /// How many tasks were due by `time`, counting no further than `most`.
    pub async fn tasks_due_by(&self, time: Time, most: u32) -> Result<usize> {
        let sql = format!(
            "SELECT kind FROM chores WHERE {ANY_KIND} AND due_at <= $1 AND retry_at = 0 LIMIT $2"
        );
        let statement = Statement::new(sql, [time.value(), most.value()]);
        Ok(self.database.select(statement, |_| Ok(())).await?.len())
    }

    /// Whether any change that arrived by `time` is still in the feed.
    pub async fn has_feed_by(&self, time: Time) -> Result<bool> {
        let sql = "SELECT size FROM board_feed WHERE received_at <= $1 AND retry_at = 0 LIMIT 1";
        Ok(!self.database.select(Statement::new(sql, [time.value()]), |_| Ok(())).await?.is_empty())
    }

    pub async fn has_board_work(&self) -> Result<bool> {
        let sql = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM board_feed WHERE retry_at = 0) OR EXISTS (SELECT 1 FROM views WHERE counted = 0)
             OR EXISTS (SELECT 1 FROM {RECHECKS})
             OR EXISTS (SELECT 1 FROM chores WHERE {ANY_KIND} AND due_at <= $1 AND retry_at = 0)"
        );
        let statement = Statement::new(sql, [now().0.into()]);
        Ok(!self.database.select(statement, |_| Ok(())).await?.is_empty())
    }

    pub async fn board_backlog(&self) -> Result<Backlog> {
        let tasks = (1..=4).map(|kind| {
            format!(
                "SELECT 1 AS size, due_at AS at FROM chores WHERE kind = {kind} AND due_at <= $1"
            )
        });
        let others = [
            format!("SELECT {SIZE} AS size, received_at AS at FROM board_feed WHERE true"),
            "SELECT 1 AS size, received_at AS at FROM views WHERE counted = 0".into(),
            format!("SELECT 1 AS size, recheck_at AS at FROM {RECHECKS}"),
        ];
        let waiting = others.into_iter().chain(tasks).map(|rows| {
            format!("SELECT * FROM ({rows} AND failures = 0 ORDER BY at LIMIT 10000) AS part")
        });
        let count =
            |rows| format!("(SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT 10000) AS part)");
        let failing = TABLES.map(|table| count(table.failing()));
        let sql = format!(
            "SELECT CAST(coalesce(sum(size), 0) AS BIGINT), coalesce(min(at), $1), {} FROM ({}) AS waiting",
            failing.join(" + "),
            Vec::from_iter(waiting).join(" UNION ALL ")
        );
        let now = now();
        let read = |row: &mut Row<'_>| {
            Ok(Backlog { size: row.get()?, lag: now - row.get::<Time>()?, failing: row.get()? })
        };
        self.database.reader().await?.one(Statement::new(sql, [now.value()]), read).await
    }

    /// Deletes up to `limit` rows that nobody has read in time, and says how many. The boards are
    /// then worked out afresh.
    pub async fn purge_board_feed(&self, limit: u32) -> Result<usize> {
        let mut transaction = self.database.transaction().await?;
        let expired = Statement::new(
            "DELETE FROM board_feed WHERE (received_at, feed_id) IN
               (SELECT received_at, feed_id FROM board_feed WHERE received_at < $1 ORDER BY received_at LIMIT $2)
             RETURNING size",
            [ago(FEED_MEMORY), limit.value()],
        );
        let count = transaction.all(expired, |_| Ok(())).await?.len();
        if count > 0 {
            transaction.execute(Statement::new("UPDATE board_state SET scoring_version = 0, version = version + 1 WHERE one = 1", [])).await?;
        }
        transaction.commit().await.map(|()| count)
    }
}

#[cfg(test)]
mod tests {
    use serde::{Serialize, de::DeserializeOwned};
    use upthread_domain::{
        CommentId, TopicId, UserId,
        board::{ActionKind, Origin},
    };

    use super::*;
    use crate::{
        ActionKey, BoardPeriod, ListKey, OriginGroup, Provenance, Scan, ScoreKey, Total, WeekKey,
    };

    fn is_stored_as<T: Serialize + DeserializeOwned + PartialEq>(value: T, stored: &str) {
        assert_eq!(to_json(&value), stored);
        assert!(serde_json::from_str::<T>(stored).unwrap() == value);
    }

    /// Databases, action ids and page tokens hold these, so a rename in Rust must not change them.
    #[test]
    fn the_stored_json_is_fixed() {
        let (topic, comment, user) = (
            || TopicId::new("t").unwrap(),
            CommentId::new("c").unwrap(),
            || UserId::new("u").unwrap(),
        );
        let like = ActionKey::votes(&topic(), Some(&comment), &user()).next().unwrap();
        let provenance = Provenance { at: Time(1), origin: Origin { device: 2, network: 3 } };
        let score = ScoreKey { topic: topic(), board: "b".into(), period: "p".into() };
        let period = BoardPeriod { board: "b".into(), period: "p".into() };
        let week = WeekKey { user: user(), week: "w".into() };
        let dislike = ActionKey::votes(&topic(), None, &user()).last().unwrap();
        let adjustment = ActionKey { kind: ActionKind::Adjustment, ..dislike.clone() };
        is_stored_as(dislike, r#"["t",null,"(dislike)","u",""]"#);
        is_stored_as(adjustment, r#"["t",null,"(adjustment)","u",""]"#);
        is_stored_as(
            Change::Action(like, Some(provenance)),
            r#"{"Deed":[["t","c","like","u",""],[1,{"device":2,"network":3}]]}"#,
        );
        is_stored_as(Change::User(user()), r#"{"User":"u"}"#);
        is_stored_as(Change::Standing(user()), r#"{"Standing":"u"}"#);
        is_stored_as(Change::Recompute(period), r#"{"Recompute":["b","p"]}"#);
        is_stored_as(Change::Purge(topic()), r#"{"Purge":"t"}"#);
        for (task, kind, stored) in [
            (BoardTask::Scan(Scan::Everything), 1, r#"{"Scan":"Everything"}"#),
            (BoardTask::Scan(Scan::InTopic(topic())), 1, r#"{"Scan":{"InTopic":"t"}}"#),
            (
                BoardTask::Scan(Scan::DoneTo(topic(), comment)),
                1,
                r#"{"Scan":{"DoneTo":["t","c"]}}"#,
            ),
            (BoardTask::Scan(Scan::MemberKind(user())), 1, r#"{"Scan":{"Of":"u"}}"#),
            (BoardTask::OriginGroup(OriginGroup::Device(1)), 2, r#"{"Crowd":{"Device":1}}"#),
            (BoardTask::OriginGroup(OriginGroup::Burst(1, 2)), 2, r#"{"Crowd":{"Burst":[1,2]}}"#),
            (BoardTask::Week(week), 3, r#"{"Week":["u","w"]}"#),
            (BoardTask::Score(score), 4, r#"{"Score":["t","b","p"]}"#),
        ] {
            assert_eq!(BoardTaskKind::of(&task) as i64, kind);
            is_stored_as(task, stored);
        }
        is_stored_as(Cursor { stage: 1, after: vec!["k".into()] }, r#"[1,["k"]]"#);
        is_stored_as(
            (
                ListKey { board: "b".into(), period: "p".into(), channel: "c".into() },
                Total { score: 1.5, at: Time(2) },
            ),
            r#"[{"board":"b","period":"p","channel":"c"},{"score":1.5,"at":2}]"#,
        );
    }
}
