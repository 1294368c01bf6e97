//! Tries strategies on simulated readers, through the scoring code that serves real ones.
//!
//! A strategy's result is the summed like-probability of what its readers saw, as a share of what
//! they would have seen in an order that knows every comment's probability.

mod duel;
mod error;
mod ranking;
mod replay;
mod scenario;
mod shares;
mod simulator;
mod trial;
mod world;

pub use duel::{Method, Outcome};
pub use error::{Error, Result};
pub use replay::{Needed, Replay};
pub use scenario::Scenario;
pub use shares::Shares;
pub use simulator::Simulator;
