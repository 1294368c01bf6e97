//! Wires storage, the policy and the roles to one port.

mod json;
mod port;
mod roles;
mod settings;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
pub use settings::{DEFAULT_ADDRESS, Settings};
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    task::JoinHandle,
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::transport::{self, server::TcpIncoming};

use crate::built_in;

/// For calls under way, and then again for work that was accepted.
const DRAIN_TIME: Duration = Duration::from_secs(10);

pub struct Server {
    address: SocketAddr,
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
        let incoming = TcpIncoming::bind(listen)
            .with_context(|| format!("can't listen on {listen} (choose another with --listen)"))?;
        let address = incoming.local_addr()?;
        if !address.ip().is_loopback() {
            tracing::warn!("whoever can reach {address} can read and write: the API has no keys");
        }

        let (tasks, stop_tasks) = (TaskTracker::new(), CancellationToken::new());
        let store = settings.open_store().await?;
        let folder = settings.formulas.clone();
        let policy =
            upthread_admin::start_policy(&store, folder, built_in::files(), &tasks, &stop_tasks)
                .await?;
        let indexer = settings.open_indexes(store.clone(), policy).await?;
        let grpc = roles::start(&settings, indexer, &tasks, &stop_tasks).await?;

        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        let close_port = CancellationToken::new();
        let serving = transport::Server::builder().accept_http1(true).serve_with_incoming_shutdown(
            port::service(grpc, store)?,
            incoming.with_nodelay(Some(true)),
            close_port.clone().cancelled_owned(),
        );
        Ok(Self { address, signals, serving: tokio::spawn(serving), close_port, tasks, stop_tasks })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// On SIGINT or SIGTERM, takes no more calls and finishes what it has accepted.
    pub async fn run_until_signal(mut self) -> Result<()> {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            ended = &mut self.serving => return Ok(ended??),
        }
        self.close_port.cancel();
        let calls = timeout(DRAIN_TIME, self.serving).await;
        self.stop_tasks.cancel();
        self.tasks.close();
        let work = timeout(DRAIN_TIME, self.tasks.wait()).await;
        if calls.is_err() || work.is_err() {
            tracing::warn!("stopping with calls or jobs unfinished; nothing acknowledged is lost");
        }
        Ok(())
    }
}
