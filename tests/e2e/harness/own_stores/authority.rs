use std::{fs, path::PathBuf};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use tempfile::TempDir;
use tonic::transport::{Identity, ServerTlsConfig};

/// A private CA in `ca.pem`, and what it issued to 127.0.0.1 in `server.crt` and `server.key`.
pub struct Authority(TempDir);

impl Authority {
    pub fn create() -> Self {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, format!("CA {}", fastrand::u64(..)));
        let (ca_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
        let root = ca.self_signed(&ca_key).unwrap();
        let server = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let server = server.signed_by(&key, &Issuer::new(ca, ca_key)).unwrap();

        let authority = Self(tempfile::tempdir().unwrap());
        fs::write(authority.path("ca.pem"), root.pem()).unwrap();
        fs::write(authority.path("server.crt"), server.pem()).unwrap();
        fs::write(authority.path("server.key"), key.serialize_pem()).unwrap();
        authority
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn for_tonic(&self) -> ServerTlsConfig {
        let read = |name| fs::read(self.path(name)).unwrap();
        ServerTlsConfig::new().identity(Identity::from_pem(read("server.crt"), read("server.key")))
    }

    pub fn ca(&self) -> String {
        self.path("ca.pem").display().to_string()
    }
}
