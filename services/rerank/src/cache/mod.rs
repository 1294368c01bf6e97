//! What all readers share. Nothing in here is given a reader, or imports `viewer`.

mod first_pages;
mod head;
mod lists;
mod recent;
mod social;
mod texts;
mod topics;

pub(crate) use first_pages::{FirstPages, PageKey};
pub use head::Dependencies;
pub(crate) use head::{Head, HeadKey};
pub(crate) use lists::{Caches, TopicLists};
pub(crate) use recent::{Recent, SIGNAL_BYTES, Weigh};
pub(crate) use texts::Text;
pub(crate) use topics::{Moment, Recency};
