//! Hot lists of topics and leaderboards of users: their rules, their tables, and the worker that
//! keeps those tables equal to the facts.
//!
//! What derives `Serialize` here is stored as JSON, so its order is part of the format. Each stored
//! name is set by an attribute, and a test holds the exact JSON.

mod action;
mod credit;
mod entry;
pub mod github;
mod ledger;
mod rehash;
mod store;
mod task;
mod visitors;
mod worker;

pub use action::{Decision, Deed, DeedKey, Footing, Review, Side, Sighting};
pub use entry::{Activity, ListKey, Total, Week};
pub use ledger::{Ledger, Line};
pub use rehash::rehash;
pub use store::*;
pub use task::{Chore, Crowd, Cursor, Note, Scan};
pub use worker::run_worker;
