//! Servers that one test starts for itself, because the shared ones are not set up its way.

mod authority;
mod pooler;
mod postgres;
mod redis_cluster;
mod redis_server;

use std::{
    net::TcpListener,
    os::unix::fs::{MetadataExt, chown},
    path::Path,
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
};

pub use authority::Authority;
pub use pooler::Pooler;
pub use postgres::PostgresServer;
pub use redis_cluster::RedisCluster;
pub use redis_server::RedisServer;
use tokio::process::Command;

use super::storage::{self, Stores};

/// It has characters that a URL must encode.
const PASSWORD: &str = "hunter2/@,#";
pub const PASSWORD_IN_URL: &str = "hunter2%2F%40%2C%23";

/// The flag for the shared PostgreSQL, without the one for the shared Redis.
pub fn database_flag(stores: &Stores) -> String {
    let flags = storage::flags(Some(stores), Path::new(""));
    flags.into_iter().find(|flag| flag.starts_with("--database-url")).unwrap()
}

/// PostgreSQL and PgBouncer refuse to run as root, so root gives the folder and the command to `nobody`.
fn owner_of(folder: &Path) -> Option<u32> {
    const NOBODY: u32 = 65_534;
    let owner = [0, NOBODY].contains(&folder.metadata().unwrap().uid()).then_some(NOBODY);
    chown(folder, owner, owner).unwrap();
    owner
}

fn command_in(folder: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    if let Some(owner) = owner_of(folder) {
        command.uid(owner).gid(owner);
    }
    command.current_dir(folder);
    command
}

/// Never the same one twice, and below those that `tests/run` and clients take.
fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(10_000..19_000).into());
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
