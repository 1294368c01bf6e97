//! The boards' tables. One process at a time reads the queues, works out [`Work`], and commits it.
//!
//! SQL keeps some older words. Actions are in `deeds`, with their eligibility in `footing` and the
//! time of their provenance in `sighted_at`. Tasks are in `chores`, and changes in
//! `board_feed.notes`.

mod actions;
mod entries;
mod erasure;
mod origin_groups;
mod purge;
mod queue;
mod rechecks;
mod rehash;
mod retries;
mod reviews;
mod scan;
pub mod tables;
mod views;
mod visitors;
mod work;

use upthread_db::Database;
use upthread_store::Store;

use crate::{Decision, Eligibility, Grounds};

pub use entries::{Entry, EntryChange};
pub use purge::purge_from_idle_boards;
pub use queue::{Backlog, BoardTaskId, BoardTaskKind, Due, Fed, record_changes};
pub use rehash::{KnownVisitor, Rehash, RehashStage, Sketch, TEMPORARY_VISITOR};
pub use retries::WorkQueue;
pub use reviews::{AuditRecord, ReviewTransaction, Verdict};
pub use scan::{ScanPage, ScanSource};
pub use views::{
    ActivityKey, ActivityRange, Credit, REGISTER_BITS, StoredView, ViewKey, ViewStatus,
};
pub use visitors::{VisitorKeys, visitor_id};
pub use work::{State, Work, start_over};

upthread_db::as_number! {
    Eligibility: |eligibility| eligibility as i64, Eligibility::from_number;
    Decision: |decision| decision as i64, Decision::from_number;
    Grounds: |grounds: Grounds| grounds.0, |bits| Some(Grounds(bits));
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
