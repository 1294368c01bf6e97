//! Folds one topic's events into its rows.
//!
//! Which rows an event needs depends on the rows themselves: a deletion may take a whole chain of
//! placeholders with it. So [`fold`] runs on what has been loaded, and answers either with the
//! changes or with all the rows that it lacked. The caller loads those in bulk and folds again.

mod apply;
mod attention;
mod draft;
mod posts;
mod purge;
mod restore;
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
    EventTime, Standings, Voters,
    event::{Kind, Outcome},
};

pub struct Folded<'a> {
    /// `None` if the events were all old news.
    pub changes: Option<Changes<'a>>,
    /// One for each event.
    pub outcomes: Vec<Outcome>,
}

/// Applies the events, all of one topic, in their order of arrival. `standings` and `voters` cover
/// their actors.
pub fn fold<'a>(
    loaded: &Loaded,
    standings: &Standings,
    voters: &Voters,
    events: &[(EventTime, &'a Kind)],
) -> Result<Folded<'a>, Box<Wants>> {
    let mut draft = Draft::new(loaded, standings, voters);
    let outcomes = events.iter().map(|&(time, kind)| match draft.apply(kind, time) {
        Ok(took_effect) => Outcome::applied_if(took_effect),
        Err(Stop::Rejected(rejection)) => Outcome::Rejected(rejection),
        // This leaves the draft half done. That is harmless: the draft then serves only to find
        // what the other events lack, and these outcomes are dropped.
        Err(Stop::Lacking) => Outcome::Applied,
    });
    Ok(Folded { outcomes: outcomes.collect(), changes: draft.finish()? })
}
