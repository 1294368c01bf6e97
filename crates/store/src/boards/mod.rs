//! The boards' tables. One process at a time reads what waits, works out [`Work`], and commits it.

mod crowds;
mod deeds;
mod entries;
mod queue;
mod reviews;
mod scan;
mod views;
mod work;

pub use entries::{Change, Entry};
pub use queue::{Backlog, ChoreKind, Due, Fed};
pub use reviews::AuditRecord;
pub use scan::Source;
use serde::{Serialize, de::DeserializeOwned};
pub use views::{ActivityKey, ActivityRange, Visit};
pub use work::{State, Work};

use crate::{
    Result, StoreError,
    database::{Row, Value},
};

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn json(value: &impl Serialize) -> Value<'static> {
    Value::Text(to_json(value).into())
}

impl Row<'_> {
    fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.bytes()?).map_err(StoreError::corrupt)
    }
}
