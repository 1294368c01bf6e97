use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Fact, Signals, Time, UserId, Version};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Active = 1,
    /// Their comments are listed for them alone, and nothing that they do counts.
    Banned = 2,
    /// Their data is removed. No later event can undo it.
    Erased = 3,
}

impl Standing {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Active, Self::Banned, Self::Erased].into_iter().find(|s| *s as i64 == number)
    }
}

/// The standing of some users. Whoever is left out is active.
#[derive(Debug, Default)]
pub struct Standings(pub HashMap<UserId, Standing>);

impl Standings {
    pub fn of(&self, user: &UserId) -> Standing {
        self.0.get(user).copied().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub id: UserId,
    /// Rises whenever this row or one of their relations changes.
    pub version: Version,
    pub joined: Time,
    pub name: Fact<String>,
    pub standing: Fact<Standing>,
    pub signals: Signals,
}

impl User {
    /// A user whom no event has described.
    pub fn unknown(id: UserId) -> Self {
        let (joined, name, standing, signals) = Default::default();
        Self { id, version: Version::NONE, joined, name, standing, signals }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RelationKind {
    Follow = 1,
    Contact = 2,
    Block = 3,
}

impl RelationKind {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::Follow, Self::Contact, Self::Block].into_iter().find(|kind| *kind as i64 == number)
    }
}

/// It holds in one direction: from `user` to `other`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Relation {
    pub user: UserId,
    pub kind: RelationKind,
    pub other: UserId,
}

/// Stands for a user's id where thousands are held and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UserKey(pub u64);

impl UserId {
    pub fn key(&self) -> UserKey {
        UserKey(xxhash_rust::xxh3::xxh3_64(self.as_str().as_bytes()))
    }
}
