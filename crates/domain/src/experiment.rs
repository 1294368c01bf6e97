//! An experiment's life, as a series of phases that are reported apart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CommentId, Ordinal, Time, UserId, VisitorId};

/// The text that decides a reader's bucket. It is empty if nothing tells them from others.
pub fn bucket_id<'a>(visitor: Option<&'a VisitorId>, user: Option<&'a UserId>) -> &'a str {
    visitor.map(VisitorId::as_str).or(user.map(UserId::as_str)).unwrap_or_default()
}

/// All that must stay the same for readers' outcomes to be comparable.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub seed: String,
    /// Each reader sees both arms' picks in one list.
    pub interleaved: bool,
    /// The arms are hot lists, and not strategies.
    pub of_hot_lists: bool,
    pub arms: Vec<Arm>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// The name of a strategy, or of a hot list.
    pub strategy: String,
    pub version: String,
    /// Stands for what the strategy does online, which its version leaves out.
    pub online: String,
    pub weight: f64,
    /// `None` in a phase that was stored without one.
    pub recipe: Option<Recipe>,
}

/// What goes into a strategy's versions, taken apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// A hash of all that its own file decides.
    pub formulas: String,
    /// The state of each word list and model that it reads.
    pub sources: BTreeMap<String, String>,
}

/// A change to word lists or models that every arm reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedEdit {
    pub at: Time,
    pub revision: u32,
    pub sources: Vec<String>,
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
    /// Oldest first.
    pub shared_edits: Vec<SharedEdit>,
}

impl Phase {
    /// Nothing from this time on counts in it.
    pub fn end(&self) -> Time {
        self.ended.or_earlier(Time::END)
    }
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
    /// The same for a view, which names no comments: all that either side put on the page.
    pub offered: Vec<(Ordinal, u32)>,
    /// A visitor id chose the arm, and not a user's.
    pub by_visitor: bool,
}

impl Treatment {
    /// The side of a comment whose like says nothing of either.
    pub const NEITHER: u32 = 2;
}

/// What reports measure apart from awards.
pub mod metric {
    pub const LIKES: &str = "likes";
    pub const COMMENTS: &str = "comments";
    pub const DWELL: &str = "dwell_seconds";
    /// No award can have these names.
    pub const BUILT_IN: [&str; 3] = [LIKES, COMMENTS, DWELL];

    pub const DISLIKES: &str = "dislikes";
    pub const REMOVED: &str = "removed_comments";
    pub const REPORTS: &str = "reports";
    /// Less of these is better.
    pub const GUARDRAILS: [&str; 3] = [DISLIKES, REMOVED, REPORTS];

    /// With interleaving: the likes of each side's picks.
    pub const CREDITS: [&str; 2] = ["control_likes", "challenger_likes"];

    /// What interleaving can credit to a side, and its name for each.
    pub const BY_SIDE: [(&str, [&str; 2]); 3] = [
        (LIKES, CREDITS),
        (DISLIKES, ["control_dislikes", "challenger_dislikes"]),
        (REPORTS, ["control_reports", "challenger_reports"]),
    ];

    pub const AWARD: &str = "award_";

    /// An award may have a guardrail's name. Its metric is then [`AWARD`] and that name.
    pub fn is_like_a_guardrail(name: &str) -> bool {
        GUARDRAILS.contains(&name.trim_start_matches(AWARD))
    }
}
