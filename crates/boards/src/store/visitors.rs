//! The keys that visitors are hashed with.
//!
//! A user's is random, and is deleted when they are erased. After that, nothing can tell which
//! hashes in a sketch were theirs, or that two topics' hashes were one person's.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use upthread_db::{Cell, Connection, HashKey, Result, Row, Statement, insert};
use upthread_domain::{TopicId, event::View};
use xxhash_rust::xxh3::xxh3_64;

use crate::BoardStore;

/// A plain hash of a user's id or, without one, of a session.
pub fn visitor_id(view: &View) -> Option<u64> {
    let session = || xxh3_64(format!("\0{}", view.session).as_bytes());
    let user = view.user.as_ref().map(|user| user.key().0);
    user.or_else(|| (!view.session.is_empty()).then(session))
}

#[derive(Default)]
pub struct VisitorKeys {
    keys: HashMap<u64, HashKey>,
    unsaved: Vec<u64>,
}

impl VisitorKeys {
    /// What stands for the visitor in the topic's sketches. `None` if their key was not asked for.
    pub fn hash(&self, id: u64, topic: &TopicId) -> Option<u64> {
        let key = self.keys.get(&id)?;
        Some(key.number(&[b"visitor", &id.to_le_bytes(), topic.as_str().as_bytes()]))
    }

    pub(super) fn save(&self) -> Statement<'_> {
        let row = |id: &u64| Some(vec![id.cast_signed().into(), self.keys.get(id)?.value()]);
        Statement::batch(
            insert("visitor_keys", "visitor", "secret")
                + " WHERE true ON CONFLICT DO NOTHING RETURNING visitor",
            self.unsaved.iter().filter_map(row),
        )
    }

    /// False if another partition has made a key for one of these visitors meanwhile.
    pub(super) async fn save_if_first(&self, transaction: &mut Connection) -> Result<bool> {
        Ok(transaction.all(self.save(), |_| Ok(())).await?.len() == self.unsaved.len())
    }
}

impl BoardStore {
    /// Takes each visitor's id, with whether to make them a key if they have none. The others share
    /// the database's key, since a row for every session would grow without end.
    pub async fn visitor_keys(&self, wanted: &BTreeMap<u64, bool>) -> Result<VisitorKeys> {
        let sql = self.database.lookup("visitor, secret", "visitor_keys", "visitor = column1");
        let ids = wanted.keys().map(|id| vec![id.cast_signed().into()]);
        let read = |row: &mut Row<'_>| Ok((row.int()?.cast_unsigned(), row.get()?));
        let found = self.database.select(Statement::batch(sql, ids), read);
        let mut all = VisitorKeys { keys: found.await?.into_iter().collect(), unsaved: Vec::new() };
        for (&id, &needs_own) in wanted {
            if let Entry::Vacant(entry) = all.keys.entry(id) {
                let key =
                    if needs_own { HashKey::random()? } else { self.database.hash_key().clone() };
                entry.insert(key);
                all.unsaved.extend(needs_own.then_some(id));
            }
        }
        Ok(all)
    }
}

pub(super) fn delete_key(id: u64) -> Statement<'static> {
    Statement::new("DELETE FROM visitor_keys WHERE visitor = $1", [id.cast_signed().into()])
}
