//! The statistics of experiments, and team-draft interleaving. Nothing here does I/O.

mod draft;
mod estimate;
mod totals;
mod verdict;

pub use draft::{Pick, pick_mark, team_draft};
pub use estimate::{ALPHA, Estimate, Interval, Sample};
pub use totals::{Preference, Totals};
pub use verdict::Verdict;
