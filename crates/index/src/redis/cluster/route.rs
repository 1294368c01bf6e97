//! Follows a slot while it moves between nodes.

use std::time::Duration;

use redis::{
    Cmd, ErrorKind, Pipeline, RedisFuture, RedisResult, ServerErrorKind, Value, aio::ConnectionLike,
};
use tokio::time::{sleep, timeout};

use super::{Cluster, Node};
use crate::redis::settings::DEADLINE;

/// Few, because a migration can take minutes and callers have a fallback.
const RETRIES: usize = 5;
const PAUSE: Duration = Duration::from_millis(5);

/// Stays with the node that it was last sent to, so a script is loaded where it was missed.
pub struct Route<'a> {
    cluster: &'a Cluster,
    pub node: Node,
    /// The node is still importing the slot, and serves it only after `ASKING`.
    is_asking: bool,
}

impl<'a> Route<'a> {
    pub fn new(cluster: &'a Cluster, node: Node) -> Self {
        Self { cluster, node, is_asking: false }
    }

    /// Repeats only what a node has refused to run, so nothing is applied twice.
    async fn follow(&mut self, command: &Cmd) -> RedisResult<Value> {
        for _ in 0..RETRIES {
            let error = match self.send(command).await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::Server(kind @ (ServerErrorKind::Moved | ServerErrorKind::Ask)) => {
                    let target = error.redirect_node().and_then(|(target, _)| self.peer(target));
                    self.node = target.ok_or(error)?;
                    self.is_asking = kind == ServerErrorKind::Ask;
                    if !self.is_asking {
                        self.cluster.doubt_slots();
                    }
                }
                // Some of a script's keys have moved, and some have not.
                ErrorKind::Server(ServerErrorKind::TryAgain) => sleep(PAUSE).await,
                ErrorKind::Server(ServerErrorKind::NoScript) => return Err(error),
                _ => {
                    self.cluster.doubt_slots();
                    return Err(error);
                }
            }
        }
        self.send(command).await
    }

    async fn send(&self, command: &Cmd) -> RedisResult<Value> {
        let mut connection = self.cluster.connection(&self.node)?;
        if !self.is_asking {
            return connection.req_packed_command(command).await?.extract_error();
        }
        // In one pipeline, or another caller's command could come between them.
        let mut both = redis::pipe();
        both.cmd("ASKING").add_command(command.clone());
        let mut replies = connection.req_packed_commands(&both, 0, 2).await?;
        replies.pop().unwrap_or(Value::Nil).extract_error()
    }

    fn peer(&self, address: &str) -> Option<Node> {
        let (host, port) = address.rsplit_once(':')?;
        Some(self.node.peer(host, port.parse().ok()?))
    }
}

impl ConnectionLike for Route<'_> {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        Box::pin(async {
            timeout(DEADLINE, self.follow(command)).await.map_err(std::io::Error::from)?
        })
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        _: &'a Pipeline,
        _: usize,
        _: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        Box::pin(async { Err((ErrorKind::Client, "a pipeline can't follow a slot").into()) })
    }

    fn get_db(&self) -> i64 {
        0
    }
}
