//! A cluster's nodes, and which of them is master of which slots.
//!
//! The `redis` crate's own cluster client holds up every command while it asks for the slots,
//! which takes seconds if one node hangs. Here each node has a connection like a single Redis's,
//! and the slots are refreshed beside the commands, by the health probe.

mod route;
mod slots;

use std::{
    collections::{BTreeSet, HashMap},
    mem::discriminant,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::future::{select_ok, try_join_all};
use parking_lot::RwLock;
use redis::{ConnectionAddr, ConnectionInfo, RedisResult, aio::ConnectionManager};
use route::Route;
use slots::{Node, Slots};

use super::settings::{connect, moved};
use crate::{IndexError, Result};

pub(super) struct Cluster {
    /// The first seed, whose password and TLS settings serve for every node.
    template: ConnectionInfo,
    seeds: Vec<Node>,
    connections: RwLock<HashMap<Node, ConnectionManager>>,
    slots: RwLock<Option<Arc<Slots>>>,
    /// A redirection or a failure suggests that `slots` is out of date.
    is_stale: AtomicBool,
}

impl Cluster {
    pub fn new(seeds: &[ConnectionInfo]) -> Result<Self> {
        let unlike = || {
            let rule =
                "a cluster's URLs must each have a host, and the same scheme, user and password";
            IndexError::Settings(rule.into())
        };
        let template = seeds.first().ok_or_else(unlike)?;
        let node = |seed: &ConnectionInfo| match seed.addr() {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }
                if are_alike(seed, template) =>
            {
                Ok(Node { host: host.as_str().into(), port: *port })
            }
            _ => Err(unlike()),
        };
        Ok(Self {
            template: template.clone(),
            seeds: seeds.iter().map(node).collect::<Result<_>>()?,
            connections: RwLock::default(),
            slots: RwLock::default(),
            is_stale: AtomicBool::new(false),
        })
    }

    /// For commands whose keys are all in this key's slot.
    pub async fn route(&self, key: &str) -> RedisResult<Route<'_>> {
        let master = self.slots().await?.master_of(key).inspect_err(|_| self.doubt_slots())?;
        Ok(Route::new(self, master))
    }

    /// Refreshes the slots if they are in doubt, and fails unless every master answers.
    pub async fn check(&self) -> RedisResult<()> {
        let check = async {
            let slots = if self.is_stale.swap(false, Ordering::Relaxed) {
                self.discover().await?
            } else {
                self.slots().await?
            };
            let pings = slots.masters().into_iter().map(|node| async move {
                redis::cmd("PING").exec_async(&mut self.connection(&node)?).await
            });
            try_join_all(pings).await.map(drop)
        };
        check.await.inspect_err(|error| {
            self.doubt_slots();
            // A manager connects again after an I/O error, but never after a refused login or a silence.
            if !error.is_io_error() || error.is_timeout() {
                self.connections.write().clear();
            }
        })
    }

    /// Takes the first answer, so that a hung node delays nothing.
    pub async fn discover(&self) -> RedisResult<Arc<Slots>> {
        // Never empty, on which `select_ok` would panic: there is a seed.
        let mut nodes: BTreeSet<_> = self.seeds.iter().cloned().collect();
        nodes.extend(self.slots.read().iter().flat_map(|slots| slots.masters()));
        let answers = nodes
            .into_iter()
            .map(|node| Box::pin(async move { Slots::ask(&node, self.connection(&node)?).await }));
        let slots = Arc::new(select_ok(answers).await?.0);

        let masters = slots.masters();
        self.connections
            .write()
            .retain(|node, _| masters.contains(node) || self.seeds.contains(node));
        *self.slots.write() = Some(slots.clone());
        Ok(slots)
    }

    pub fn connection(&self, node: &Node) -> RedisResult<ConnectionManager> {
        if let Some(connection) = self.connections.read().get(node) {
            return Ok(connection.clone());
        }
        let connection = connect(moved(&self.template, &node.host, node.port))?;
        Ok(self.connections.write().entry(node.clone()).or_insert(connection).clone())
    }

    async fn slots(&self) -> RedisResult<Arc<Slots>> {
        let known = self.slots.read().clone();
        match known {
            Some(slots) => Ok(slots),
            None => self.discover().await,
        }
    }

    fn doubt_slots(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
    }
}

fn are_alike(one: &ConnectionInfo, other: &ConnectionInfo) -> bool {
    let (login, other_login) = (one.redis_settings(), other.redis_settings());
    discriminant(one.addr()) == discriminant(other.addr())
        && login.username() == other_login.username()
        && login.password() == other_login.password()
}
