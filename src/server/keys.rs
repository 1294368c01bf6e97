//! API keys, read from a file and read again while the server runs.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use arc_swap::ArcSwap;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use upthread_api::Caller;

/// What a key may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Read,
    Write,
    Moderate,
    Admin,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    keys: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    secret: String,
    scope: Scope,
}

/// Digests all have one length, so comparing them does not give away a secret's.
type Digests = Vec<([u8; 32], Scope, Caller)>;

#[derive(Clone)]
pub struct Keys {
    path: PathBuf,
    digests: Arc<ArcSwap<Digests>>,
}

impl Keys {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { digests: Arc::new(ArcSwap::from_pointee(read(path)?)), path: path.to_owned() })
    }

    /// Compares with every key, so the time says nothing of which one matched or how nearly.
    pub fn find(&self, secret: &str) -> Option<(Scope, Caller)> {
        let (given, digests) = (digest(secret), self.digests.load());
        digests
            .iter()
            .filter(|(known, ..)| known.ct_eq(&given).into())
            .reduce(|first, _| first)
            .map(|(_, scope, name)| (*scope, name.clone()))
    }

    /// A bad edit leaves the last good keys in force.
    pub async fn follow(self) {
        let reload = move || {
            let digests = read(&self.path)?;
            if digests != **self.digests.load() {
                tracing::info!(keys = digests.len(), "new keys in force");
                self.digests.store(Arc::new(digests));
            }
            Ok(())
        };
        super::reload::follow("keys", reload).await
    }
}

fn read(path: &Path) -> Result<Digests> {
    let digests = fs::read(path)
        .map_err(Into::into)
        .and_then(|bytes| parse(&encoding_rs::UTF_8.decode(&bytes).0));
    digests.with_context(|| format!("--keys {}", path.display()))
}

fn parse(text: &str) -> Result<Digests> {
    // The parser's own message may quote a secret.
    let File { keys } = toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!(
            "line {}: each key is a [[keys]] table of `name`, `secret` and `scope` (read, write, moderate or admin), all in quotes",
            1 + before.matches('\n').count()
        )
    })?;
    ensure!(!keys.is_empty(), "it holds no keys");
    let mut secrets = HashSet::new();
    for Entry { name, secret, .. } in &keys {
        let fits_a_header =
            !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(
            fits_a_header,
            "the secret of {name:?} must be ASCII, not empty, and without spaces"
        );
        ensure!(secrets.insert(secret), "{name:?} has the same secret as an earlier key");
    }
    let known = |key: &Entry| (digest(&key.secret), key.scope, Caller(key.name.as_str().into()));
    Ok(keys.iter().map(known).collect())
}

fn digest(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}
