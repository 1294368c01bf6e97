//! Turns rows into scores: the factors, and formulas run over them. Nothing here knows SQL or gRPC.

mod error;
mod explain;
mod factors;
mod matrix;
mod predict;
mod reader;
mod rerank;
mod scorer;
mod store;

pub use error::{Result, ScoringError};
pub use explain::Explanation;
pub use factors::{
    NEED_ATTENTION, NEED_SUSPECTS, lacks_output, models, reads_authors, reads_topic, vocabulary,
};
pub use matrix::{Batch, Decay, Score};
pub use reader::Reader;
pub use rerank::{Candidate, HEAD_SIZE, RerankInput, Reranked, UNTRIED_CANDIDATES};
pub use scorer::{ScoredComment, Scorer};
pub use store::{FactorStore, FetchError, LATEST_REPLIES, NoStore, Reply};
