use std::{fs, process::Stdio};

use redis::{Client, FromRedisValue, TlsCertificates};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{Authority, PASSWORD, PASSWORD_IN_URL, free_port};
use crate::harness::eventually;

/// A `redis-server`, killed when dropped.
pub struct RedisServer {
    pub port: u16,
    pub url: String,
    client: Client,
    child: Child,
    folder: TempDir,
}

impl RedisServer {
    /// With an authority, it takes only TLS and a password.
    pub async fn start(authority: Option<&Authority>, more_settings: &str) -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let (url, settings) = match authority {
            None => (format!("redis://127.0.0.1:{port}"), format!("port {port}")),
            Some(authority) => (
                format!("rediss://:{PASSWORD_IN_URL}@127.0.0.1:{port}"),
                format!(
                    "port 0\ntls-port {port}\ntls-cluster yes\ntls-auth-clients no\nrequirepass {PASSWORD:?}
                     tls-cert-file {:?}\ntls-key-file {:?}\ntls-ca-cert-file {:?}",
                    authority.path("server.crt"),
                    authority.path("server.key"),
                    authority.ca(),
                ),
            ),
        };
        let settings =
            format!("bind 127.0.0.1\nsave ''\nlogfile log\n{settings}\n{more_settings}\n");
        fs::write(folder.path().join("redis.conf"), settings).unwrap();

        let client = match authority.map(|authority| fs::read(authority.ca()).unwrap()) {
            None => Client::open(url.as_str()),
            root_cert => Client::build_with_tls(
                url.as_str(),
                TlsCertificates { client_tls: None, root_cert },
            ),
        };
        let child = spawn(&folder).await;
        Self { port, url, client: client.unwrap(), child, folder }
    }

    /// A Sentinel that watches this server as `Main`, and needs no other to agree.
    pub async fn sentinel(&self) -> Self {
        let settings = format!(
            "sentinel monitor Main 127.0.0.1 {} 1\nsentinel down-after-milliseconds Main 1000
             sentinel failover-timeout Main 3000",
            self.port
        );
        Self::start(None, &settings).await
    }

    /// Returns once it has the master's keys.
    pub async fn follow(&self, master: &Self) {
        master.command::<()>(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"]).await;
        self.command::<()>(&["REPLICAOF", "127.0.0.1", &master.port.to_string()]).await;
        eventually("Redis follows its master", async || {
            self.command::<String>(&["INFO", "replication"]).await.contains("master_link_status:up")
        })
        .await;
    }

    pub async fn promote(&self) {
        self.command::<()>(&["REPLICAOF", "NO", "ONE"]).await;
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    /// After `kill`, with no keys and no scripts.
    pub async fn restart(&mut self) {
        self.child = spawn(&self.folder).await;
    }

    /// As when its machine is gone: connections stay open, and nothing answers.
    pub async fn hang(&self) {
        let pid = self.child.id().unwrap().to_string();
        Command::new("sh").args(["-c", "kill -STOP $0", &pid]).status().await.unwrap();
    }

    pub async fn command<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let config = redis::AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let connection = self.client.get_multiplexed_async_connection_with_config(&config).await;
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection.unwrap()).await.unwrap()
    }
}

async fn spawn(folder: &TempDir) -> Child {
    let log = folder.path().join("log");
    fs::write(&log, "").unwrap();
    let mut command = Command::new("redis-server");
    command.arg("./redis.conf").current_dir(folder).stdout(Stdio::null()).kill_on_drop(true);
    let settings = fs::read_to_string(folder.path().join("redis.conf")).unwrap();
    command.args(settings.contains("sentinel monitor").then_some("--sentinel"));
    let mut child = command.spawn().unwrap();
    eventually("Redis starts", async || {
        let log = fs::read_to_string(&log).unwrap();
        assert!(child.try_wait().unwrap().is_none(), "{log}");
        log.contains("Ready to accept connections") || log.contains("+monitor")
    })
    .await;
    child
}
