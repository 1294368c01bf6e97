//! How close a comment is to an earlier one of its topic.
//!
//! Each visible comment stands in a few bands, where texts that are alike are likely to meet. It is
//! compared with those just before it in each. So a change reaches only those just after it, and
//! the result is the same in whatever order the comments came.

use upthread_text::Sketch;

use crate::{CommentId, Time};

/// How many of the comments before it in a band a comment is compared with.
pub const NEIGHBOURS: usize = 2;

/// Texts that are less alike share only a phrase, and seldom meet in a band.
const LEAST: f64 = 0.4;

/// In hundredths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Similarity(pub u32);

impl Similarity {
    pub const NONE: Self = Self(0);

    pub fn between(one: &Sketch, other: &Sketch) -> Self {
        let share = one.similarity(other);
        if share < LEAST { Self::NONE } else { Self((100.0 * share).round() as u32) }
    }

    pub fn value(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

/// A comment whose text or place in its bands has changed. Its similarity has been set to none.
#[derive(Clone, Debug)]
pub struct SketchChange {
    pub comment: CommentId,
    /// If not, no sketch is stored for it.
    pub had_text: bool,
    /// `None` if the stored one still holds.
    pub sketch: Option<Sketch>,
    /// What [`crate::Comment::compared_from`] now gives.
    pub compared_from: Time,
}
