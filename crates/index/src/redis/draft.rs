//! A build is written under a key of its own, which a script then swaps in.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use redis::Script;
use upthread_domain::Entry;

use super::{Connection, MEMBERS_PER_COMMAND, RedisIndexes, SWAP, layout};
use crate::{Draft, IndexKey, Result, Stamp};

/// How long the unfinished build of a dead worker lingers.
const UNFINISHED_LIFE_SECONDS: i64 = 60;

static ADD: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("add.lua")));

pub(super) struct RedisDraft<'a> {
    indexes: &'a RedisIndexes,
    key: IndexKey,
    stamp: Stamp,
    unfinished: String,
    size: usize,
}

impl<'a> RedisDraft<'a> {
    pub fn new(indexes: &'a RedisIndexes, key: IndexKey, stamp: Stamp) -> Self {
        let unfinished = indexes.keys.unfinished(&key.list.topic, fastrand::u64(..));
        Self { indexes, key, stamp, unfinished, size: 0 }
    }

    /// Sets the expiry in the same step, so that a crash can't leave a key that stays for ever.
    async fn send(&self, part: &[Entry]) -> Result<()> {
        let members = part.iter().map(|entry| (entry.key.stored(), layout::member(&entry.member)));
        match &self.indexes.connection {
            Connection::Single(redis) => {
                let mut add = redis::pipe();
                add.atomic().cmd("ZADD").arg(&self.unfinished);
                for member in members {
                    add.arg(member);
                }
                add.expire(&self.unfinished, UNFINISHED_LIFE_SECONDS);
                Ok(add.exec_async(&mut redis.connection()?).await?)
            }
            // A script costs Redis more than MULTI, but is redirected as one command.
            Connection::Cluster(cluster) => {
                let mut add = ADD.key(&self.unfinished);
                add.arg(UNFINISHED_LIFE_SECONDS);
                for member in members {
                    add.arg(member);
                }
                Ok(add.invoke_async(&mut cluster.route(&self.unfinished).await?).await?)
            }
        }
    }
}

#[async_trait]
impl Draft for RedisDraft<'_> {
    async fn add(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.size += entries.len();
        // Together, so that each part is written out while Redis takes the one before.
        try_join_all(entries.chunks(MEMBERS_PER_COMMAND).map(|part| self.send(part)))
            .await
            .map(drop)
    }

    async fn swap(self: Box<Self>) -> Result<bool> {
        let Self { indexes, key, stamp, unfinished, size } = *self;
        let mut call = indexes.prepare(&SWAP, &key);
        call.key(unfinished).arg(stamp.build).arg(stamp.version.0).arg(layout::as_of(stamp));
        indexes.invoke(&key, call.arg(size)).await
    }
}
