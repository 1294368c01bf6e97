//! An experiment's life, as a series of phases that are reported apart.

use crate::{CommentId, Time};

/// All that must stay the same for readers' outcomes to be comparable.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub seed: String,
    /// Each reader sees both arms' picks in one list.
    pub interleaved: bool,
    pub arms: Vec<Arm>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub strategy: String,
    pub version: String,
    /// Stands for what the strategy does online, which its version leaves out.
    pub online: String,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    pub id: u32,
    pub experiment: String,
    /// From 1, within the experiment.
    pub number: u32,
    pub started: Time,
    /// `Time::NEVER` while it runs.
    pub ended: Time,
    pub design: Design,
}

/// The part that a page played in an experiment.
#[derive(Clone, Debug, PartialEq)]
pub struct Treatment {
    pub experiment: String,
    /// The policy's revision, which tells the phase.
    pub revision: u32,
    pub arm: u32,
    /// With interleaving: the exposed comments, and the side that picked each.
    pub picks: Vec<(CommentId, u32)>,
}

impl Treatment {
    /// The side of a comment whose like says nothing of either.
    pub const NEITHER: u32 = 2;
}

/// What reports measure apart from awards, which therefore can't have these names.
pub mod metric {
    pub const LIKES: &str = "likes";
    pub const COMMENTS: &str = "comments";
    pub const DWELL: &str = "dwell_seconds";
    pub const BUILT_IN: [&str; 3] = [LIKES, COMMENTS, DWELL];

    /// With interleaving: the likes of each side's picks.
    pub const CREDITS: [&str; 2] = ["control_likes", "challenger_likes"];
}
