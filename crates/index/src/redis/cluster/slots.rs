//! Which master holds a key.

use std::{collections::BTreeSet, fmt, ops::RangeInclusive, sync::Arc};

use crc::{CRC_16_XMODEM, Crc};
use redis::{ErrorKind, RedisResult, Value, aio::ConnectionManager, from_redis_value_ref};

const SLOTS: u16 = 16_384;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub host: Arc<str>,
    pub port: u16,
}

impl Node {
    /// A node that this one has named. No host means its own.
    pub fn peer(&self, host: &str, port: u16) -> Self {
        Self { host: if host.is_empty() { self.host.clone() } else { host.into() }, port }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// Which node serves each range of slots, in order of slot.
pub struct Slots(Vec<(RangeInclusive<u16>, Node)>);

impl Slots {
    pub async fn ask(node: &Node, mut connection: ConnectionManager) -> RedisResult<Self> {
        let rows: Vec<Vec<Value>> =
            redis::cmd("CLUSTER").arg("SLOTS").query_async(&mut connection).await?;
        let mut ranges = Vec::new();
        for row in &rows {
            let [first, last, Value::Array(master), ..] = row.as_slice() else { continue };
            let [host, port, ..] = master.as_slice() else { continue };
            let host: Option<String> = from_redis_value_ref(host)?;
            let master = node.peer(&host.unwrap_or_default(), from_redis_value_ref(port)?);
            ranges.push((from_redis_value_ref(first)?..=from_redis_value_ref(last)?, master));
        }
        // A node that has not joined yet must not outvote those that have.
        if ranges.is_empty() {
            return Err((ErrorKind::Client, "the cluster has no slots assigned").into());
        }
        ranges.sort_by_key(|(slots, _)| *slots.start());
        Ok(Self(ranges))
    }

    pub fn master_of(&self, key: &str) -> RedisResult<Node> {
        let slot = slot(key);
        match self.0.get(self.0.partition_point(|(slots, _)| *slots.end() < slot)) {
            Some((slots, master)) if slots.contains(&slot) => Ok(master.clone()),
            _ => Err((ErrorKind::Client, "no master holds the slot", slot.to_string()).into()),
        }
    }

    pub fn masters(&self) -> Vec<Node> {
        let masters: BTreeSet<_> = self.0.iter().map(|(_, master)| master).collect();
        masters.into_iter().cloned().collect()
    }
}

fn slot(key: &str) -> u16 {
    static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);
    let tag = key.split_once('{').and_then(|(_, rest)| rest.split_once('}')).map(|(tag, _)| tag);
    CRC.checksum(tag.filter(|tag| !tag.is_empty()).unwrap_or(key).as_bytes()) % SLOTS
}

#[cfg(test)]
mod tests {
    use super::slot;

    /// A wrong slot would only be redirected, so no other test would notice.
    #[test]
    fn slots_are_those_of_redis() {
        assert_eq!([slot("123456789"), slot("foo"), slot("a{foo}{b}")], [0x31c3, 12_182, 12_182]);
        assert_ne!(slot("{}foo"), slot(""));
    }
}
