//! Turns rows into scores, and keeps every index equal to a recompute from SQL.
//!
//! The offline roles and the online one all work through the same [`Indexer`].

mod batch;
mod error;
mod factors;
mod indexer;

pub use batch::{Batch, Score};
pub use error::{Error, Result};
pub use factors::vocabulary;
pub use indexer::{Audit, Commit, Indexer, Ranking};
