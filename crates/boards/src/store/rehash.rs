//! The part of the migration to keyed hashes that SQL can't do.
//!
//! Each part commits together with the progress, and only if no other process has moved that on. So
//! nothing is hashed twice, whoever crashes or starts meanwhile.

use serde::{Deserialize, Serialize};
use upthread_db::{Cell, DbError, Result, Row, Statement, Value, delete, json, update};
use upthread_domain::{TopicId, UserId, board::PeriodLabel, event::View};

use super::{
    BoardTaskId, StoredView, VisitorKeys,
    views::{
        OF_HOUR, VIEW_COLUMNS, VIEW_KEY, read_view, read_visitor, save_credits, stored_visitor,
    },
    visitor_id,
    visitors::delete_key,
    work::add_device_users,
};
use crate::{BoardStore, BoardTask, OriginGroup};

const ROWS: u32 = 2000;
const FEED_ROWS: u32 = 20;
const HOURS: u32 = 24;
const SKETCH_BYTES: usize = 128 << 10;

/// The id of a visitor key that lasts only as long as the migration.
pub const TEMPORARY_VISITOR: u64 = 0;

/// The stages run in this order, because large sketches are rebuilt from the views' credits and
/// from the plain hashes in small sketches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RehashStage {
    Actions,
    Devices,
    Changes,
    Tasks,
    Networks,
    Credits,
    LargeSketches,
    SmallSketches,
}

const STAGES: [RehashStage; 8] = {
    use RehashStage::*;
    [Actions, Devices, Changes, Tasks, Networks, Credits, LargeSketches, SmallSketches]
};

pub struct Rehash {
    part: i64,
    pub stage: RehashStage,
    /// The primary key of the last row that is done.
    place: Vec<KeyPart>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum KeyPart {
    Int(i64),
    Text(String),
}

pub struct Sketch {
    pub topic: TopicId,
    pub unit: String,
    pub period: PeriodLabel,
    pub bytes: Vec<u8>,
}

/// A visitor of a stored view.
pub struct KnownVisitor {
    pub hour: PeriodLabel,
    pub plain: u64,
    pub keyed: u64,
}

impl BoardStore {
    /// `None` once there is nothing to do.
    pub async fn rehash_progress(&self) -> Result<Option<Rehash>> {
        let statement = Statement::new("SELECT part, stage, place FROM rehash", []);
        let found = self.database.select(statement, |row| {
            let part = row.get()?;
            let stage = STAGES.get(row.int()? as usize).copied();
            let stage = stage.ok_or_else(|| DbError::corrupt("an unknown stage in rehash"))?;
            Ok(Rehash { part, stage, place: row.json()? })
        });
        Ok(found.await?.pop())
    }

    pub async fn rehash_actions(&self, rehash: Rehash) -> Result<()> {
        self.rehash_columns(rehash, "deeds", super::actions::KEY, &["device", "network"]).await
    }

    pub async fn rehash_networks(&self, rehash: Rehash) -> Result<()> {
        self.rehash_columns(rehash, "views", VIEW_KEY, &["network"]).await
    }

    pub async fn rehash_devices(&self, rehash: Rehash) -> Result<()> {
        let key = "device, user_id";
        let (rehash, rows) =
            self.page(rehash, ("plain_device_users", key), "0", ROWS, |_| Ok(())).await?;
        let keyed = rows.iter().filter_map(|(key, ())| match &key[..] {
            [KeyPart::Int(device), user] => {
                Some(vec![self.database.hash_key().hash(*device).into(), user.value()])
            }
            _ => None,
        });
        let plain = rows.iter().map(|(key, ())| values(key));
        let statements = vec![
            Statement::batch(delete("plain_device_users", key), plain),
            add_device_users(keyed),
        ];
        self.commit_part(rehash, statements).await
    }

    /// Edits the raw JSON, so that a change that can't be decoded loses its plain hashes too.
    pub async fn rehash_changes(&self, rehash: Rehash) -> Result<()> {
        let table = ("board_inbox", "received_at, feed_id");
        let read = |row: &mut Row<'_>| Ok(row.json::<Vec<serde_json::Value>>().ok());
        let (rehash, mut rows) = self.page(rehash, table, "notes", FEED_ROWS, read).await?;
        for change in rows.iter_mut().flat_map(|(_, changes)| changes).flatten() {
            for path in ["/Deed/1/1/device", "/Deed/1/1/network"] {
                if let Some(hash) = change.pointer_mut(path) {
                    *hash = self.database.hash_key().hash(hash.as_i64().unwrap_or(0)).into();
                }
            }
        }
        let rows = rows.iter().filter_map(|(key, changes)| {
            Some(values(key).into_iter().chain([json(changes.as_ref()?)]).collect())
        });
        let sql = update("board_inbox", "received_at, feed_id", "notes = column3");
        self.commit_part(rehash, vec![Statement::batch(sql, rows)]).await
    }

    /// The SQL migration has marked the origin groups' tasks with a negative kind.
    pub async fn rehash_tasks(&self, mut rehash: Rehash) -> Result<()> {
        let sql = "SELECT chore_id, chore FROM chores WHERE kind = -2 LIMIT $1";
        let read = |row: &mut Row<'_>| Ok((row.int()?, row.json::<BoardTask>().ok()));
        let rows = self.database.select(Statement::new(sql, [ROWS.value()]), read).await?;
        rehash.place = Vec::from_iter(rows.last().map(|(id, _)| KeyPart::Int(*id)));
        let hash = |plain| self.database.hash_key().hash(plain);
        let keyed = rows.iter().filter_map(|(id, task)| {
            let Some(BoardTask::OriginGroup(group)) = task else { return None };
            let task = BoardTask::OriginGroup(match *group {
                OriginGroup::Device(device) => OriginGroup::Device(hash(device)),
                OriginGroup::Burst(network, minute) => OriginGroup::Burst(hash(network), minute),
            });
            Some(vec![id.value(), BoardTaskId::of(&task).0.into(), json(&task)])
        });
        let sql = update("chores", "chore_id", "kind = 2, chore_id = column2, chore = column3");
        // Any that are left could not be decoded.
        let ids = rows.iter().map(|(id, _)| vec![id.value()]);
        let statements =
            vec![Statement::batch(sql, keyed), Statement::batch(delete("chores", "chore_id"), ids)];
        self.commit_part(rehash, statements).await
    }

    /// The next views that were counted without a record of their credit.
    pub async fn uncredited_views(&self, rehash: Rehash) -> Result<(Rehash, Vec<StoredView>)> {
        let read =
            |row: &mut Row<'_>| Ok(row.get::<bool>()?.then(|| read_view(row).ok()).flatten());
        let columns = format!("counted, {VIEW_COLUMNS}");
        let (rehash, rows) = self.page(rehash, ("views", VIEW_KEY), &columns, ROWS, read).await?;
        Ok((rehash, rows.into_iter().filter_map(|(_, stored)| stored).collect()))
    }

    pub async fn credit_views(
        &self,
        rehash: Rehash,
        views: &[StoredView],
        keys: &VisitorKeys,
    ) -> Result<()> {
        self.commit_part(rehash, vec![save_credits(views, "0"), keys.save()]).await
    }

    /// The next sketches whose length in bytes passes `is_wanted`.
    pub async fn plain_sketches(
        &self,
        rehash: Rehash,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<(Rehash, Vec<Sketch>)> {
        let table = ("activity", "topic_id, unit, period");
        let length = |row: &mut Row<'_>| Ok(row.int()? as usize);
        let (mut rehash, rows) =
            self.page(rehash, table, "CAST(length(sketch) AS BIGINT)", ROWS, length).await?;
        let (mut wanted, mut bytes) = (Vec::new(), 0);
        for (key, length) in rows.iter().filter(|(_, length)| is_wanted(*length)) {
            wanted.push(values(key));
            bytes += length;
            if bytes >= SKETCH_BYTES {
                rehash.place.clone_from(key);
                break;
            }
        }
        let named = "topic_id = column1 AND unit = column2 AND period = column3";
        let sql = self.database.lookup("topic_id, unit, period, sketch", "activity", named);
        let sketches = self.database.select(Statement::batch(sql, wanted), |row| {
            let (topic, unit, period) = (row.get()?, row.get()?, row.get()?);
            Ok(Sketch { topic, unit, period, bytes: row.bytes()?.to_vec() })
        });
        Ok((rehash, sketches.await?))
    }

    /// Saves the sketches, and leaves the totals as they are.
    pub async fn replace_sketches(
        &self,
        rehash: Rehash,
        sketches: &[Sketch],
        keys: &VisitorKeys,
    ) -> Result<()> {
        let rows = sketches.iter().map(|Sketch { topic, unit, period, bytes }| {
            vec![topic.value(), unit.as_str().into(), period.value(), bytes[..].into()]
        });
        let sql = update("activity", super::activity::KEY, "sketch = column4");
        self.commit_part(rehash, vec![keys.save(), Statement::batch(sql, rows)]).await
    }

    /// Saves new keys in the middle of a part. False if another process has done that part.
    pub async fn keep_visitor_keys(&self, rehash: &Rehash, keys: &VisitorKeys) -> Result<bool> {
        let save = keys.save();
        if save.has_no_rows() {
            return Ok(true);
        }
        let mut transaction = self.database.transaction().await?;
        let sql = "UPDATE rehash SET part = part WHERE part = $1 RETURNING part";
        if !transaction.execute(Statement::new(sql, [rehash.part.value()])).await? {
            return Ok(false);
        }
        transaction.execute(save).await?;
        transaction.commit().await.map(|()| true)
    }

    /// A page of the hours in a range whose sketches have under `large` bytes, after `after`.
    pub async fn small_hours(
        &self,
        topic: &TopicId,
        (first, last): (&str, &str),
        after: &str,
        large: usize,
    ) -> Result<Vec<(PeriodLabel, Vec<u8>)>> {
        let sql = format!(
            "SELECT period, sketch FROM activity
             WHERE topic_id = $1 AND unit = 'hour' AND period >= $2 AND period <= $3 AND period > $4
               AND length(sketch) < {large} ORDER BY period LIMIT {HOURS}"
        );
        let values = [topic.value(), first.max(after).into(), last.into(), after.into()];
        let read = |row: &mut Row<'_>| Ok((row.get()?, row.bytes()?.to_vec()));
        self.database.select(Statement::new(sql, values), read).await
    }

    /// A page of the visitors whose views count in a range of hours, after `after`.
    pub async fn known_visitors(
        &self,
        topic: &TopicId,
        (first, last): (&str, &str),
        after: Option<&KnownVisitor>,
    ) -> Result<Vec<KnownVisitor>> {
        let (hour, visitor) =
            after.map_or((first, i64::MIN), |one| (&*one.hour, stored_visitor(one.keyed)));
        let sql = format!(
            "SELECT local_hour, visitor, user_id, session FROM views
             WHERE {OF_HOUR} AND visitor <> 0 AND topic_id = $1 AND (local_hour, visitor) > ($2, $3) AND local_hour <= $4
             ORDER BY local_hour, visitor LIMIT {ROWS}"
        );
        let read = |row: &mut Row<'_>| {
            let (hour, keyed) = (row.get()?, read_visitor(row)?.unwrap_or(0));
            let (user, session): (Option<UserId>, _) = (row.get()?, row.get()?);
            let view = View {
                topic: topic.clone(),
                user,
                session,
                dwell: Default::default(),
                scroll_permille: 0,
                treatment: None,
            };
            Ok(KnownVisitor { hour, plain: visitor_id(&view).unwrap_or(0), keyed })
        };
        let values = [topic.value(), hour.into(), visitor.into(), last.into()];
        self.database.select(Statement::new(sql, values), read).await
    }

    async fn rehash_columns(
        &self,
        rehash: Rehash,
        table: &str,
        key: &str,
        columns: &[&str],
    ) -> Result<()> {
        let read =
            |row: &mut Row<'_>| columns.iter().map(|_| row.int()).collect::<Result<Vec<_>>>();
        let (rehash, rows) =
            self.page(rehash, (table, key), &columns.join(", "), ROWS, read).await?;
        let rows = rows.iter().filter(|(_, hashes)| hashes.iter().any(|hash| *hash != 0));
        let rows = rows.map(|(key, hashes)| {
            let keyed = hashes.iter().map(|plain| self.database.hash_key().hash(*plain).into());
            values(key).into_iter().chain(keyed).collect()
        });
        let sets = columns.iter().zip(key.split(',').count() + 1..);
        let sets = Vec::from_iter(sets.map(|(name, at)| format!("{name} = column{at}")));
        let sql = update(table, key, sets.join(", "));
        self.commit_part(rehash, vec![Statement::batch(sql, rows)]).await
    }

    /// The next rows by primary key, and the progress once they are done.
    async fn page<T: Send>(
        &self,
        mut rehash: Rehash,
        (table, key): (&str, &str),
        columns: &str,
        limit: u32,
        read: impl Fn(&mut Row<'_>) -> Result<T> + Send + Sync,
    ) -> Result<(Rehash, Vec<(Vec<KeyPart>, T)>)> {
        let places: Vec<_> = (1..=rehash.place.len()).map(|at| format!("${at}")).collect();
        let after = if places.is_empty() {
            "true".into()
        } else {
            format!("({key}) > ({})", places.join(", "))
        };
        let sql = format!(
            "SELECT {key}, {columns} FROM {table} WHERE {after} ORDER BY {key} LIMIT {limit}"
        );
        let read = |row: &mut Row<'_>| {
            let key = key.split(", ").map(|column| match column {
                "received_at" | "feed_id" | "device" => row.get().map(KeyPart::Int),
                _ => row.get().map(KeyPart::Text),
            });
            Ok((key.collect::<Result<Vec<_>>>()?, read(row)?))
        };
        let rows = self.database.select(Statement::new(sql, values(&rehash.place)), read).await?;
        rehash.place = rows.last().map(|(key, _)| key.clone()).unwrap_or_default();
        Ok((rehash, rows))
    }

    /// Commits the statements with the progress. An empty `place` moves on to the next stage.
    async fn commit_part(&self, rehash: Rehash, mut statements: Vec<Statement<'_>>) -> Result<()> {
        let stage = rehash.stage as usize + usize::from(rehash.place.is_empty());
        let mut transaction = self.database.transaction().await?;
        let fence = Statement::new(
            "UPDATE rehash SET part = part + 1, stage = $1, place = $2 WHERE part = $3 RETURNING part",
            [(stage as i64).into(), json(&rehash.place), rehash.part.value()],
        );
        if !transaction.execute(fence).await? {
            return Ok(());
        }
        let is_last = stage == STAGES.len();
        if is_last {
            statements
                .extend([Statement::new("DELETE FROM rehash", []), delete_key(TEMPORARY_VISITOR)]);
        }
        transaction.execute_all(statements).await?;
        transaction.commit().await?;
        if is_last && let Err(error) = self.database.scrub().await {
            tracing::warn!(%error, "plain hashes stay in the database's log until it is reused");
        }
        Ok(())
    }
}

impl KeyPart {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Int(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
        }
    }
}

fn values(key: &[KeyPart]) -> Vec<Value<'_>> {
    key.iter().map(KeyPart::value).collect()
}
