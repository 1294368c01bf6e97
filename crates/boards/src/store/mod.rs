//! The boards' tables. One process at a time reads what waits, works out [`Work`], and commits it.

mod crowds;
mod deeds;
mod entries;
mod erasure;
mod queue;
mod rechecks;
mod rehash;
mod retries;
mod reviews;
mod scan;
mod views;
mod visitors;
mod work;

use upthread_db::Database;
use upthread_store::Store;

use crate::{Decision, Footing};

pub use entries::{Change, Entry};
pub use queue::{Backlog, ChoreId, ChoreKind, Due, Fed, record_changes};
pub use rehash::{KnownVisitor, Rehash, RehashStage, Sketch, TEMPORARY_VISITOR};
pub use retries::WorkQueue;
pub use reviews::{AuditRecord, ReviewTransaction};
pub use scan::Source;

pub use views::{ActivityKey, ActivityRange, Credit, REGISTER_BITS, ViewKey, ViewStatus, Visit};
pub use visitors::{VisitorKeys, visitor_id};
pub use work::{State, Work};

upthread_db::as_number! {
    Footing: |footing| footing as i64, Footing::from_number;
    Decision: |decision| decision as i64, Decision::from_number;
}

/// Cheap to clone.
#[derive(Clone)]
pub struct BoardStore {
    database: Database,
    /// The topics, comments, votes and users that boards are worked out from.
    pub facts: Store,
}

impl BoardStore {
    pub fn new(facts: Store) -> Self {
        Self { database: facts.database().clone(), facts }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }
}
