//! The port's connections, in TLS or not.

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use futures_util::{Stream, StreamExt, future::ready};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::ring},
    server::TlsStream,
};
use tonic::transport::server::TcpIncoming;

use super::{access::Access, certificate::Certificate, keys::Keys};

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
const HANDSHAKES_AT_ONCE: usize = 1024;

#[derive(clap::Args, Default)]
pub struct Security {
    /// A file of API keys. It is read again when it changes
    #[arg(long, env = "UPTHREAD_KEYS", value_name = "FILE")]
    keys: Option<PathBuf>,
    /// Listen beyond loopback without keys: whoever can reach the port can read and write
    #[arg(long, env = "UPTHREAD_ALLOW_NO_KEYS", value_parser = clap::builder::BoolishValueParser::new())]
    allow_no_keys: bool,
    /// Serve TLS with this certificate chain, in PEM. It is read again when it changes
    #[arg(long, env = "UPTHREAD_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, env = "UPTHREAD_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl Security {
    pub fn access(&self, listen: SocketAddr) -> Result<Access> {
        if let Some(path) = &self.keys {
            return Keys::open(path).map(Access::Keys);
        }
        if self.allow_no_keys {
            tracing::warn!("whoever can reach {listen} can read and write: the API has no keys");
            return Ok(Access::Open);
        }
        ensure!(
            listen.ip().is_loopback(),
            "listening on {listen} needs --keys FILE or, on a network that you trust, --allow-no-keys"
        );
        Ok(Access::Local)
    }

    /// Not tonic's own, which would turn away a JSON client that speaks only HTTP/1.1.
    pub fn tls(&self) -> Result<Option<TlsAcceptor>> {
        let Some((cert, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) else {
            return Ok(None);
        };
        #[expect(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds")]
        let provider = Arc::new(ring::default_provider());
        let certificate = Certificate::open(cert, key, provider.clone())?;
        tokio::spawn(certificate.clone().follow());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(certificate);
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Some(Arc::new(config).into()))
    }
}

/// A handshake that fails or stalls costs only its own connection.
pub fn in_tls(
    connections: TcpIncoming,
    tls: TlsAcceptor,
) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let handshake = move |connection: io::Result<TcpStream>| {
        let accepted =
            connection.map(|connection| timeout(HANDSHAKE_DEADLINE, tls.accept(connection)));
        async move { accepted.ok()?.await.ok()?.ok().map(Ok) }
    };
    connections.map(handshake).buffer_unordered(HANDSHAKES_AT_ONCE).filter_map(ready)
}
