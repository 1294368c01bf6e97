//! Topics, comments, votes and users in SQL. The store loads and saves rows in bulk, and the domain
//! says what they mean.

mod attention;
mod awards;
mod change_log;
mod changes;
mod conversation;
mod counts;
mod duplicates;
mod examples;
mod factors;
mod import;
mod listings;
mod log_erasure;
mod lookups;
mod moderation;
mod packed;
mod policy;
mod predictions;
mod purge;
mod read;
mod readers;
mod record;
mod reread;
mod save;
mod search;
mod signals_in_use;
mod sketches;
pub mod tables;
mod users;
mod views;
mod voters;
mod write;

use std::sync::{Arc, atomic::AtomicBool};

pub use change_log::{LogCursor, LogPage, log_changes};
pub use changes::Changed;
pub use counts::{CountsBacklog, CountsPage, QueuedCounts};
pub use examples::ScannedComment;
pub use listings::{TopicListing, UserListing};
pub use log_erasure::Removed;
pub use moderation::{CommentFilter, CommentList, Place};
pub use packed::unpack;
pub use policy::{Attribution, StoredPolicy};
pub use read::TopicState;
pub use readers::{OwnVote, Presence, Visit};
pub use search::{Heading, Searched, UserActivity};
pub use sketches::{CommentKey, Side, Sketches, StoredSketch};
use upthread_db::Database;
pub use users::{Target, Trace};
pub use write::{FIRST_LIKED, Transaction};

/// Cheap to clone.
#[derive(Clone)]
pub struct Store {
    database: Database,
    /// The site is known to have so many older accounts that newcomers are rare.
    is_established: Arc<AtomicBool>,
}

impl Store {
    pub fn new(database: Database) -> Self {
        Self { database, is_established: Arc::default() }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }
}
