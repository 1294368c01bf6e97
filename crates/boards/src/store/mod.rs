//! The boards' tables. A worker reads its partitions' queues, works out [`Work`], and commits it.
//!
//! SQL keeps some older words. Actions are in `deeds`, with their eligibility in `footing` and the
//! time of their provenance in `sighted_at`. Tasks are in `chores`, and changes in
//! `board_inbox.notes`.

pub mod account_tables;
pub(crate) mod accounts;
mod actions;
mod activity;
mod backlog;
mod badge_periods;
mod badges;
mod entries;
mod erasure;
mod inbox;
mod list_log;
mod origin_groups;
mod purge;
mod queue;
mod rechecks;
mod rehash;
mod retries;
mod reviews;
mod scan;
pub(crate) mod spends;
mod state;
pub mod tables;
mod views;
mod visitors;
mod weeks;
mod work;

use upthread_db::{Database, Result, Statement};
use upthread_store::Store;

use crate::{Decision, Eligibility, Grounds, Partition, Partitions};

pub use activity::{ALL_TIME, ActivityKey, ActivityRange};
pub use backlog::Backlog;
pub use badge_periods::{PeriodClaim, Places};
pub use badges::BadgeWork;
pub use entries::Entry;
pub use inbox::{Received, record_changes};
pub use list_log::ListChanges;
pub use purge::purge_from_idle_boards;
pub use queue::{BoardTaskId, BoardTaskKind, Due};
pub use rehash::{KnownVisitor, Rehash, RehashStage, Sketch, TEMPORARY_VISITOR};
pub use retries::WorkQueue;
pub use reviews::{AuditRecord, ReviewTransaction, Verdict};
pub use scan::{ScanPage, ScanSource};
pub use state::{State, start_over, switch_boards};
pub use views::{Credit, REGISTER_BITS, StoredView, ViewKey, ViewStatus};
pub use visitors::{VisitorKeys, visitor_id};
pub use work::Work;

upthread_db::as_number! {
    Eligibility: |eligibility| eligibility as i64, Eligibility::from_number;
    Decision: |decision| decision as i64, Decision::from_number;
    Grounds: |grounds: Grounds| grounds.0, |bits| Some(Grounds(bits));
    Partition: |partition: Partition| partition.0 as i64, |part| Some(Partition::of_hash(part));
    Partitions: |all: Partitions| all.0.into(), |bits| u32::try_from(bits).ok().map(Partitions);
}

/// The condition that a row's `part` is among the [`Partitions`] in `$1`.
const HELD: &str = "($1 >> CAST(part AS INT)) & 1 = 1";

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

    /// Whether the query finds a row.
    async fn any(&self, statement: Statement<'_>) -> Result<bool> {
        Ok(!self.database.select(statement, |_| Ok(())).await?.is_empty())
    }
}
