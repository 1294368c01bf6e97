//! What the calls share: page sizes and tokens, presenters, and errors as gRPC statuses.

mod caller;
mod details;
mod error;
pub mod paging;
mod serving;
pub mod show;
mod status;

pub use caller::{Caller, Trusted, note};
pub use details::{Detail, details};
pub use error::{Error, Result};
pub use serving::Serving;
pub use status::{invalid, refuse};
