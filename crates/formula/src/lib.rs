//! Upthread's formula language.
//!
//! A formula's text is split into tokens, checked against the grammar, parsed by evalexpr, and
//! lowered with its [`Terms`] to a small program that runs over columns of factors.
//!
//! ```
//! use upthread_formula::{Factor, Formula, Terms};
//!
//! let vocabulary = [Factor::new("likes", "How many readers like it")];
//! let terms = Terms::new([("approval", "1 + likes")], &vocabulary)?;
//! let formula = Formula::compile("approval / 2", &terms, &vocabulary)?;
//!
//! assert_eq!(formula.factors(), ["likes"]);
//! assert_eq!(formula.evaluate(&[&[0.0, 9.0]], 2), [0.5, 5.0]);
//! # Ok::<(), upthread_formula::FormulaError>(())
//! ```

pub mod advice;
mod error;
mod expression;
mod factor;
mod formula;
mod function;
mod grammar;
mod lower;
mod operation;
mod program;
mod terms;
mod token;

pub use error::FormulaError;
pub use factor::{Check, Factor};
pub use formula::Formula;
pub use function::{FUNCTIONS, Function};
pub use terms::Terms;

/// Raise this when the same program would give other values, so that stored scores are rebuilt.
pub const ENGINE_VERSION: u32 = 1;
