//! The way out: exports, the change feed and the table of comments.
//!
//! A fact goes out as the event that would set it. So an export needs no snapshot: whichever facts it
//! catches, the database that imports them works out counts that agree with them. What no event can
//! say goes out as rows of its table, and `import` takes those back.

mod badges;
mod comment_rows;
mod events;
mod facts;
mod feed;
mod header;
mod import;
mod pages;
mod rows;
mod sections;

pub use import::replace_phases;
use upthread_policy::LivePolicy;
use upthread_store::Store;

/// A page ends with the fact or row that takes it past this. It so stays under gRPC's usual 4 MiB.
const PAGE_BYTES: usize = 1 << 20;

/// Cheap to clone.
#[derive(Clone)]
pub struct Exporter {
    store: Store,
    policy: LivePolicy,
}

impl Exporter {
    pub fn new(store: Store, policy: LivePolicy) -> Self {
        Self { store, policy }
    }
}
