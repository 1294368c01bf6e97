//! Keeps erased users and purged topics out of the change log. A key alone shows what a user voted
//! on or whom they followed.

use std::collections::{BTreeSet, HashSet};

use upthread_db::{Cell, Result, Statement, json, update};
use upthread_domain::{FactKey, Standing, TopicId, UserId};

use crate::{Store, Transaction, change_log::LogEntry};

const ENTRIES_PER_READ: u32 = 200;

/// Erased users and purged topics.
#[derive(Default)]
pub struct Removed {
    users: HashSet<UserId>,
    topics: HashSet<TopicId>,
}

impl Removed {
    /// The removal itself stays, since followers must learn of it.
    pub fn covers(&self, key: &FactKey) -> bool {
        !is_removal(key)
            && (key.users().any(|user| self.users.contains(user))
                || key.topic().is_some_and(|topic| self.topics.contains(topic)))
    }

    /// Returns whether the entry held anything of theirs.
    fn take_from(&self, LogEntry { keys, sightings, .. }: &mut LogEntry) -> bool {
        let taken = keys.iter_mut().filter_map(|key| key.take_if(|key| self.covers(key))).count();
        let theirs = sightings.extract_if(.., |(key, sighting)| {
            let user = sighting.origin.as_ref().and_then(|(_, user)| user.as_ref());
            keys.get(*key as usize).is_none_or(Option::is_none)
                || user.is_some_and(|user| self.users.contains(user))
        });
        taken + theirs.count() > 0
    }
}

fn is_removal(key: &FactKey) -> bool {
    matches!(key, FactKey::Standing(_) | FactKey::Purge(_, None))
}

impl Transaction {
    /// Takes no lock. A removal that races with this is made good by its job.
    pub async fn removed_among(&mut self, keys: &[FactKey]) -> Result<Removed> {
        let standings = self.standings(&keys.iter().flat_map(FactKey::users).collect()).await?;
        let erased = standings.0.into_iter().filter(|(_, standing)| *standing == Standing::Erased);
        let topics = self.purged_among(&keys.iter().filter_map(FactKey::topic).collect()).await?;
        Ok(Removed { users: erased.map(|(user, _)| user).collect(), topics })
    }
}

impl Store {
    /// Reads the log twice, however many removals it holds, since no index leads from a user to a key.
    pub async fn clean_log(&self) -> Result<()> {
        while self.number_log().await? {}
        let removed = self.removed_in_log().await?;
        let mut after = 0;
        loop {
            let mut entries = self.log_entries(after).await?;
            let Some(last) = entries.last() else { return Ok(()) };
            after = last.position;
            entries.retain_mut(|entry| removed.take_from(entry));
            if !entries.is_empty() {
                let sql = update("change_log", "position", "facts = column2, sightings = column3");
                let rows = entries.iter().map(|LogEntry { position, keys, sightings, .. }| {
                    vec![position.value(), json(keys), json(sightings)]
                });
                let statement = Statement::batch(sql, rows);
                self.database.writer().await?.execute(statement).await?;
            }
        }
    }

    async fn removed_in_log(&self) -> Result<Removed> {
        let (mut removed, mut after) = (Removed::default(), 0);
        loop {
            let entries = self.log_entries(after).await?;
            let Some(last) = entries.last() else { return Ok(removed) };
            after = last.position;
            let keys = entries.iter().flat_map(|entry| &entry.keys).flatten();
            let removals: Vec<_> = keys.filter(|key| is_removal(key)).collect();
            let users = BTreeSet::from_iter(removals.iter().flat_map(|key| key.users()).cloned());
            let topics: Vec<_> = removals.iter().filter_map(|key| key.topic()).cloned().collect();
            let mut users = self.users(&Vec::from_iter(users)).await?;
            users.retain(|user| user.standing.value == Standing::Erased);
            removed.users.extend(users.into_iter().map(|user| user.id));
            let purged = self.topics(&topics).await?.into_iter().filter(|topic| topic.is_purged);
            removed.topics.extend(purged.map(|topic| topic.id));
        }
    }

    async fn log_entries(&self, after: u64) -> Result<Vec<LogEntry>> {
        let sql = "SELECT position, logged_at, facts, sightings FROM change_log WHERE position > $1 ORDER BY position LIMIT $2";
        let statement = Statement::new(sql, [after.value(), ENTRIES_PER_READ.value()]);
        self.database.select(statement, LogEntry::read).await
    }
}
