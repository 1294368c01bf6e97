use std::{
    env, fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::Path,
    process::{Command, Output},
};

use tempfile::TempDir;

use super::{Authority, PASSWORD, free_port};

const NOBODY: u32 = 65_534;

/// Takes only TLS and a password. Stopped when dropped.
pub struct SecuredPostgres {
    pub port: u16,
    folder: TempDir,
    /// PostgreSQL refuses to run as root.
    owner: Option<u32>,
}

impl SecuredPostgres {
    pub fn start(authority: &Authority) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let owner = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), owner, owner).unwrap();
        let postgres = Self { port: free_port(), folder, owner };

        postgres.write("password", PASSWORD.as_bytes());
        postgres.must_run(
            "initdb",
            "-D data -U upthread --pwfile password -E UTF8 --no-locale --no-sync",
        );
        for name in ["server.crt", "server.key"] {
            postgres.write(&format!("data/{name}"), &fs::read(authority.path(name)).unwrap());
        }
        postgres.write("data/pg_hba.conf", b"hostssl all all 127.0.0.1/32 scram-sha-256\n");
        let settings = format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on\n",
            postgres.port
        );
        postgres.write("data/postgresql.auto.conf", settings.as_bytes());
        postgres.must_run("pg_ctl", "start -w -D data -l log");
        postgres
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&path, self.owner, self.owner).unwrap();
    }

    fn must_run(&self, program: &str, arguments: &str) {
        let output = self.run(program, arguments);
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        assert!(output.status.success(), "{output:?}\n{log}");
    }

    fn run(&self, program: &str, arguments: &str) -> Output {
        let programs = env::var("UPTHREAD_TEST_POSTGRES_BIN").expect("use tests/run");
        let mut command = Command::new(Path::new(&programs).join(program));
        if let Some(owner) = self.owner {
            command.uid(owner).gid(owner);
        }
        command.args(arguments.split(' ')).current_dir(&self.folder).output().unwrap()
    }
}

impl Drop for SecuredPostgres {
    fn drop(&mut self) {
        self.run("pg_ctl", "stop -m immediate -D data");
    }
}
