//! Learns how likely a text is to be removed: logistic regression on hashed character n-grams.
//!
//! [`Examples`] gathers labelled texts in bounded memory, and [`learn`] makes a [`RemovalModel`] of
//! them. Every text given to this crate has been normalised. Nothing here does I/O.

mod evaluation;
mod examples;
mod features;
mod model;
mod training;

pub use evaluation::{Cutoff, Evaluation};
pub use examples::{Counts, Examples, Label};
pub use model::{BadModel, RemovalModel};
pub use training::{Learned, TooFewExamples, learn};
