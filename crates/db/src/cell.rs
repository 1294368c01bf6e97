//! How each of the domain's values is kept in a column.

use std::{collections::BTreeMap, ops::Deref, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use upthread_domain::{
    CommentId, EventId, Fact, Ordinal, RelationKind, Signals, Standing, Status, TextFingerprint,
    Time, TopicId, UserId, Version, Vote, VoteClass,
    board::{ActionKind, BoardId, Channel, PeriodLabel},
};

use crate::{
    DbError, Result,
    statement::{Row, Value},
};

pub trait Cell: Sized {
    fn value(&self) -> Value<'_>;
    fn read(row: &mut Row<'_>) -> Result<Self>;
}

impl Row<'_> {
    pub fn get<T: Cell>(&mut self) -> Result<T> {
        T::read(self)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.bytes()?).map_err(DbError::corrupt)
    }
}

#[expect(
    clippy::expect_used,
    reason = "only a map whose keys are not text fails, and none is stored"
)]
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a value that JSON can hold")
}

pub fn json(value: &impl Serialize) -> Value<'static> {
    Value::Text(to_json(value).into())
}

/// Implements [`Cell`] for types that are kept as integers, given the conversion each way.
#[macro_export]
macro_rules! as_number {
    ($($type:ty: $to:expr, $from:expr;)*) => {$(
        impl $crate::Cell for $type {
            fn value(&self) -> $crate::Value<'_> {
                $crate::Value::Int($to(*self))
            }

            fn read(row: &mut $crate::Row<'_>) -> $crate::Result<Self> {
                let (number, name) = (row.int()?, stringify!($type));
                $from(number).ok_or_else(|| $crate::DbError::corrupt(format!("{number} as {name}")))
            }
        }
    )*};
}

as_number! {
    bool: i64::from, |number| Some(number != 0);
    i64: |number| number, Some;
    f64: |float: f64| float.to_bits().cast_signed(), |n: i64| Some(f64::from_bits(n.cast_unsigned()));
    u32: i64::from, |number| u32::try_from(number).ok();
    u64: u64::cast_signed, |number| u64::try_from(number).ok();
    Version: |version: Version| version.0.cast_signed(), |n| u64::try_from(n).ok().map(Version);
    Ordinal: |ordinal: Ordinal| ordinal.0.into(), |n| u32::try_from(n).ok().map(Ordinal);
    Time: |time: Time| time.0, |number| Some(Time(number));
    Duration: |span| (Time(0) + span).0, |nanos| Some(Time(nanos) - Time(0));
    TextFingerprint: |fingerprint: TextFingerprint| fingerprint.0, |number| Some(TextFingerprint(number));
    Standing: |standing| standing as i64, Standing::from_number;
    RelationKind: |kind| kind as i64, RelationKind::from_number;
    VoteClass: |class| class as i64, VoteClass::from_number;
    Vote: |vote| vote as i64, Vote::from_value;
    Option<Status>: |status: Self| status.map_or(0, |s| s as i64), |n| Some(Status::from_number(n));
}

macro_rules! as_text {
    ($($id:ident),*) => {$(
        impl Cell for $id {
            fn value(&self) -> Value<'_> {
                self.as_str().into()
            }

            fn read(row: &mut Row<'_>) -> Result<Self> {
                Self::new(row.text()?).map_err(DbError::corrupt)
            }
        }

        impl Cell for Option<$id> {
            fn value(&self) -> Value<'_> {
                $id::or_empty(self).into()
            }

            fn read(row: &mut Row<'_>) -> Result<Self> {
                $id::optional(row.text()?).map_err(DbError::corrupt)
            }
        }
    )*};
}

as_text!(TopicId, CommentId, UserId, EventId);

/// Implements [`Cell`] for types that any text converts to, given what to store.
macro_rules! from_text {
    ($($type:ty: $stored:expr;)*) => {$(
        impl Cell for $type {
            fn value(&self) -> Value<'_> {
                $stored(self).into()
            }

            fn read(row: &mut Row<'_>) -> Result<Self> {
                row.text().map(Self::from)
            }
        }
    )*};
}

from_text! {
    // Free text is kept as bytes, since it may hold NUL.
    String: str::as_bytes;
    Channel: str::as_bytes;
    BoardId: Deref::deref;
    PeriodLabel: Deref::deref;
    ActionKind: ActionKind::as_str;
}

/// JSON of the form `{"name": [value, time]}`, or nothing.
impl Cell for Signals {
    fn value(&self) -> Value<'_> {
        if self.0.is_empty() {
            return "".into();
        }
        let facts = self.0.iter().map(|(name, f)| (name, serde_json::json!([f.value, f.at.0])));
        Value::Text(serde_json::Value::from_iter(facts).to_string().into())
    }

    fn read(row: &mut Row<'_>) -> Result<Self> {
        let facts: BTreeMap<String, (f64, i64)> = match row.text()? {
            "" => return Ok(Self::default()),
            json => serde_json::from_str(json).map_err(DbError::corrupt)?,
        };
        let fact = |(name, (value, at))| (name, Fact { value, at: Time(at) });
        Ok(Self(facts.into_iter().map(fact).collect()))
    }
}
