//! The tasks that a partition queues for itself.

use upthread_db::{Cell, DbError, Result, Row, Statement, delete, insert, json, now, to_json};
use upthread_domain::{Time, calendar::Unit};
use xxhash_rust::xxh3::xxh3_64;

use super::{HELD, Work};
use crate::{BoardStore, BoardTask, Cursor, Partitions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoardTaskKind {
    Scan = 1,
    OriginGroup = 2,
    Week = 3,
    Score = 4,
    Day = 5,
}

pub(super) const ANY_KIND: &str = "kind IN (1, 2, 3, 4, 5)";

/// The tasks for the partitions in `$1`, of kind `$2`, that are due by `$3` and not set aside.
pub(super) fn next_tasks() -> String {
    format!("chores WHERE kind = $2 AND due_at <= $3 AND retry_at = 0 AND {HELD} ORDER BY due_at")
}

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
            BoardTask::Fill(_) | BoardTask::Retire(_) => Self::Day,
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

pub(super) fn statements(work: &Work) -> [Statement<'_>; 2] {
    // A request also mends a damaged row that has its id, and would otherwise swallow it.
    let request = insert("chores", "chore_id", "part, kind, chore, place, due_at")
        + " WHERE true ON CONFLICT (chore_id) DO UPDATE SET part = excluded.part, kind = excluded.kind,
            chore = excluded.chore, place = excluded.place,
            due_at = CASE WHEN excluded.due_at < chores.due_at THEN excluded.due_at ELSE chores.due_at END
            WHERE excluded.due_at < chores.due_at OR excluded.place <> chores.place OR excluded.part <> chores.part
              OR excluded.kind <> chores.kind OR excluded.chore <> chores.chore";
    let tasks = work.tasks.iter().map(|(task, (due, cursor))| {
        let (id, kind) = (BoardTaskId::of(task).0, BoardTaskKind::of(task) as i64);
        let part = task.partition().0 as i64;
        vec![id.into(), part.into(), kind.into(), json(task), json(cursor), due.value()]
    });
    let done = work.done.iter().map(|id| vec![id.0.into()]);
    [Statement::batch(delete("chores", "chore_id"), done), Statement::batch(request, tasks)]
}

impl BoardStore {
    /// The tasks of this kind that have been due longest.
    pub async fn tasks(
        &self,
        held: Partitions,
        kind: BoardTaskKind,
        limit: u32,
    ) -> Result<Vec<Due>> {
        let sql = format!("SELECT chore_id, chore, place, due_at FROM {} LIMIT $4", next_tasks());
        let values = [held.value(), (kind as i64).into(), now().0.into(), limit.value()];
        let statement = Statement::new(sql, values);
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
        ActionKey, BoardPeriod, Change, ListKey, OriginGroup, Provenance, Scan, ScoreKey, Total,
        WeekKey,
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
        is_stored_as(
            Cursor { stage: 1, after: vec!["k".into()], since: Some(Time(2)) },
            r#"[1,["k"],2]"#,
        );
        assert_eq!(serde_json::from_str::<Cursor>("[0,[]]").unwrap(), Cursor::default());
        is_stored_as(
            (
                ListKey { board: "b".into(), period: "p".into(), channel: "c".into() },
                Total { score: 1.5, at: Time(2) },
            ),
            r#"[{"board":"b","period":"p","channel":"c"},{"score":1.5,"at":2}]"#,
        );
    }
}
