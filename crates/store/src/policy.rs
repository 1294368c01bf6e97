//! The accepted revisions of the policy, and the lease of the process that watches its folder.

use std::{collections::BTreeMap, time::Duration};

use upthread_db::{Cell, Holder, Result, Statement, json};
use upthread_domain::{RevisionId, Time};

use crate::{Store, Transaction};

#[derive(Debug, PartialEq, Eq)]
pub struct StoredPolicy {
    pub revision: u32,
    /// Text by path within the folder.
    pub files: BTreeMap<String, String>,
    pub accepted: Time,
    pub by: Attribution,
}

impl StoredPolicy {
    pub fn id(&self) -> RevisionId {
        RevisionId { number: self.revision, accepted: self.accepted }
    }
}

/// Both are empty if the folder was edited directly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attribution {
    pub author: String,
    pub note: String,
}

impl Store {
    /// Cheap enough to poll, since it reads no files.
    pub async fn latest_revision(&self) -> Result<RevisionId> {
        let latest = self.policy_notes_after(0, 1).await?.pop();
        Ok(latest.map(|(number, accepted, _)| RevisionId { number, accepted }).unwrap_or_default())
    }

    pub async fn latest_policy(&self) -> Result<Option<StoredPolicy>> {
        self.last_policy(">", 0).await
    }

    pub async fn policy_at(&self, revision: u32) -> Result<Option<StoredPolicy>> {
        self.last_policy("=", revision).await
    }

    async fn last_policy(&self, comparison: &str, revision: u32) -> Result<Option<StoredPolicy>> {
        let sql = format!(
            "SELECT revision, files, accepted_at, author, note FROM policy_revisions
             WHERE revision {comparison} $1 ORDER BY revision DESC LIMIT 1"
        );
        let latest = self.database.select(Statement::new(sql, [revision.value()]), |row| {
            Ok(StoredPolicy {
                revision: row.get()?,
                files: row.json()?,
                accepted: row.get()?,
                by: Attribution { author: row.get()?, note: row.get()? },
            })
        });
        Ok(latest.await?.pop())
    }

    /// Who made each revision after this one, and when. The latest first.
    pub async fn policy_notes_after(
        &self,
        revision: u32,
        limit: u32,
    ) -> Result<Vec<(u32, Time, Attribution)>> {
        let sql = "SELECT revision, accepted_at, author, note FROM policy_revisions
                   WHERE revision > $1 ORDER BY revision DESC LIMIT $2";
        let notes =
            self.database.select(Statement::new(sql, [revision.value(), limit.value()]), |row| {
                Ok((row.get()?, row.get()?, Attribution { author: row.get()?, note: row.get()? }))
            });
        notes.await
    }

    /// Takes or renews the lease, and posts why the folder is refused (empty if it is not).
    /// False while another watcher holds the lease. A term of zero gives it up.
    pub async fn watch_policy(
        &self,
        watcher: Holder,
        term: Duration,
        rejection: &str,
    ) -> Result<bool> {
        let (now, is_free) =
            (self.database.now(), self.database.has_lapsed("policy_watcher.leased_until", "$2"));
        let sql = format!(
            "INSERT INTO policy_watcher (one, holder, leased_until, rejection) VALUES (1, $1, {now} + $2, $3)
             ON CONFLICT (one) DO UPDATE SET holder = $1, leased_until = {now} + $2, rejection = $3
             WHERE policy_watcher.holder = $1 OR ($2 > 0 AND {is_free})
             RETURNING one"
        );
        let values = [watcher.0.into(), term.value(), rejection.as_bytes().into()];
        self.database.writer().await?.execute(Statement::new(sql, values)).await
    }

    /// Why the watched folder is refused. Empty if it is in force, or if nobody watches one.
    pub async fn policy_rejection(&self) -> Result<String> {
        Ok(self.policy_verdict().await?.unwrap_or_default())
    }

    /// As [`Self::policy_rejection`], but `None` if nobody watches a folder.
    pub async fn policy_verdict(&self) -> Result<Option<String>> {
        let now = self.database.now();
        let sql = format!("SELECT rejection FROM policy_watcher WHERE leased_until > {now}");
        let posted = self.database.select(Statement::new(sql, []), |row| row.get());
        Ok(posted.await?.pop())
    }
}

impl Transaction {
    /// False if another process recorded that revision first.
    pub async fn record_policy(&mut self, policy: &StoredPolicy) -> Result<bool> {
        let StoredPolicy { revision, files, accepted, by } = policy;
        let statement = Statement::new(
            "INSERT INTO policy_revisions (revision, files, accepted_at, author, note)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (revision) DO NOTHING RETURNING revision",
            [revision.value(), json(files), accepted.value(), by.author.value(), by.note.value()],
        );
        self.connection.execute(statement).await
    }
}
