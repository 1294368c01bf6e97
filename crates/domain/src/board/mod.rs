//! What boards are made of: periods, the deeds that count in them, and the work that keeps them right.
//!
//! What derives `Serialize` here is stored as JSON, so its names and order are part of the format.

mod calendar;
mod deed;
mod entry;
mod work;

pub use calendar::{Calendar, Period, Schedule, Unit};
pub use deed::{Decision, Deed, DeedKey, Footing, Origin, Review, Side, Sighting, action};
pub use entry::{Activity, ListKey, Of, Total, Week};
pub use work::{Chore, Crowd, Cursor, Note, Scan};
