use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, chown},
    path::Path,
};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Authority, PASSWORD, command_in, free_port, owner_of};
use crate::harness::eventually;

const INITDB: &str = "-D data -U upthread -E UTF8 --no-locale --no-sync";
const CRASH: &str = "stop -m immediate -D data";

/// Stopped when dropped.
pub struct PostgresServer {
    pub port: u16,
    folder: TempDir,
}

impl PostgresServer {
    pub async fn primary() -> Self {
        let postgres = Self::new();
        postgres.run("initdb", INITDB).await;
        postgres.start("").await
    }

    /// Takes only TLS and a password.
    pub async fn secured(authority: &Authority) -> Self {
        let postgres = Self::new();
        postgres.write("password", PASSWORD.as_bytes());
        postgres.run("initdb", &format!("{INITDB} --pwfile password")).await;
        for name in ["server.crt", "server.key"] {
            postgres.write(&format!("data/{name}"), &fs::read(authority.path(name)).unwrap());
        }
        postgres.write("data/pg_hba.conf", b"hostssl all all 127.0.0.1/32 scram-sha-256\n");
        postgres.start("ssl = on").await
    }

    /// A copy of this server that follows it by streaming replication, from the given address.
    pub async fn standby(&self, through: &str) -> Self {
        let (standby, port) = (Self::new(), self.port);
        let copy = format!("-D data -h 127.0.0.1 -p {port} -U upthread -c fast --no-sync");
        standby.run("pg_basebackup", &copy).await;
        standby.write("data/standby.signal", b"");
        standby.start(&format!("primary_conninfo = 'postgres://upthread@{through}'")).await
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Without a database.
    pub fn url(&self) -> String {
        format!("postgres://upthread@{}", self.address())
    }

    pub async fn promote(&self) {
        self.run("pg_ctl", "promote -w -D data").await;
    }

    pub async fn crash(&self) {
        self.run("pg_ctl", CRASH).await;
    }

    /// Runs a statement, and gives the text in the first column of each row.
    pub async fn sql(&self, sql: &str) -> Vec<String> {
        let mut connection = PgConnection::connect(&(self.url() + "/postgres")).await.unwrap();
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap()
    }

    pub async fn pause_replay(&self) {
        self.sql("SELECT pg_wal_replay_pause()::text").await;
        let state = "SELECT pg_get_wal_replay_pause_state()";
        eventually("replay is paused", async || self.sql(state).await == ["paused"]).await;
    }

    pub async fn resume_replay(&self) {
        self.sql("SELECT pg_wal_replay_resume()::text").await;
    }

    /// Returns once this standby has all that the primary had at the call.
    pub async fn catch_up_with(&self, primary: &Self) {
        let end = primary.sql("SELECT pg_current_wal_flush_lsn()::text").await.remove(0);
        let is_there = format!("SELECT (pg_last_wal_replay_lsn() >= '{end}')::text");
        eventually("the standby catches up", async || self.sql(&is_there).await == ["true"]).await;
    }

    fn new() -> Self {
        Self { port: free_port(), folder: tempfile::tempdir().unwrap() }
    }

    async fn start(self, more_settings: &str) -> Self {
        let settings = format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''
             wal_keep_size = 256MB\nwal_retrieve_retry_interval = 200ms\n{more_settings}\n",
            self.port
        );
        self.write("data/postgresql.auto.conf", settings.as_bytes());
        self.run("pg_ctl", "start -w -D data -l log").await;
        self
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let (path, owner) = (self.folder.path().join(name), owner_of(self.folder.path()));
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&path, owner, owner).unwrap();
    }

    async fn run(&self, program: &str, arguments: &str) {
        let output = self.command(program, arguments).output().await.unwrap();
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        assert!(output.status.success(), "{output:?}\n{log}");
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let programs = env::var("UPTHREAD_TEST_POSTGRES_BIN").expect("use tests/run");
        let mut command = command_in(self.folder.path(), &Path::new(&programs).join(program));
        command.args(arguments.split(' '));
        command
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        _ = self.command("pg_ctl", CRASH).into_std().output();
    }
}
