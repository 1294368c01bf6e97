mod board;
mod cluster;
mod connection;
mod draft;
mod layout;
mod settings;
mod single;

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use connection::Connection;
use draft::RedisDraft;
use layout::Keys;
use redis::{FromRedisValue, Script, ScriptInvocation};
pub use settings::RedisSettings;
use upthread_domain::{Entry, SortKey, TopicId};

use crate::{Draft, IndexKey, Indexes, Result, Slice, Stamp, Update};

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
    connection: Connection,
    keys: Keys,
    idle_life: Duration,
}

impl RedisIndexes {
    /// Connects on first use, and again after a failure. `database` is the store's identity.
    pub fn new(settings: &RedisSettings<'_>, database: &str, idle_life: Duration) -> Result<Self> {
        Ok(Self { connection: Connection::new(settings)?, keys: Keys::new(database), idle_life })
    }

    /// With the keys and arguments that `prelude.lua` takes.
    fn prepare<'a>(&self, script: &'a Script, key: &IndexKey) -> ScriptInvocation<'a> {
        let mut call = script.key(self.keys.stamps(&key.list.topic));
        call.key(self.keys.zset(key)).arg(layout::field(key));
        call.arg(self.idle_life.as_millis() as u64);
        call
    }

    async fn invoke<T: FromRedisValue>(
        &self,
        key: &IndexKey,
        call: &ScriptInvocation<'_>,
    ) -> Result<T> {
        self.connection.invoke(|| self.keys.stamps(&key.list.topic), call).await
    }
}

#[async_trait]
impl Indexes for RedisIndexes {
    async fn epoch(&self) -> Result<u64> {
        self.connection.check().await?;
        let key = self.keys.epoch();
        if let Some(epoch) = self.connection.query(&key, redis::cmd("GET").arg(&key)).await? {
            return Ok(epoch);
        }
        let (epoch, life) = (fastrand::u64(1..), self.idle_life.as_millis() as u64);
        self.connection
            .query::<()>(&key, redis::cmd("SET").arg((&key, epoch, "NX", "PX", life)))
            .await?;
        Ok(epoch)
    }

    async fn read(&self, key: &IndexKey, from: u32, count: u32) -> Result<Option<Slice>> {
        let reply: Option<(String, Vec<String>)> =
            self.invoke(key, self.prepare(&READ, key).arg(from).arg(count)).await?;
        let Some((stamp, members)) = reply else { return Ok(None) };
        let (stamp, size) = layout::parse_stamp(&stamp)?;
        let members =
            members.iter().map(|text| layout::parse_member(text)).collect::<Result<_>>()?;
        Ok(Some(Slice { stamp, size, members }))
    }

    async fn live(&self, topics: &[TopicId]) -> Result<Vec<(IndexKey, Stamp)>> {
        let hashes: Vec<_> = topics.iter().map(|topic| self.keys.stamps(topic)).collect();
        let hashes: Vec<Vec<(String, String)>> =
            self.connection.query_each("HGETALL", &hashes).await?;
        let (mut stamped, mut zsets) = (Vec::new(), Vec::new());
        for (topic, fields) in topics.iter().zip(hashes) {
            for (field, stamp) in fields {
                let key = layout::parse_field(topic, &field)?;
                zsets.push(self.keys.zset(&key));
                stamped.push((key, layout::parse_stamp(&stamp)?));
            }
        }

        // A hash's fields can't expire one by one, so a stamp outlives its unread ZSET until here.
        let mut live = Vec::new();
        for ((key, (stamp, size)), exists) in
            stamped.into_iter().zip(self.connection.query_each("EXISTS", &zsets).await?)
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
        call.arg(update.from.build).arg(update.from.version.0).arg(update.to.0);
        call.arg(update.remove.len());
        for member in &update.remove {
            call.arg(layout::member(member));
        }
        for entry in &update.put {
            call.arg(entry.key.stored()).arg(layout::member(&entry.member));
        }
        self.invoke(key, &call).await
    }

    fn draft<'a>(&'a self, key: IndexKey, stamp: Stamp) -> Box<dyn Draft + 'a> {
        Box::new(RedisDraft::new(self, key, stamp))
    }

    async fn discard(&self, key: &IndexKey, build: u64) -> Result<()> {
        self.invoke(key, self.prepare(&DISCARD, key).arg(build)).await
    }

    async fn entries(&self, key: &IndexKey) -> Result<Vec<Entry>> {
        let members = self.connection.members(&self.keys.zset(key)).await?;
        let entry = |(member, score): (String, f64)| {
            let member = layout::parse_member(&member)?;
            Ok(Entry { key: SortKey::from_stored(score), member, author: None, has_replies: false })
        };
        members.into_iter().map(entry).collect()
    }

    async fn topics(&self, cursor: &str) -> Result<(Vec<TopicId>, String)> {
        let (keys, next) = self.connection.scan(&self.keys.stamps_pattern(), cursor).await?;
        Ok((keys.iter().filter_map(|key| self.keys.topic_of_stamps(key)).collect(), next))
    }
}
