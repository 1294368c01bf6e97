//! Upthread's rules: how events fold into facts, what is listed, and how ties break.
//!
//! Nothing here does I/O or reads a clock.

mod approval;
mod attention;
mod award;
pub mod board;
pub mod calendar;
mod comment;
mod count;
mod decision;
pub mod duplicate;
mod edits;
pub mod event;
pub mod experiment;
mod fact;
mod fact_key;
mod features;
pub mod fold;
mod id;
mod list;
mod name;
mod order;
pub mod restored;
mod revision;
mod signals;
pub mod similarity;
mod text;
mod time;
mod topic;
mod trust;
mod user;
mod votes;

pub use approval::Approval;
pub use attention::{ImportedLikes, PARTS_PER_LIKE, TopicAttention, share_by_place};
pub use award::{Award, AwardKey, Grant};
pub use comment::{Comment, Ordinal, Status, Thread};
pub use count::{Count, LiveLikes, Reader};
pub use decision::{Decider, Decision};
pub use edits::{Edit, Edits};
pub use event::Event;
pub use fact::{EventTime, Fact};
pub use fact_key::{FactKey, Sighting};
pub use features::{StoredFeature, StoredFeatures};
pub use id::{CommentId, EventId, IdError, TopicId, UserId, VisitorId};
pub use list::List;
pub use name::{StrategyName, StrategyVersion};
pub use order::{Entry, Member, SortKey};
pub use revision::RevisionId;
pub use signals::Signals;
pub use text::{Reading, Text, TextFingerprint, TextHash};
pub use time::Time;
pub use topic::{Topic, Version};
pub use trust::{ClassCounts, Electorate, NEWCOMER_AGE, VoteClass, Voter, Voters};
pub use upthread_text::{Band, Signature, Sketch, normalise, normalise_phrase};
pub use user::{Relation, RelationKind, Standing, Standings, User, UserKey};
pub use votes::{Ballot, BallotKey, Report, Tally, Vote, Votes};

/// The limit for a name that a site chooses, such as a user's, a channel's or a signal's.
pub const MAX_NAME_BYTES: usize = 256;
