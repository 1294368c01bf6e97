//! Experiments: their phases, who is enrolled, what they did, and whether a difference is real.
//! `draft` interleaves two rankings. It and the statistics do no I/O.

mod act;
mod continuity;
mod draft;
mod enrolments;
mod estimate;
mod history;
mod outcomes;
mod phases;
mod report;
mod retention;
mod sign_ins;
mod summary;
pub mod tables;
mod totals;
mod verdict;
mod visitors;

pub use act::Act;
pub use continuity::preview_endings;
pub use draft::{Pick, pick_mark, team_draft};
pub use estimate::{ALPHA, Estimate, Interval, Sample};
pub use outcomes::{Enrolled, Gain, Slots};
pub use phases::{replace_phases, turn_phases};
pub use report::present_phase;
pub use totals::{Preference, Totals};
use upthread_db::Database;
use upthread_store::Store;
pub use verdict::Verdict;
pub use visitors::purge_guest_comments;

/// The experiments' tables. Cheap to clone.
#[derive(Clone)]
pub struct ExperimentStore {
    database: Database,
    store: Store,
}

impl ExperimentStore {
    pub fn new(store: Store) -> Self {
        Self { database: store.database().clone(), store }
    }
}
