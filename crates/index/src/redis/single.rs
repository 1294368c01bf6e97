//! One Redis that holds every key, at a fixed address or wherever Sentinels say that it is.

use std::io;

use futures_util::future::select_ok;
use parking_lot::RwLock;
use redis::{ConnectionAddr, ConnectionInfo, RedisResult, aio::ConnectionManager};

use super::settings::{connect, moved};

/// No such key is ever set. To delete it is a write that only a replica refuses, even when full.
const PROBE_KEY: &str = "upthread:probe";

pub(super) struct Single {
    /// With Sentinels, its host is the master's name.
    info: ConnectionInfo,
    sentinels: Vec<ConnectionInfo>,
    /// `None` until a Sentinel has named a master.
    connection: RwLock<Option<ConnectionManager>>,
}

impl Single {
    pub fn new(info: ConnectionInfo, sentinels: Vec<ConnectionInfo>) -> RedisResult<Self> {
        let connection = sentinels.is_empty().then(|| connect(info.clone())).transpose()?;
        Ok(Self { connection: RwLock::new(connection), info, sentinels })
    }

    pub fn connection(&self) -> RedisResult<ConnectionManager> {
        let unknown = || io::Error::other("no Sentinel has named a master that takes writes");
        Ok(self.connection.read().clone().ok_or_else(unknown)?)
    }

    /// The manager connects again only after an I/O error. A server that is demoted, is silent or has
    /// refused a login gives none, and its name may lead to another by now.
    pub async fn check(&self) -> RedisResult<()> {
        let checked = async { probe(self.connection()?).await }.await;
        if checked.is_ok() {
            return Ok(());
        }
        if self.sentinels.is_empty() {
            *self.connection.write() = Some(connect(self.info.clone())?);
            return checked.map(drop);
        }
        // The first that takes a write, since a Sentinel may be out of reach or out of date.
        let masters = self.sentinels.iter().map(|sentinel| Box::pin(self.master_by(sentinel)));
        let master = select_ok(masters).await?.0;
        *self.connection.write() = Some(master);
        Ok(())
    }

    async fn master_by(&self, sentinel: &ConnectionInfo) -> RedisResult<ConnectionManager> {
        let name = match self.info.addr() {
            ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => host.as_str(),
            _ => "",
        };
        let mut ask = redis::cmd("SENTINEL");
        ask.arg("GET-MASTER-ADDR-BY-NAME").arg(name);
        let master: Option<(String, u16)> =
            ask.query_async(&mut connect(sentinel.clone())?).await?;
        let unknown = || io::Error::other("the Sentinel has no master of the name in --redis-url");
        let (host, port) = master.ok_or_else(unknown)?;
        probe(connect(moved(&self.info, &host, port))?).await
    }
}

async fn probe(mut connection: ConnectionManager) -> RedisResult<ConnectionManager> {
    redis::cmd("DEL").arg(PROBE_KEY).exec_async(&mut connection).await.map(|()| connection)
}
