//! The flags that say where the data is, and the opening of it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use upthread_db::{Database, DbError, HashSecret, PostgresSettings, Standby};

/// Anyone with a database dump can test guesses of the secret, so it must be long.
const SHORTEST_HASH_SECRET: usize = 16;

#[derive(clap::Args, Default)]
pub struct Databases {
    /// The folder of the embedded store, used without --database-url
    #[arg(long, env = "UPTHREAD_DATA", value_name = "DIR", default_value = "upthread-data")]
    data: PathBuf,
    /// Keep the data in PostgreSQL: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "UPTHREAD_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// A standby of that database, which the rerank role reads pages from
    #[arg(long, env = "UPTHREAD_REPLICA_URL", value_name = "URL", hide_env_values = true)]
    replica_url: Option<String>,
    /// The size of the pool of connections to PostgreSQL, and of the one to a standby
    #[arg(long, env = "UPTHREAD_DATABASE_CONNECTIONS", value_name = "N", default_value_t = PostgresSettings::DEFAULT_CONNECTIONS, value_parser = clap::value_parser!(u16).range(4..=1024))]
    database_connections: u16,
    /// Protects the key that devices and networks are hashed with. Give every process the same [default: the file hash-secret in --data, or none with PostgreSQL]
    #[arg(
        long,
        env = "UPTHREAD_HASH_SECRET",
        value_name = "SECRET",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    hash_secret: Option<String>,
    /// For when the hash secret is lost: make a new key, so that every device and network counts as new
    #[arg(long, env = "UPTHREAD_RESET_HASH_KEY", value_parser = clap::builder::BoolishValueParser::new())]
    reset_hash_key: bool,
}

/// What a process needs of a standby.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// It serves no pages.
    Nothing,
    Pages,
    /// It only serves pages, so it can start without the primary.
    OnlyPages,
}

impl Databases {
    pub fn embedded(data: PathBuf) -> Self {
        Self { data, ..Self::default() }
    }

    pub async fn open(&self, reading: Reading) -> Result<(Database, Option<Standby>)> {
        let (secret, replica) =
            (self.secret()?, self.postgres("--replica-url", &self.replica_url)?);
        let primary = self.postgres("--database-url", &self.database_url)?;
        let may_stand_alone = reading == Reading::OnlyPages;
        ensure!(
            primary.is_some() || replica.is_none() || may_stand_alone,
            "--replica-url needs --database-url, except with --roles rerank"
        );
        // A lone standby is also where the primary will be, if it is promoted.
        let Some(primary) = primary.or(replica) else {
            let database = Database::sqlite(&self.data, secret).await;
            let context = || format!("opening the store in {}", self.data.display());
            return Ok((database.with_context(context)?, None));
        };
        let opened = match (Database::postgres(primary, secret).await, replica) {
            (Ok(database), Some(replica)) if reading != Reading::Nothing => {
                let standby = Standby::beside(&database, replica).await;
                (database, Some(standby.context("opening the standby at --replica-url")?))
            }
            (Err(error), _)
                if may_stand_alone
                    && error.is_out_of_reach()
                    && (replica.is_some() || matches!(error, DbError::Standby)) =>
            {
                tracing::error!(%error, "starting without the primary");
                let alone = Standby::alone(primary, replica.unwrap_or(primary), secret).await;
                let (database, standby) = alone.context("opening the standby")?;
                (database, Some(standby))
            }
            (database, _) => (database.context("opening PostgreSQL at --database-url")?, None),
        };
        if secret.given.is_none() {
            tracing::warn!(
                "without --hash-secret, a dump of the database holds the key to its hashes of devices and networks"
            );
        }
        Ok(opened)
    }

    /// Checked here, because clap's errors quote the value.
    fn secret(&self) -> Result<HashSecret<'_>> {
        let given = self.hash_secret.as_deref().map(str::trim).filter(|secret| !secret.is_empty());
        ensure!(
            given.is_none_or(|secret| secret.len() >= SHORTEST_HASH_SECRET),
            "--hash-secret needs {SHORTEST_HASH_SECRET} characters or more; try `openssl rand -hex 32`"
        );
        Ok(HashSecret { given, may_reset: self.reset_hash_key })
    }

    fn postgres<'a>(
        &self,
        flag: &str,
        url: &'a Option<String>,
    ) -> Result<Option<PostgresSettings<'a>>> {
        let Some(url) = url else { return Ok(None) };
        ensure!(
            url.starts_with("postgres"),
            "{flag} must start with postgres://; for SQLite, use --data DIR"
        );
        Ok(Some(PostgresSettings { url, connections: self.database_connections }))
    }
}
