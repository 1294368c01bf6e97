//! The policy: which rankings exist, and who gets which.
//!
//! [`PolicyFiles`] is a folder as text. [`Policy::compile`] accepts it whole or not at all, and
//! [`LivePolicy`] hands the accepted revision to every role in the process.

mod arms;
mod board_edit;
pub mod boards;
mod compiler;
mod document;
mod error;
mod experiment;
mod files;
mod layout;
mod live;
mod matcher;
mod model;
mod models_file;
mod policy;
mod reach;
mod scope;
mod sources;
mod strategy;
mod toml_edit;
mod traffic;
mod traffic_edit;
mod weigher;
mod words;

pub use board_edit::copy_hot_list;
pub use error::{Fault, PolicyError};
pub use experiment::{Assignment, Plan};
pub use files::{Edits, PolicyFiles};
pub use layout::{BOARDS, REMOVAL_MODEL, TRAFFIC};
pub use live::{LivePolicy, Revision};
pub use model::{Inputs, Model};
pub use policy::Policy;
pub use reach::Reach;
pub use sources::{REMOVAL_RISK, Sources};
pub use strategy::Strategy;
pub use traffic_edit::TrafficEdit;
pub use weigher::Weigher;
pub use words::WordList;
