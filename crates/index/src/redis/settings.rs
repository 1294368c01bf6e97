//! Turns a URL and a CA into clients. No error here quotes the URL, which may hold a password.

use std::{fs, path::Path, time::Duration};

use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisResult, TlsCertificates,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::{IndexError, Result};

pub(super) const DEADLINE: Duration = Duration::from_secs(2);

const MALFORMED: &str = "expected redis://USER:PASSWORD@HOST:PORT or rediss://…, with the password \
    percent-encoded; only a cluster takes several, separated by commas";

/// Where Redis is. Not `Debug`, because of the password.
pub struct RedisSettings<'a> {
    /// For a cluster, any number of its nodes' URLs, separated by commas.
    pub url: &'a str,
    pub cluster: bool,
    /// Their URLs, separated by commas. The host in `url` is then the master's name.
    pub sentinels: Option<&'a str>,
    /// A PEM file to trust in place of the system's roots.
    pub ca: Option<&'a Path>,
}

impl RedisSettings<'_> {
    pub(super) fn resolve_all(&self, urls: &str) -> Result<Vec<ConnectionInfo>> {
        urls.split(',').map(|url| self.resolve(url)).collect()
    }

    pub(super) fn resolve(&self, url: &str) -> Result<ConnectionInfo> {
        // Left to choose, rustls would panic in a build that holds a second provider.
        #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but sqlx uses it too")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();

        let info =
            url.into_connection_info().map_err(|_| IndexError::Settings(MALFORMED.into()))?;
        let Some(path) = self.ca else { return Ok(info) };
        let certificates = TlsCertificates { client_tls: None, root_cert: Some(read_ca(path)?) };
        Ok(Client::build_with_tls(info, certificates)?.get_connection_info().clone())
    }
}

fn read_ca(path: &Path) -> Result<Vec<u8>> {
    let unusable = |why: &str| IndexError::Settings(format!("the CA in {}: {why}", path.display()));
    let pem = fs::read(path).map_err(|error| unusable(&error.to_string()))?;
    CertificateDer::from_pem_slice(&pem).map_err(|_| unusable("not a PEM certificate"))?;
    Ok(pem)
}

/// Another server, with the same login and TLS settings.
pub(super) fn moved(info: &ConnectionInfo, new_host: &str, new_port: u16) -> ConnectionInfo {
    let mut address = info.addr().clone();
    if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
        &mut address
    {
        (*host, *port) = (new_host.into(), new_port);
    }
    info.clone().set_addr(address)
}

/// Connects on first use, and again after a failure.
pub(super) fn connect(info: ConnectionInfo) -> RedisResult<ConnectionManager> {
    let config = ConnectionManagerConfig::new()
        .set_connection_timeout(Some(DEADLINE))
        .set_response_timeout(Some(DEADLINE))
        // Callers have a fallback, so a quick failure serves them better than retries.
        .set_number_of_retries(0);
    ConnectionManager::new_lazy_with_config(Client::open(info)?, config)
}
