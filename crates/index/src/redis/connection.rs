//! Plain commands, sent to one Redis or to a cluster.

use futures_util::future::try_join_all;
use redis::{Cmd, FromRedisValue, ScriptInvocation, aio::ConnectionManager};

use super::{MEMBERS_PER_COMMAND, RedisSettings, cluster::Cluster, single::Single};
use crate::{IndexError, Result};

pub(super) enum Connection {
    Single(Single),
    Cluster(Cluster),
}

impl Connection {
    pub fn new(settings: &RedisSettings<'_>) -> Result<Self> {
        match (settings.cluster, settings.sentinels) {
            (true, None) => Ok(Self::Cluster(Cluster::new(&settings.resolve_all(settings.url)?)?)),
            (true, Some(_)) => Err(IndexError::Settings("a cluster has no Sentinels".into())),
            (false, sentinels) => {
                let sentinels = sentinels.map_or(Ok(Vec::new()), |urls| settings.resolve_all(urls));
                Ok(Self::Single(Single::new(settings.resolve(settings.url)?, sentinels?)?))
            }
        }
    }

    /// Fails if any master is out of reach. Recovery depends on it being called regularly.
    pub async fn check(&self) -> Result<()> {
        match self {
            Self::Single(redis) => Ok(redis.check().await?),
            Self::Cluster(cluster) => Ok(cluster.check().await?),
        }
    }

    pub async fn query<T: FromRedisValue>(&self, key: &str, command: &Cmd) -> Result<T> {
        Ok(match self {
            Self::Single(redis) => command.query_async(&mut redis.connection()?).await?,
            Self::Cluster(cluster) => command.query_async(&mut cluster.route(key).await?).await?,
        })
    }

    /// `key` gives any one of the script's keys.
    pub async fn invoke<T: FromRedisValue>(
        &self,
        key: impl FnOnce() -> String,
        call: &ScriptInvocation<'_>,
    ) -> Result<T> {
        Ok(match self {
            Self::Single(redis) => call.invoke_async(&mut redis.connection()?).await?,
            Self::Cluster(cluster) => call.invoke_async(&mut cluster.route(&key()).await?).await?,
        })
    }

    /// The same command on each key, without waiting in between.
    pub async fn query_each<T: FromRedisValue>(
        &self,
        name: &str,
        keys: &[String],
    ) -> Result<Vec<T>> {
        match self {
            _ if keys.is_empty() => Ok(Vec::new()),
            Self::Single(redis) => {
                let mut pipeline = redis::pipe();
                for key in keys {
                    pipeline.cmd(name).arg(key);
                }
                Ok(pipeline.query_async(&mut redis.connection()?).await?)
            }
            // Any key may be redirected by itself. Those of one node still share its connection.
            Self::Cluster(_) => {
                let queries = keys
                    .iter()
                    .map(|key| async move { self.query(key, redis::cmd(name).arg(key)).await });
                try_join_all(queries).await
            }
        }
    }

    /// All of a ZSET, with scores.
    pub async fn members(&self, key: &str) -> Result<Vec<(String, f64)>> {
        let (mut members, mut cursor, mut last_node) = (Vec::new(), 0_u64, None);
        loop {
            let mut scan = redis::cmd("ZSCAN");
            scan.arg(key).arg(cursor).arg("COUNT").arg(MEMBERS_PER_COMMAND);
            let ((next, part), node): ((u64, Vec<(String, f64)>), _) = match self {
                Self::Single(redis) => (scan.query_async(&mut redis.connection()?).await?, None),
                Self::Cluster(cluster) => {
                    let mut route = cluster.route(key).await?;
                    (scan.query_async(&mut route).await?, Some(route.node))
                }
            };
            if cursor != 0 && node != last_node {
                // The key has moved, and one node's cursor would skip members on another.
                (members, cursor) = (Vec::new(), 0);
                continue;
            }
            members.extend(part);
            if next == 0 {
                return Ok(members);
            }
            (cursor, last_node) = (next, node);
        }
    }

    /// Some of the keys that match, and a cursor to go on from. Both ends are empty.
    pub async fn scan(&self, pattern: &str, cursor: &str) -> Result<(Vec<String>, String)> {
        let cluster = match self {
            Self::Single(redis) => return scan_node(redis.connection()?, pattern, cursor).await,
            Self::Cluster(cluster) => cluster,
        };
        // Here it is `CURSOR@NODE`. The node is only looked up, since a client may have made it up.
        let (cursor, name) = match cursor {
            "" => ("", ""),
            _ => cursor.split_once('@').ok_or(IndexError::Cursor)?,
        };
        let mut masters = cluster.discover().await?.masters();
        masters.sort_by_key(ToString::to_string);
        let mut rest = masters.iter().skip_while(|node| node.to_string().as_str() < name);
        let Some(node) = rest.next() else { return Ok(Default::default()) };
        // If that master has left, the next one is scanned from its start.
        let cursor = if node.to_string() == name { cursor } else { "" };

        let (keys, next) = scan_node(cluster.connection(node)?, pattern, cursor).await?;
        let next_node = if next.is_empty() { rest.next() } else { Some(node) };
        Ok((keys, next_node.map(|node| format!("{next}@{node}")).unwrap_or_default()))
    }
}

async fn scan_node(
    mut redis: ConnectionManager,
    pattern: &str,
    cursor: &str,
) -> Result<(Vec<String>, String)> {
    let cursor: u64 =
        if cursor.is_empty() { 0 } else { cursor.parse().map_err(|_| IndexError::Cursor)? };
    let mut scan = redis::cmd("SCAN");
    scan.arg(cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(500);
    let (next, keys): (u64, Vec<String>) = scan.query_async(&mut redis).await?;
    Ok((keys, if next == 0 { String::new() } else { next.to_string() }))
}
