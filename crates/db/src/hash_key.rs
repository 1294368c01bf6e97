//! The key that devices and networks are hashed with, and the secret that protects it.
//!
//! The key is random, and is stored encrypted with the secret. So every process gets the same key
//! or none, and a database can be given a secret later without hashing anything again.

use std::{
    array,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use upthread_domain::board::Origin;

use crate::{
    DbError, Result,
    cell::Cell,
    dialect::Dialect,
    statement::{Row, Statement, Value},
};

/// Beside the SQLite database, so that a copy of the database alone reverses nothing.
const SECRET_FILE: &str = "hash-secret";

/// Starts the stored key if that file's secret protects it.
const BY_FILE: &str = "file:";

#[derive(Clone, Copy, Default)]
pub struct HashSecret<'a> {
    /// With `None`, SQLite keeps a random one in a file. PostgreSQL's processes share nothing but
    /// the database, so there the key goes unprotected.
    pub given: Option<&'a str>,
    /// Make a new key if the secret does not open the stored one.
    pub may_reset: bool,
}

#[derive(Clone)]
pub struct HashKey([u8; 32]);

impl HashKey {
    /// Takes a value of [`Origin::hash`], which is all that earlier versions kept. 0 stays 0.
    pub fn hash(&self, plain: i64) -> i64 {
        if plain == 0 { 0 } else { self.number(&[b"origin", &plain.to_le_bytes()]).cast_signed() }
    }

    pub fn origin(&self, plain: Origin) -> Origin {
        Origin { device: self.hash(plain.device), network: self.hash(plain.network) }
    }

    pub fn random() -> io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(key))
    }

    /// The keyed hash of the parts, as a number. It is never 0, which means "none".
    pub fn number(&self, parts: &[&[u8]]) -> u64 {
        let mac = self.mac(parts);
        u64::from_le_bytes(array::from_fn(|at| mac[at])).max(1)
    }

    fn mac(&self, parts: &[&[u8]]) -> [u8; 32] {
        let block: [u8; 64] = array::from_fn(|at| self.0.get(at).copied().unwrap_or(0));
        let mut mac = Hmac::<Sha256>::new(&block.into());
        parts.iter().for_each(|part| mac.update(part));
        mac.finalize().into_bytes().into()
    }

    fn fingerprint(&self) -> [u8; 32] {
        self.mac(&[b"fingerprint"])
    }

    /// Encrypts or decrypts. The fingerprint is the nonce, so no two keys share a pad.
    fn masked(&self, secret: &str, fingerprint: &[u8]) -> Self {
        let pad = Self(Sha256::digest(secret).into()).mac(&[fingerprint]);
        Self(array::from_fn(|at| self.0[at] ^ pad[at]))
    }

    fn seal(&self, secret: &str) -> String {
        let fingerprint = self.fingerprint();
        hex::encode([fingerprint, self.masked(secret, &fingerprint).0].concat())
    }

    fn unseal(sealed: &str, secret: &str) -> Option<Self> {
        let bytes = hex::decode(sealed).ok()?;
        let (fingerprint, masked) = bytes.split_at_checked(32)?;
        let key = Self(masked.try_into().ok()?).masked(secret, fingerprint);
        (key.fingerprint() == fingerprint).then_some(key)
    }

    /// Opens PostgreSQL's key without writing, as a standby must.
    pub(crate) async fn read(database: &dyn Dialect, secret: HashSecret<'_>) -> Result<Self> {
        let sealed = crate::setting(database, "hash_key").await?;
        Self::unseal(&sealed, secret.given.unwrap_or_default()).ok_or_else(|| {
            DbError::HashSecret("this database needs the --hash-secret that it has".into())
        })
    }

    /// Opens the database's key, or makes it. `folder` is SQLite's.
    pub(crate) async fn load(
        database: &dyn Dialect,
        folder: Option<&Path>,
        HashSecret { given, may_reset }: HashSecret<'_>,
    ) -> Result<Self> {
        // The row's lock makes processes that start together take turns.
        let mut transaction = database.transaction(crate::dialect::DEADLINE).await?;
        let lock = Statement::new(
            "INSERT INTO settings (name, value) VALUES ('hash_key', '')
             ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
            [],
        );
        let sealed: String = transaction.one(lock, |row| row.get()).await?;
        let default = folder.map_or(Ok(Some(String::new())), read_secret)?;
        let open = |secret: Option<&str>| Self::unseal(sealed.trim_start_matches(BY_FILE), secret?);
        let is_moved_out = given.is_some() && sealed.starts_with(BY_FILE);
        if let Some(key) = open(given.or(default.as_deref())).filter(|_| !is_moved_out) {
            return transaction.commit().await.map(|()| key);
        }

        // A backup of the database alone must start, though it can't know its old devices again.
        let lost_its_file = sealed.starts_with(BY_FILE) && given.is_none() && default.is_none();
        let key = match open(given).or_else(|| open(default.as_deref())) {
            Some(key) => key,
            None if sealed.is_empty() => Self::random()?,
            None if may_reset || lost_its_file => {
                tracing::warn!("made a new hash key, so every device and network counts as new");
                Self::random()?
            }
            None => {
                return Err(DbError::HashSecret(match (given, folder) {
                    (Some(_), _) => "--hash-secret is not the one that this database has".into(),
                    (None, None) => "this database needs its --hash-secret".into(),
                    (None, Some(folder)) => format!(
                        "this database needs its --hash-secret, or its own {}",
                        folder.join(SECRET_FILE).display()
                    ),
                }));
            }
        };
        let secret = match (given.map(String::from).or(default), folder) {
            (None, Some(folder)) => create_secret(folder)?,
            (secret, _) => secret.unwrap_or_default(),
        };
        let sql = "UPDATE settings SET value = $1 WHERE name = 'hash_key'";
        let prefix = if folder.is_some() && given.is_none() { BY_FILE } else { "" };
        let sealed = format!("{prefix}{}", key.seal(&secret));
        transaction.execute(Statement::new(sql, [sealed.as_str().into()])).await?;
        transaction.commit().await.map(|()| key)
    }
}

impl Cell for HashKey {
    fn value(&self) -> Value<'_> {
        self.0[..].into()
    }

    fn read(row: &mut Row<'_>) -> Result<Self> {
        row.bytes()?.try_into().map(Self).map_err(DbError::corrupt)
    }
}

/// An empty file is none: a crash can leave one.
fn read_secret(folder: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(folder.join(SECRET_FILE)) {
        Ok(text) => Ok(Some(text.trim().to_owned()).filter(|secret| !secret.is_empty())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(io::Error::new(error.kind(), format!("reading {SECRET_FILE}: {error}"))),
    }
}

/// It is on disk before the database comes to depend on it.
fn create_secret(folder: &Path) -> io::Result<String> {
    let (secret, path) = (hex::encode(HashKey::random()?.0), folder.join(SECRET_FILE));
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    file.write_all(secret.as_bytes())?;
    file.sync_all()?;
    File::open(folder.join("."))?.sync_all()?;
    Ok(secret)
}
