//! The boards' tables. One process at a time reads what waits, works out [`Work`], and commits it.

mod crowds;
mod deeds;
mod entries;
mod erasure;
mod listings;
mod queue;
mod rechecks;
mod rehash;
mod retries;
mod reviews;
mod scan;
mod views;
mod visitors;
mod work;

pub use entries::{Change, Entry};
pub use listings::{TopicListing, UserListing};
pub use queue::{Backlog, ChoreId, ChoreKind, Due, Fed};
pub use rehash::{KnownVisitor, Rehash, RehashStage, Sketch, TEMPORARY_VISITOR};
pub use retries::Queue;
pub use reviews::AuditRecord;
pub use scan::Source;

pub use views::{ActivityKey, ActivityRange, Credit, REGISTER_BITS, ViewKey, ViewStatus, Visit};
pub use visitors::{VisitorKeys, visitor_id};
pub use work::{State, Work};
