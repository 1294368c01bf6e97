//! What boards are made of: periods, the deeds that count in them, and the work that keeps them right.
//!
//! What derives `Serialize` here is stored as JSON, so its order is part of the format. Each stored
//! name is set by an attribute, and `upthread-store` tests the exact JSON.

mod calendar;
mod deed;
mod entry;
mod work;

pub use calendar::{Calendar, Period, Schedule, Unit};
pub use deed::{Decision, Deed, DeedKey, Footing, Origin, Review, Side, Sighting, action};
pub use entry::{Activity, ListKey, Of, Total, Week};
pub use work::{Chore, Crowd, Cursor, Note, Scan};
