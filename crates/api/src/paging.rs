//! Page sizes, and the tokens of lists that go on from a key.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};
use tonic::Status;

use crate::invalid;

pub fn page_size(asked: i32, default: usize, most: usize) -> Result<usize, Status> {
    match usize::try_from(asked) {
        Ok(0) => Ok(default),
        Ok(size) => Ok(size.min(most)),
        Err(_) => Err(invalid("page_size")("may not be negative")),
    }
}

/// `list` names what is being paged through, so that the token is good for nothing else.
pub fn token(list: &str, last: impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(upthread_db::to_json(&(list, last)))
}

/// Cuts `found` down to a page. If there was more, returns the token that goes on after it.
pub fn cut<T, K: Serialize>(
    found: &mut Vec<T>,
    size: usize,
    list: &str,
    key: impl FnOnce(&T) -> K,
) -> String {
    let has_more = found.len() > size;
    found.truncate(size);
    found.last().filter(|_| has_more).map(|last| token(list, key(last))).unwrap_or_default()
}

/// `None` for the first page.
pub fn last_in<K: DeserializeOwned>(token: &str, list: &str) -> Result<Option<K>, Status> {
    if token.is_empty() {
        return Ok(None);
    }
    let json = BASE64_URL_SAFE_NO_PAD.decode(token).map_err(|_| foreign_token())?;
    match serde_json::from_slice::<(String, K)>(&json) {
        Ok((named, last)) if named == list => Ok(Some(last)),
        _ => Err(foreign_token()),
    }
}

pub fn foreign_token() -> Status {
    invalid("page_token")("is damaged, or belongs to another list")
}
