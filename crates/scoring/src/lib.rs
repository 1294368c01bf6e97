//! Turns rows into scores: the factors, and formulas run over them. Nothing here knows SQL or gRPC.

mod error;
mod explain;
mod factors;
mod predict;
mod reader;
mod round;
mod scorer;
mod sheet;
mod store;

pub use error::{Result, ScoringError};
pub use explain::Explanation;
pub use factors::{lacks_output, models, reads_authors, reads_topic, vocabulary};
pub use reader::Reader;
pub use round::{Contender, HEAD_SIZE, Reranked, Round};
pub use scorer::{Candidate, Scorer};
pub use sheet::{Batch, Score};
pub use store::{FactorStore, FetchError, NoStore};
