//! One Redis that holds every key.

use parking_lot::RwLock;
use redis::{ConnectionInfo, RedisResult, aio::ConnectionManager};

use super::settings::connect;

pub(super) struct Single {
    info: ConnectionInfo,
    connection: RwLock<ConnectionManager>,
}

impl Single {
    pub fn new(info: ConnectionInfo) -> RedisResult<Self> {
        Ok(Self { connection: RwLock::new(connect(info.clone())?), info })
    }

    pub fn connection(&self) -> ConnectionManager {
        self.connection.read().clone()
    }

    pub async fn check(&self) -> RedisResult<()> {
        let result = redis::cmd("PING").exec_async(&mut self.connection()).await;
        // The manager connects again after an I/O error, but never after a refused login.
        if result.as_ref().is_err_and(|error| !error.is_io_error()) {
            *self.connection.write() = connect(self.info.clone())?;
        }
        result
    }
}
