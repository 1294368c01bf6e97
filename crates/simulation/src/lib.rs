//! Tries strategies on simulated readers, through the scoring code that serves real ones.
//!
//! A strategy's result is the summed like-probability of what its readers saw, as a share of what
//! they would have seen in an order that knows every comment's probability.

mod duel;
mod error;
mod ranking;
mod replay;
mod scenario;
mod simulator;
mod site;
mod tables;
mod trial;
mod trials;
mod value;
mod world;

pub use duel::{Method, Outcome};
pub use error::{Error, Result};
pub use replay::{Needed, Replay};
pub use scenario::Scenario;
pub use simulator::Simulator;
pub use trial::{Damage, Trial};
pub use trials::Trials;
pub use value::Value;
pub use world::{Post, Visit, World};
