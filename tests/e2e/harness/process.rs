use std::{
    ffi::OsStr,
    process::Stdio,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines},
    net::TcpStream,
    process::{Child, ChildStdout, Command},
};
use tonic::transport::Channel;
use upthread_proto::v1::{
    self, admin_service_client::AdminServiceClient,
    experiment_service_client::ExperimentServiceClient, policy_service_client::PolicyServiceClient,
    rerank_service_client::RerankServiceClient, rescore_service_client::RescoreServiceClient,
    resort_service_client::ResortServiceClient,
};

use super::Clock;

/// A running server, killed when dropped.
pub struct Process {
    child: Child,
    _stdout: Lines<BufReader<ChildStdout>>,
    logged: Arc<Mutex<String>>,
    /// What it printed before it gave its address.
    pub greeting: String,
    pub address: String,
    pub channel: Channel,
}

pub struct Printed {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

fn command(arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_upthread"));
    command.args(arguments).env_clear().kill_on_drop(true);
    command
}

/// Runs a command to its end.
pub async fn upthread(arguments: &[impl AsRef<OsStr>]) -> Printed {
    let output = command(arguments).output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Printed {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

impl Process {
    pub async fn start(arguments: &[impl AsRef<OsStr>]) -> Self {
        Self::start_by(None, arguments).await
    }

    pub async fn start_by(clock: Option<&Clock>, arguments: &[impl AsRef<OsStr>]) -> Self {
        Self::spawn(command(arguments).envs(clock.into_iter().flat_map(Clock::variables))).await
    }

    /// With one variable set.
    pub async fn start_with((name, value): (&str, &str), arguments: &[impl AsRef<OsStr>]) -> Self {
        Self::spawn(command(arguments).env(name, value)).await
    }

    async fn spawn(command: &mut Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();

        // Through `eprintln`, the log is shown only if the test fails.
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let logged = Arc::<Mutex<String>>::default();
        let kept = logged.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = log.next_line().await {
                eprintln!("server: {line}");
                *kept.lock().unwrap() += &(line + "\n");
            }
        });
        let (mut stdout, mut greeting) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), String::new());
        let address = loop {
            let line =
                stdout.next_line().await.unwrap().expect("the server ended before it listened");
            match line.strip_prefix("Listening on ").and_then(|url| url.split_once("://")) {
                Some((_, address)) => break address.to_owned(),
                None => greeting += &(line + "\n"),
            }
        };
        let channel = Channel::from_shared(format!("http://{address}")).unwrap().connect_lazy();
        Self { child, _stdout: stdout, logged, greeting, address, channel }
    }

    pub fn log(&self) -> String {
        self.logged.lock().unwrap().clone()
    }

    /// The most memory that it has held.
    pub fn peak_megabytes(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.child.id().unwrap())).unwrap();
        status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
            >> 10
    }

    /// As `kill -9` does.
    pub async fn kill(&mut self) {
        _ = self.child.kill().await;
    }

    /// Sends SIGTERM, and says whether it then exited with 0.
    pub async fn terminate(&mut self) -> bool {
        self.send_sigterm().await;
        self.exits_cleanly().await
    }

    pub async fn send_sigterm(&self) {
        self.signal("TERM").await;
    }

    pub async fn signal(&self, name: &str) {
        let pid = self.child.id().unwrap().to_string();
        Command::new("sh").args(["-c", "kill -$1 $0", &pid, name]).status().await.unwrap();
    }

    pub async fn exits_cleanly(&mut self) -> bool {
        self.child.wait().await.unwrap().success()
    }

    pub async fn publish(
        &self,
        events: impl IntoIterator<Item = v1::Event>,
    ) -> v1::PublishResponse {
        let request = v1::PublishRequest { events: events.into_iter().collect() };
        self.rescore().publish(request).await.unwrap().into_inner()
    }

    /// As Health shows it.
    pub async fn queue(&self, name: &str) -> v1::Queue {
        let health = self.admin().get_health(v1::GetHealthRequest {}).await.unwrap().into_inner();
        health.queues.into_iter().find(|queue| queue.name == name).unwrap()
    }

    pub fn rescore(&self) -> RescoreServiceClient<Channel> {
        RescoreServiceClient::new(self.channel.clone())
    }

    pub fn resort(&self) -> ResortServiceClient<Channel> {
        ResortServiceClient::new(self.channel.clone())
    }

    pub fn rerank(&self) -> RerankServiceClient<Channel> {
        RerankServiceClient::new(self.channel.clone())
    }

    pub fn policy(&self) -> PolicyServiceClient<Channel> {
        PolicyServiceClient::new(self.channel.clone())
    }

    pub fn experiments(&self) -> ExperimentServiceClient<Channel> {
        ExperimentServiceClient::new(self.channel.clone())
    }

    pub fn admin(&self) -> AdminServiceClient<Channel> {
        AdminServiceClient::new(self.channel.clone())
    }

    /// One request over HTTP/1.0, whose answer is never chunked. Returns the status and the body.
    pub async fn http(&self, call: &str, content_type: &str, body: &[u8]) -> (u16, Vec<u8>) {
        self.http_with(
            call,
            &format!("host: {}\r\ncontent-type: {content_type}", self.address),
            body,
        )
        .await
    }

    pub async fn http_with(&self, call: &str, headers: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let (head, body) = self.exchange(call, headers, body).await;
        (head[9..12].parse().unwrap(), body)
    }

    /// Returns the answer's status line and headers, and its body.
    pub async fn exchange(&self, call: &str, headers: &str, body: &[u8]) -> (String, Vec<u8>) {
        let head =
            format!("{call} HTTP/1.0\r\n{headers}\r\ncontent-length: {}\r\n\r\n", body.len());
        let mut stream = TcpStream::connect(&self.address).await.unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).await.unwrap();
        let body = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4;
        let body = answer.split_off(body);
        (String::from_utf8(answer).unwrap(), body)
    }

    pub async fn json(&self, method: &str, body: &str) -> (u16, serde_json::Value) {
        let (status, body) = self
            .http(&format!("POST /upthread.v1.{method}"), "application/json", body.as_bytes())
            .await;
        (status, serde_json::from_slice(&body).unwrap())
    }

    /// The sum of a metric over its labels.
    pub async fn metric(&self, name: &str) -> f64 {
        let text = String::from_utf8(self.http("GET /metrics", "text/plain", b"").await.1).unwrap();
        let lines = text.lines().filter(|line| line.starts_with(name));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}
