//! The policy: which rankings exist, and who gets which.
//!
//! [`PolicyFiles`] is a folder as text. [`Policy::compile`] accepts it whole or not at all, and
//! [`LivePolicy`] hands the accepted revision to every role in the process.

mod document;
mod error;
mod experiment;
mod files;
mod layout;
mod live;
mod policy;
mod strategy;
mod traffic;

pub use error::PolicyError;
pub use experiment::Assignment;
pub use files::PolicyFiles;
pub use live::{LivePolicy, Revision};
pub use policy::Policy;
pub use strategy::Strategy;
