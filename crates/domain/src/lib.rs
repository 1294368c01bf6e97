//! Upthread's rules: how events fold into facts, what is listed, and how ties break.
//!
//! Nothing here does I/O or reads a clock.

mod comment;
pub mod event;
mod fact;
pub mod fold;
mod id;
mod order;
mod signals;
mod text;
mod time;
mod topic;
mod votes;

pub use comment::{Comment, Ordinal, Status, Thread};
pub use event::Event;
pub use fact::Fact;
pub use id::{CommentId, EventId, IdError, TopicId, UserId};
pub use order::{Entry, Member, SortKey};
pub use signals::Signals;
pub use text::{Text, TextHash, Wording, normalise};
pub use time::Time;
pub use topic::{List, Topic, Version};
pub use votes::{Tally, Vote, Votes};
