//! The boards' tables. One process at a time reads what waits, works out [`Work`], and commits it.

mod crowds;
mod deeds;
mod entries;
mod erasure;
mod listings;
mod queue;
mod retries;
mod reviews;
mod scan;
mod views;
mod work;

pub use entries::{Change, Entry};
pub use listings::{TopicListing, UserListing};
pub use queue::{Backlog, ChoreId, ChoreKind, Due, Fed};
pub use retries::Queue;
pub use reviews::AuditRecord;
pub use scan::Source;

pub use views::{ActivityKey, ActivityRange, Visit};
pub use work::{State, Work};
