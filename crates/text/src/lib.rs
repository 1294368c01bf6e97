//! What a reader sees in a comment: its normal form, its words, and how like another it is.
//!
//! Nothing here does I/O, and every function takes time in proportion to its text.
//!
//! Results are stored with each comment. So a change to them needs a migration that queues the task
//! `reread`, as `0008_text.sql` does.

mod characters;
mod chinese;
mod duplicate;
mod emphasis;
mod links;
mod look_alikes;
mod markup;
mod normalise;
mod sketch;
mod variants;
mod words;

pub use characters::is_in_word;
pub use duplicate::DuplicateKey;
pub use links::count_links;
pub use normalise::{count_invisible, fold_case, normalise, normalise_phrase};
pub use sketch::{Band, Signature, Sketch};
pub use variants::variants;
pub use words::count_words;
