//! What one cell of a row holds.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::{cell, json, sink::Problem};

pub(super) enum Value<'a> {
    Text(Cow<'a, str>),
    /// It is decoded only if its column is read.
    Json(&'a RawValue),
    /// A spreadsheet's `#NAME?` or the like.
    Error(String),
}

impl Value<'_> {
    /// Each problem is the rest of a sentence.
    pub fn text(&self) -> Result<Cow<'_, str>, Problem> {
        match self {
            Self::Text(text) => Ok(text.as_ref().into()),
            Self::Error(_) => Err(cell::SPREADSHEET_ERROR.into()),
            Self::Json(value) => match value.get() {
                "null" => Ok("".into()),
                text if text.starts_with('"') => serde_json::from_str::<String>(text)
                    .map(Cow::from)
                    .map_err(|error| format!("is {}", json::cause(&error)).into()),
                text if text.starts_with('{') => {
                    Err("is an object; name one of its keys, as in --map author_id=user.id".into())
                }
                text if text.starts_with('[') => Err("is not a single value".into()),
                // A number is kept as written, so that a long id keeps every digit.
                number => Ok(number.into()),
            },
        }
    }

    /// As it stands in the file.
    pub fn raw(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Json(value) => value.get(),
            Self::Error(error) => error,
        }
    }

    /// The JSON of an array.
    pub fn list(&self) -> Option<&str> {
        matches!(self, Self::Json(_)).then(|| self.raw()).filter(|json| json.starts_with('['))
    }

    pub fn list_length(&self) -> Option<usize> {
        serde_json::from_str::<Vec<IgnoredAny>>(self.list()?).ok().map(|list| list.len())
    }
}
