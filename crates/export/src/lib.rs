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

use std::time::Duration;

pub use import::replace_phases;
use tokio::time::{sleep, timeout};
use upthread_db::now;
use upthread_policy::LivePolicy;
use upthread_store::Store;

/// A page ends with the fact or row that takes it past this. It so stays under gRPC's usual 4 MiB.
const PAGE_BYTES: usize = 1 << 20;

/// Counts wait ten seconds at most, unless they are stuck or no process merges them.
const LONGEST_WAIT_FOR_COUNTS: Duration = Duration::from_secs(30);
const COUNTS_POLL: Duration = Duration::from_millis(100);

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

    /// Lets the exposures that were acknowledged before now reach the rows that go out.
    async fn await_counts(&self) -> upthread_api::Result<()> {
        let began = now();
        let merged = async {
            while self.store.has_counts_from(began).await? {
                sleep(COUNTS_POLL).await;
            }
            Ok(())
        };
        timeout(LONGEST_WAIT_FOR_COUNTS, merged).await.unwrap_or_else(|_| {
            tracing::warn!("an export goes ahead without the counts that are still queued");
            Ok(())
        })
    }
}
