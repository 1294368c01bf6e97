//! Who made a change, and why, for the records that say so.

use std::sync::Arc;

use tonic::{Request, Status};

use crate::invalid;

const MAX_NOTE_CHARACTERS: usize = 2000;

/// The name of a call's key, as an extension of its request.
#[derive(Clone, PartialEq)]
pub struct Caller(pub Arc<str>);

impl Caller {
    pub fn of<T>(request: &Request<T>) -> String {
        request.extensions().get::<Self>().map_or("(no key)", |caller| &caller.0).to_owned()
    }
}

/// An extension of a request whose caller may learn what only moderators should, such as a ban.
#[derive(Clone, Copy)]
pub struct Trusted;

pub fn note(field: &str, text: &str) -> Result<String, Status> {
    match text.chars().count() {
        ..=MAX_NOTE_CHARACTERS => Ok(text.to_owned()),
        count => Err(invalid(field)(format!(
            "has {count} characters; the limit is {MAX_NOTE_CHARACTERS}"
        ))),
    }
}
