//! Folds one topic's events into its rows.
//!
//! Which rows an event needs depends on the rows themselves: a deletion may take a whole chain of
//! placeholders with it. So [`fold`] runs on what has been loaded, and answers either with the
//! changes or with all the rows that it lacked. The caller loads those in bulk and folds again.

mod draft;
mod facts;
mod posts;
mod rows;
#[cfg(test)]
mod tests;
mod tree;
mod users;
mod votes;

use draft::{Draft, Stop};
pub use rows::{Changes, Loaded, ReportKey, VoteKey, Wants};

pub use users::{UserChanges, fold_users};

use crate::{
    Standings, Time,
    event::{Kind, Rejection},
};

pub struct Folded<'a> {
    /// `None` if the events were all old news.
    pub changes: Option<Changes<'a>>,
    /// By position among the events.
    pub rejections: Vec<(usize, Rejection)>,
}

/// Applies the events, all of one topic, in their order of arrival. `standings` covers their actors.
pub fn fold<'a>(
    loaded: &Loaded,
    standings: &Standings,
    events: &[(Time, &'a Kind)],
) -> Result<Folded<'a>, Box<Wants>> {
    let mut draft = Draft::new(loaded, standings);
    let mut rejections = Vec::new();
    for (position, &(at, kind)) in events.iter().enumerate() {
        // An event that lacks a row leaves the draft half done. That is harmless: the draft then
        // serves only to find what the other events lack.
        if let Err(Stop::Rejected(rejection)) = draft.apply(kind, at) {
            rejections.push((position, rejection));
        }
    }
    Ok(Folded { changes: draft.finish()?, rejections })
}
