//! Turns rows into scores, and keeps every index equal to a recompute from SQL.
//!
//! The offline roles and the online one all work through the same [`Scorer`] and [`Indexer`].

mod error;
mod explain;
mod factors;
mod indexer;
mod predict;
mod reader;
mod round;
mod scorer;
mod sheet;

pub use error::{Error, Result};
pub use explain::Explanation;
pub use factors::vocabulary;
pub use indexer::{Audit, Commit, Indexer, LocalIndex, Ranking};
pub use reader::Reader;
pub use round::{Contender, HEAD_SIZE, Reranked, Round};
pub use scorer::{Candidate, Scorer};
pub use sheet::{Batch, Score};
pub use upthread_index::Placed;
