//! Who gave a comment its present status, and why.

use crate::{UserId, UserKey};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub by: Decider,
    pub reason: String,
}

/// A moderator's id is not kept, so that an erasure has nothing to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Decider {
    /// A moderator, or someone whom the event did not name.
    #[default]
    Other,
    Author,
    /// The event overtook the comment, so its author is not known yet.
    Unresolved(UserKey),
}

impl Decider {
    pub(crate) fn resolve(&mut self, author: Option<&UserId>) {
        if let Self::Unresolved(actor) = *self {
            *self = if author.map(UserId::key) == Some(actor) { Self::Author } else { Self::Other };
        }
    }
}
