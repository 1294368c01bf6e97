mod draft;
mod layout;

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use draft::RedisDraft;
use layout::Keys;
use redis::{
    Client, FromRedisValue, Pipeline, Script, ScriptInvocation,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use upthread_domain::{Entry, SortKey, TopicId};

use crate::{Draft, IndexError, IndexKey, Indexes, Result, Slice, Stamp, Update};

const DEADLINE: Duration = Duration::from_secs(2);

/// Per command, so that a large build or scan never holds up Redis's other clients for long.
const MEMBERS_PER_COMMAND: usize = 1000;

macro_rules! script {
    ($file:literal) => {
        LazyLock::new(|| Script::new(concat!(include_str!("prelude.lua"), include_str!($file))))
    };
}

static READ: LazyLock<Script> = script!("read.lua");
static UPDATE: LazyLock<Script> = script!("update.lua");
static SWAP: LazyLock<Script> = script!("swap.lua");
static DISCARD: LazyLock<Script> = script!("discard.lua");

/// Indexes as ZSETs, shared by every process.
pub struct RedisIndexes {
    connection: ConnectionManager,
    keys: Keys,
    idle_life: Duration,
}

impl RedisIndexes {
    /// Connects on first use, and again after a failure. `database` is the store's identity.
    pub fn new(url: &str, database: &str, idle_life: Duration) -> Result<Self> {
        let config = ConnectionManagerConfig::new()
            .set_connection_timeout(Some(DEADLINE))
            .set_response_timeout(Some(DEADLINE))
            // Callers have a fallback, so a quick failure serves them better than retries.
            .set_number_of_retries(0);
        let connection = ConnectionManager::new_lazy_with_config(Client::open(url)?, config)?;
        Ok(Self { connection, keys: Keys::new(database), idle_life })
    }

    /// With the keys and arguments that `prelude.lua` takes.
    fn prepare<'a>(&self, script: &'a Script, key: &IndexKey) -> ScriptInvocation<'a> {
        let mut call = script.key(self.keys.stamps(&key.list.topic));
        call.key(self.keys.zset(key)).arg(layout::field(key));
        call.arg(self.idle_life.as_millis() as u64);
        call
    }

    async fn invoke<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Result<T> {
        Ok(call.invoke_async(&mut self.connection.clone()).await?)
    }

    async fn send<T: FromRedisValue>(&self, pipeline: &Pipeline) -> Result<Vec<T>> {
        if pipeline.is_empty() {
            return Ok(Vec::new());
        }
        Ok(pipeline.query_async(&mut self.connection.clone()).await?)
    }
}

#[async_trait]
impl Indexes for RedisIndexes {
    async fn epoch(&self) -> Result<u64> {
        let (key, mut connection) = (self.keys.epoch(), self.connection.clone());
        if let Some(epoch) = redis::cmd("GET").arg(&key).query_async(&mut connection).await? {
            return Ok(epoch);
        }
        let (epoch, life) = (fastrand::u64(1..), self.idle_life.as_millis() as u64);
        redis::cmd("SET").arg((&key, epoch, "NX", "PX", life)).exec_async(&mut connection).await?;
        Ok(epoch)
    }

    async fn read(&self, key: &IndexKey, from: u32, count: u32) -> Result<Option<Slice>> {
        let reply: Option<(String, Vec<String>)> =
            self.invoke(self.prepare(&READ, key).arg(from).arg(count)).await?;
        let Some((stamp, members)) = reply else { return Ok(None) };
        let (stamp, size) = layout::parse_stamp(&stamp)?;
        let members =
            members.iter().map(|text| layout::parse_member(text)).collect::<Result<_>>()?;
        Ok(Some(Slice { stamp, size, members }))
    }

    async fn live(&self, topics: &[TopicId]) -> Result<Vec<(IndexKey, Stamp)>> {
        let mut get_stamps = redis::pipe();
        for topic in topics {
            get_stamps.hgetall(self.keys.stamps(topic));
        }
        let (mut stamped, mut get_existence) = (Vec::new(), redis::pipe());
        for (topic, fields) in
            topics.iter().zip(self.send::<Vec<(String, String)>>(&get_stamps).await?)
        {
            for (field, stamp) in fields {
                let key = layout::parse_field(topic, &field)?;
                get_existence.exists(self.keys.zset(&key));
                stamped.push((key, layout::parse_stamp(&stamp)?));
            }
        }

        // A hash's fields can't expire one by one, so a stamp outlives its unread ZSET until here.
        let mut live = Vec::new();
        for ((key, (stamp, size)), exists) in
            stamped.into_iter().zip(self.send(&get_existence).await?)
        {
            if exists || size == 0 {
                live.push((key, stamp));
            } else {
                self.discard(&key, stamp.build).await?;
            }
        }
        Ok(live)
    }

    async fn update(&self, key: &IndexKey, update: Update) -> Result<bool> {
        let mut call = self.prepare(&UPDATE, key);
        call.arg(update.from.build).arg(update.from.version).arg(update.to);
        call.arg(update.remove.len());
        for member in &update.remove {
            call.arg(layout::member(member));
        }
        for entry in &update.put {
            call.arg(entry.key.stored()).arg(layout::member(&entry.member));
        }
        self.invoke(&call).await
    }

    fn draft<'a>(&'a self, key: IndexKey, stamp: Stamp) -> Box<dyn Draft + 'a> {
        Box::new(RedisDraft::new(self, key, stamp))
    }

    async fn discard(&self, key: &IndexKey, build: u64) -> Result<()> {
        self.invoke(self.prepare(&DISCARD, key).arg(build)).await
    }

    async fn entries(&self, key: &IndexKey) -> Result<Vec<Entry>> {
        let (mut entries, mut cursor) = (Vec::new(), 0_u64);
        loop {
            let part: Vec<(String, f64)>;
            let mut scan = redis::cmd("ZSCAN");
            scan.arg(self.keys.zset(key)).arg(cursor).arg("COUNT").arg(MEMBERS_PER_COMMAND);
            (cursor, part) = scan.query_async(&mut self.connection.clone()).await?;
            for (member, score) in part {
                let member = layout::parse_member(&member)?;
                entries.push(Entry { key: SortKey::from_stored(score), member, author: None });
            }
            if cursor == 0 {
                return Ok(entries);
            }
        }
    }

    async fn topics(&self, cursor: &str) -> Result<(Vec<TopicId>, String)> {
        let cursor: u64 =
            if cursor.is_empty() { 0 } else { cursor.parse().map_err(|_| IndexError::Cursor)? };
        let mut scan = redis::cmd("SCAN");
        scan.arg(cursor).arg("MATCH").arg(self.keys.stamps_pattern()).arg("COUNT").arg(500);
        let (next, keys): (u64, Vec<String>) =
            scan.query_async(&mut self.connection.clone()).await?;
        let topics = keys.iter().filter_map(|key| self.keys.topic_of_stamps(key)).collect();
        Ok((topics, if next == 0 { String::new() } else { next.to_string() }))
    }
}
