//! What moderators find, what they may decide, and the audit log of what they did.
//!
//! A decision is checked under its subject's lock, and then becomes ordinary events in the same
//! transaction. So it reaches pages, boards and the change feed as the site's own events do.

mod action;
mod audit;
mod decide;
mod describe;
mod queue;
mod request;
mod search;
mod seen;
pub mod tables;

pub use audit::forget_comments;
pub use decide::{Verdict, decide};
pub use request::Decisions;
use upthread_policy::LivePolicy;
use upthread_store::Store;

/// Cheap to clone.
#[derive(Clone)]
pub struct Moderation {
    store: Store,
    policy: LivePolicy,
}

impl Moderation {
    pub fn new(store: Store, policy: LivePolicy) -> Self {
        Self { store, policy }
    }
}
