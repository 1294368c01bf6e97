//! The port's certificate, read from its files and read again while the server runs.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use arc_swap::ArcSwap;
use tokio_rustls::rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

#[derive(Debug)]
pub struct Certificate {
    chain: PathBuf,
    key: PathBuf,
    provider: Arc<CryptoProvider>,
    current: ArcSwap<CertifiedKey>,
}

impl Certificate {
    pub fn open(chain: &Path, key: &Path, provider: Arc<CryptoProvider>) -> Result<Arc<Self>> {
        let current = ArcSwap::from_pointee(read(chain, key, &provider)?);
        Ok(Arc::new(Self { chain: chain.into(), key: key.into(), provider, current }))
    }

    /// While only one of the two files has been renewed, the last pair stays in force.
    pub async fn follow(self: Arc<Self>) {
        let reload = move || {
            let pair = read(&self.chain, &self.key, &self.provider)?;
            if pair.cert != self.current.load().cert {
                tracing::info!("new certificate in force");
                self.current.store(Arc::new(pair));
            }
            Ok(())
        };
        super::reload::follow("certificate", reload).await
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current.load_full())
    }
}

fn read(chain: &Path, key: &Path, provider: &CryptoProvider) -> Result<CertifiedKey> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.with_context(|| format!("--tls-cert {}", chain.display()))?;
    let key = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("--tls-key {}", key.display()))?;
    CertifiedKey::from_der(certificates, key, provider)
        .context("--tls-cert and --tls-key must be a certificate and its key")
}
