//! A server in a process of its own, and what Linux knows of it.

use std::{fs, path::Path, process::Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use crate::api::Api;

/// The unit of times in /proc, whatever the kernel's own rate.
const TICKS_PER_SECOND: f64 = 100.0;

/// A child process, which is killed when this is dropped.
pub struct Process {
    pub url: String,
    pub api: Api,
    pid: u32,
    child: Child,
    _stdout: Lines<BufReader<ChildStdout>>,
    _policy: Option<TempDir>,
}

/// A command that inherits no settings from the environment.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    command
}

impl Process {
    /// Starts a server with the built-in policy.
    pub async fn upthread(program: &Path, flags: &[String]) -> Result<Self> {
        Self::start(command(program).args(["serve", "--listen=127.0.0.1:0"]).args(flags)).await
    }

    /// Starts a server with this `boards.toml` in place of the built-in one.
    pub async fn with_boards(program: &Path, flags: &[String], boards: &str) -> Result<Self> {
        let policy = tempfile::tempdir()?;
        let init = command(program).arg("init").arg(policy.path()).output().await?;
        ensure!(init.status.success(), "init failed");
        fs::write(policy.path().join("boards.toml"), boards)?;
        let mut serve = command(program);
        serve.args(["serve", "--listen=127.0.0.1:0", "--formulas"]).arg(policy.path()).args(flags);
        Ok(Self { _policy: Some(policy), ..Self::start(&mut serve).await? })
    }

    pub async fn start(command: &mut Command) -> Result<Self> {
        let program = command.as_std().get_program().to_owned();
        let mut child = command.spawn().with_context(|| format!("starting {program:?}"))?;
        let pid = child.id().context("the server ended at once")?;
        let mut stdout = BufReader::new(child.stdout.take().context("no output")?).lines();
        let url = loop {
            let line = stdout.next_line().await?.context("the server ended before it listened")?;
            if let Some(url) = line.strip_prefix("Listening on ") {
                break url.to_owned();
            }
        };
        Ok(Self { api: Api::connect(&url).await?, url, pid, child, _stdout: stdout, _policy: None })
    }

    pub async fn kill(&mut self) -> Result<()> {
        Ok(self.child.kill().await?)
    }

    /// User and system time, over all threads.
    pub fn cpu_microseconds(&self) -> Result<f64> {
        cpu_microseconds(self.pid)
    }

    pub fn resident_megabytes(&self) -> Result<f64> {
        megabytes(self.pid, "VmRSS:")
    }

    /// The peak since the last call or, where the kernel can't reset it, since the start.
    pub fn take_peak_megabytes(&self) -> Result<f64> {
        let peak = peak_megabytes(self.pid)?;
        _ = fs::write(format!("/proc/{}/clear_refs", self.pid), "5");
        Ok(peak)
    }
}

pub fn cpu_microseconds(pid: u32) -> Result<f64> {
    Ok(Stat::of(pid)?.own)
}

/// Of a process's parent and of all that parent's children, running or ended.
pub fn family_cpu_microseconds(pid: u32) -> Result<f64> {
    let parent = Stat::of(pid)?.parent;
    let pids =
        fs::read_dir("/proc")?.filter_map(|one| one.ok()?.file_name().to_str()?.parse().ok());
    let running = pids.filter_map(|pid| Stat::of(pid).ok()).filter(|stat| stat.parent == parent);
    let running: f64 = running.map(|stat| stat.own).sum();
    let Stat { own, ended_children, .. } = Stat::of(parent)?;
    Ok(own + running + ended_children)
}

/// Its times are user and system time together, in microseconds.
struct Stat {
    parent: u32,
    own: f64,
    ended_children: f64,
}

impl Stat {
    fn of(pid: u32) -> Result<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
        let (_, rest) = stat.rsplit_once(')').context("an unknown form of /proc/PID/stat")?;
        let fields = rest.split_whitespace().skip(1).take(14).map(str::parse::<f64>);
        let fields = fields.collect::<Result<Vec<_>, _>>()?;
        ensure!(fields.len() == 14, "an unknown form of /proc/PID/stat");
        let time = |at: usize| (fields[at] + fields[at + 1]) / TICKS_PER_SECOND * 1e6;
        Ok(Self { parent: fields[0] as u32, own: time(10), ended_children: time(12) })
    }
}

pub fn peak_megabytes(pid: u32) -> Result<f64> {
    megabytes(pid, "VmHWM:")
}

fn megabytes(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    let kibibytes: f64 = value.with_context(|| format!("no {field} for process {pid}"))?.parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}
