//! Hot lists of topics and leaderboards of users: their rules, their tables, and the worker that
//! keeps those tables equal to the facts.
//!
//! What implements `Serialize` here is stored as JSON, so its order is part of the format. Each
//! stored name is set by an attribute, and a test holds the exact JSON.

mod account;
mod action;
mod badge;
mod credit;
mod earnings;
mod entry;
pub mod github;
mod ledger;
mod partition;
mod rehash;
mod review;
mod scope;
mod score_input;
mod spending;
mod store;
mod task;
mod visitors;
mod worker;

pub use account::{Amount, Spend, Sums};
pub use action::{Action, ActionKey, Eligibility, Provenance, Side};
pub use badge::{BadgeCount, BadgeKey, Holding};
pub use earnings::Earnings;
pub use entry::{Activity, ListKey, Total, Week};
pub use ledger::{Effect, Ledger, Like, Line, Posting, Running, Share, awaits_review};
use ledger::{Exchanges, RuleTotals, Slot};
pub use partition::{Partition, Partitions};
pub use rehash::rehash;
pub use review::{Acceptance, Decision, Grounds, Review};
pub use scope::Scope;
pub use score_input::ScoreInput;
pub use spending::{Receipt, Refusal};
pub use store::*;
pub use task::{
    BoardPeriod, BoardTask, Change, Cursor, DayKey, OriginGroup, Scan, ScoreKey, WeekKey,
};
pub use worker::run_worker;

/// Serializes structs as arrays of their fields. A derived `Deserialize` reads those back.
macro_rules! stored_as_array {
    ($($type:ty: $($field:ident),*;)*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&($(&self.$field),*), serializer)
            }
        }
    )*};
}

stored_as_array! {
    ActionKey: topic, comment, kind, user, source;
    Provenance: at, origin;
    BoardPeriod: board, period;
    WeekKey: user, week;
    ScoreKey: topic, board, period;
    DayKey: topic, day;
    Cursor: stage, after, since;
    Posting: user, at, effect;
    Share: line, channel, actor_banned, like;
    Like: is_received, other;
    Running: version, exchanges, channels, days, rules;
    Exchanges: in_all, with;
    RuleTotals: count, paid, has_negative, slots;
    Slot: sum, last, last_paid;
}
