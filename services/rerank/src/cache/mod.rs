//! What all readers share. Nothing in here is given a reader, or imports `viewer`.

mod first_pages;
mod head;
mod recent;
mod social;
mod source;
mod texts;
mod topics;

pub(crate) use first_pages::{FirstPages, PageKey};
pub use head::Dependencies;
pub(crate) use head::{Head, HeadKey};
pub(crate) use recent::{Recent, SIGNAL_BYTES, Weigh};
pub(crate) use source::{Caches, Source};
pub(crate) use texts::Text;
pub(crate) use topics::{Moment, Recency};
