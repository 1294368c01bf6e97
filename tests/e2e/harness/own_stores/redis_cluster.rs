use std::time::Duration;

use super::{Authority, RedisServer, free_port};
use crate::harness::eventually;

/// Three masters, and any replicas after them.
pub struct RedisCluster {
    pub nodes: Vec<RedisServer>,
}

impl RedisCluster {
    pub async fn start(authority: Option<&Authority>) -> Self {
        let mut cluster = Self { nodes: Vec::new() };
        for (first, last) in [("0", "5460"), ("5461", "10922"), ("10923", "16383")] {
            let node = cluster.join(authority).await;
            node.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]).await;
        }
        for node in &cluster.nodes {
            eventually("the cluster forms", async || {
                node.command::<String>(&["CLUSTER", "INFO"]).await.contains("cluster_state:ok")
            })
            .await;
        }
        cluster
    }

    async fn join(&mut self, authority: Option<&Authority>) -> &RedisServer {
        let bus = free_port().to_string();
        let settings =
            format!("cluster-enabled yes\ncluster-port {bus}\nrepl-diskless-sync-delay 0");
        let node = RedisServer::start(authority, &settings).await;
        node.command::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(self.nodes.len() + 1).to_string()])
            .await;
        for other in &self.nodes {
            other
                .command::<()>(&["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string(), &bus])
                .await;
        }
        self.nodes.push(node);
        self.nodes.last().unwrap()
    }

    /// Adds a replica of this master, as the last node.
    pub async fn replicate(&mut self, master: usize) {
        let id = self.id(master).await;
        let replica = self.join(None).await;
        eventually("the replica meets the cluster", async || {
            replica.command::<String>(&["CLUSTER", "INFO"]).await.contains("cluster_state:ok")
        })
        .await;
        replica.command::<()>(&["CLUSTER", "REPLICATE", &id]).await;
        eventually("the replica is in step", async || {
            replica
                .command::<String>(&["INFO", "replication"])
                .await
                .contains("master_link_status:up")
        })
        .await;
    }

    /// Only two seeds, so that a master has to be discovered.
    pub fn flags(&self) -> [String; 2] {
        [
            "--redis-cluster".into(),
            format!("--redis-url={},{}", self.nodes[0].url, self.nodes[1].url),
        ]
    }

    /// The node that holds a topic's indexes.
    pub async fn holder(&self, topic: &str) -> Option<usize> {
        for (number, node) in self.nodes.iter().enumerate() {
            let keys: Vec<String> = node.command(&["KEYS", &format!("*{{{topic}}}#live")]).await;
            if !keys.is_empty() {
                return Some(number);
            }
        }
        None
    }

    /// Moves a topic's slot as `redis-cli` does, but slowly, so that clients meet every stage.
    pub async fn migrate(&self, topic: &str, from: usize, to: usize) {
        let (source, target) = (&self.nodes[from], &self.nodes[to]);
        let (source_id, target_id) = (self.id(from).await, self.id(to).await);
        let slot = source.command::<u16>(&["CLUSTER", "KEYSLOT", topic]).await.to_string();
        target.command::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &source_id]).await;
        source.command::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &target_id]).await;
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let keys: Vec<String> = source.command(&["CLUSTER", "GETKEYSINSLOT", &slot, "1"]).await;
            let Some(key) = keys.first() else { break };
            source
                .command::<()>(&[
                    "MIGRATE",
                    "127.0.0.1",
                    &target.port.to_string(),
                    key,
                    "0",
                    "10000",
                ])
                .await;
        }
        for node in [target, source].into_iter().chain(&self.nodes) {
            node.command::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &target_id]).await;
        }
        // Or news of this move could overtake the next, and undo it.
        let info: String = target.command(&["CLUSTER", "INFO"]).await;
        let epoch = info.lines().find(|line| line.starts_with("cluster_current_epoch")).unwrap();
        for node in &self.nodes {
            eventually("every node has heard", async || {
                node.command::<String>(&["CLUSTER", "INFO"]).await.lines().any(|line| line == epoch)
            })
            .await;
        }
    }

    async fn id(&self, node: usize) -> String {
        self.nodes[node].command(&["CLUSTER", "MYID"]).await
    }
}
