//! Wires storage, the policy and the roles to one port.

mod access;
mod admission;
mod certificate;
mod connect;
mod console;
mod databases;
mod drain;
mod frames;
mod gate;
mod github;
mod grpc;
mod gzip;
mod kafka;
mod keys;
mod listener;
mod port;
mod probes;
mod reload;
mod response_budget;
mod roles;
mod settings;
mod shared;

use std::time::Duration;

use access::Access;
use anyhow::{Context, Result};
use gate::Gate;
use probes::Probes;
pub use settings::{DEFAULT_ADDRESS, Settings};
use shared::Shared;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::transport::{self, server::TcpIncoming};

/// How long a shutdown waits for calls under way, and then again for accepted work.
const DRAIN_TIME: Duration = Duration::from_secs(10);

/// Concurrent calls on one HTTP/2 connection. The client queues any more.
const MOST_STREAMS: u32 = 1024;

pub struct Server {
    url: String,
    drain_notice: Duration,
    draining: CancellationToken,
    signals: [Signal; 2],
    serving: JoinHandle<Result<(), transport::Error>>,
    close_port: CancellationToken,
    tasks: TaskTracker,
    stop_tasks: CancellationToken,
}

impl Server {
    /// Returns once calls are being answered.
    pub async fn start(settings: Settings) -> Result<Self> {
        let listen = settings.listen;
        let (access, tls) = (settings.security.access(listen)?, settings.security.tls()?);
        let incoming = TcpIncoming::bind(listen)
            .with_context(|| format!("can't listen on {listen} (choose another with --listen)"))?;
        let url =
            format!("http{}://{}", if tls.is_some() { "s" } else { "" }, incoming.local_addr()?);

        let (tasks, stop_tasks) = (TaskTracker::new(), CancellationToken::new());
        let (shared, folder) = Shared::open(&settings, &tasks, &stop_tasks).await?;
        let draining = CancellationToken::new();
        let probes = Probes::new(shared.clone(), &settings, draining.clone())?;
        // Not among the tasks that are waited for: those rely on it to give up on a hung database.
        tokio::spawn(probes.clone().watch());
        if let Access::Keys(keys) = &access {
            tokio::spawn(keys.clone().follow());
        }
        let (grpc, webhooks) =
            roles::start(&settings, shared, folder, &tasks, &stop_tasks, draining.clone()).await?;

        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        let close_port = CancellationToken::new();
        let service = port::service(grpc, webhooks, Gate::new(access), probes);
        let closed = close_port.clone().cancelled_owned();
        let port = transport::Server::builder().accept_http1(true);
        let (port, incoming) =
            (port.max_concurrent_streams(MOST_STREAMS), incoming.with_nodelay(Some(true)));
        let serving = match tls {
            None => tokio::spawn(port.serve_with_incoming_shutdown(service, incoming, closed)),
            Some(tls) => {
                let incoming = listener::in_tls(incoming, tls);
                tokio::spawn(port.serve_with_incoming_shutdown(service, incoming, closed))
            }
        };
        let drain_notice = Duration::from_secs(settings.drain_seconds.into());
        Ok(Self { url, drain_notice, draining, signals, serving, close_port, tasks, stop_tasks })
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// On SIGINT or SIGTERM, takes no more calls and finishes what it has accepted.
    pub async fn run_until_signal(mut self) -> Result<()> {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            ended = &mut self.serving => return Ok(ended??),
        }
        self.draining.cancel();
        sleep(self.drain_notice).await;
        self.close_port.cancel();
        let calls = timeout(DRAIN_TIME, self.serving).await;
        self.stop_tasks.cancel();
        tracing::debug!("told the background tasks to stop");
        self.tasks.close();
        let work = timeout(DRAIN_TIME, self.tasks.wait()).await;
        if calls.is_err() || work.is_err() {
            tracing::warn!("stopping with calls or jobs unfinished; nothing acknowledged is lost");
        }
        Ok(())
    }
}
