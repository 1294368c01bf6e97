use std::{env, fs, path::Path, process::Stdio};

use tempfile::TempDir;
use tokio::{net::TcpStream, process::Child};

use super::{command_in, free_port};
use crate::harness::eventually;

/// PgBouncer in transaction mode, and otherwise on its defaults. Killed when dropped.
pub struct Pooler {
    pub address: String,
    _child: Child,
    _folder: TempDir,
}

impl Pooler {
    pub async fn before(postgres: &str) -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let (host, server_port) = postgres.split_once(':').unwrap();
        let settings = format!(
            "[databases]\n* = host={host} port={server_port}\n[pgbouncer]\npool_mode = transaction
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =
             auth_type = trust\nauth_file = users\n"
        );
        fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        fs::write(folder.path().join("users"), r#""upthread" """#).unwrap();

        let program = env::var("UPTHREAD_TEST_PGBOUNCER").expect("use tests/run");
        let mut command = command_in(folder.path(), Path::new(&program));
        let child = command.arg("pgbouncer.ini").stderr(Stdio::null()).kill_on_drop(true).spawn();
        let address = format!("127.0.0.1:{port}");
        eventually("PgBouncer starts", async || TcpStream::connect(&address).await.is_ok()).await;
        Self { address, _child: child.unwrap(), _folder: folder }
    }
}
