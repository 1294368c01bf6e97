//! A table's rows as an export holds them: each value as text, under its column's name.

use std::collections::{BTreeMap, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use upthread_db::{
    Value,
    table::{Table, Type, Values},
};
use upthread_domain::{Time, TopicId, UserId};
use upthread_proto::v1;

use crate::{facts::distinct, sections::text};

/// `exempt` holds the hashes of the devices and networks that the policy allows. Another database
/// hashes with another key and would not know them, so they go out as no origin.
pub(crate) fn write(table: &Table, row: &Values, exempt: &HashSet<i64>) -> v1::ExportRow {
    let values = table.columns.iter().zip(row).filter(|((_, kind), value)| match (kind, value) {
        (Type::Private, _) => false,
        (Type::Origin, Value::Int(hash)) => !exempt.contains(hash),
        _ => true,
    });
    let values = values.map(|((name, kind), value)| (name.to_string(), to_text(*kind, value)));
    let values = values.filter(|(_, text)| !text.is_empty()).collect();
    v1::ExportRow { table: table.name.into(), values }
}

/// The error names the column at fault.
pub(crate) fn read(table: &Table, values: &BTreeMap<String, String>) -> Result<Values, String> {
    let is_known = |name: &&String| table.columns.iter().any(|(column, _)| column == name);
    if let Some(name) = values.keys().find(|name| !is_known(name)) {
        return Err(format!("a row of {} with the unknown column {name:.100?}", table.name));
    }
    let value = |(name, kind): &(&str, Type)| {
        let text = values.get(*name).map_or("", String::as_str);
        from_text(*kind, text).ok_or_else(|| format!("a row of {} with a bad {name}", table.name))
    };
    table.columns.iter().map(value).collect()
}

/// Zero and "never" are empty.
pub(crate) fn to_text(kind: Type, value: &Value<'_>) -> String {
    match (kind, value) {
        (_, Value::Text(text)) => text.to_string(),
        (Type::Text, Value::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
        (_, Value::Bytes(bytes)) => BASE64_STANDARD.encode(bytes),
        (Type::Time, Value::Int(nanos)) => Timestamp::from_nanosecond((*nanos).into())
            .ok()
            .filter(|_| Time(*nanos).has_happened())
            .map(|time| time.to_string())
            .unwrap_or_default(),
        (_, Value::Int(0)) => String::new(),
        (Type::Float, Value::Int(bits)) => format!("{:?}", f64::from_bits(bits.cast_unsigned())),
        (_, Value::Int(number)) => number.to_string(),
    }
}

pub(crate) fn from_text(kind: Type, text: &str) -> Option<Value<'static>> {
    Some(match kind {
        Type::Name | Type::Private if text.contains('\0') => return None,
        Type::Topic | Type::User | Type::EventId if TopicId::optional(text).is_err() => {
            return None;
        }
        Type::Name | Type::Private | Type::Topic | Type::User | Type::EventId => {
            Value::Text(text.to_owned().into())
        }
        Type::Text => Value::Bytes(text.as_bytes().to_vec().into()),
        Type::Bytes => Value::Bytes(BASE64_STANDARD.decode(text).ok()?.into()),
        Type::Time if text.is_empty() => Time::NEVER.0.into(),
        Type::Time => Value::Int(text.parse::<Timestamp>().ok()?.as_nanosecond().try_into().ok()?),
        _ if text.is_empty() => 0.into(),
        Type::Float => text.parse::<f64>().ok()?.to_bits().cast_signed().into(),
        Type::Integer | Type::Origin => Value::Int(text.parse().ok()?),
    })
}

/// Erased users and purged topics. A row that names one goes neither out nor in.
pub(crate) struct Gone {
    pub users: HashSet<UserId>,
    pub topics: HashSet<TopicId>,
}

impl Gone {
    pub fn candidates(table: &Table, all: &[Values]) -> (Vec<UserId>, Vec<TopicId>) {
        let named_users = Vec::from_iter(all.iter().flat_map(|row| users(table, row)));
        let named_topics = Vec::from_iter(all.iter().flat_map(|row| topics(table, row)));
        (distinct(named_users.iter()), distinct(named_topics.iter()))
    }

    pub fn names(&self, table: &Table, row: &Values) -> bool {
        users(table, row).any(|user| self.users.contains(&user))
            || topics(table, row).any(|topic| self.topics.contains(&topic))
    }
}

fn users<'a>(table: &'a Table, row: &'a Values) -> impl Iterator<Item = UserId> + 'a {
    ids(table, row, Type::User).flat_map(UserId::new)
}

fn topics<'a>(table: &'a Table, row: &'a Values) -> impl Iterator<Item = TopicId> + 'a {
    ids(table, row, Type::Topic).flat_map(TopicId::new)
}

fn ids<'a>(table: &'a Table, row: &'a Values, of: Type) -> impl Iterator<Item = &'a str> {
    let columns = table.columns.iter().enumerate();
    columns.filter(move |(_, (_, kind))| *kind == of).map(|(at, _)| text(row, at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back_from_its_text() {
        let floats = [0.0, -0.0, 0.1, 3.52e-22, f64::MAX, f64::INFINITY];
        let floats = floats.map(|float| (Type::Float, float.to_bits().cast_signed()));
        let others =
            [-1, 0, 1, i64::MAX].into_iter().flat_map(|n| [(Type::Time, n), (Type::Origin, n)]);
        for (kind, number) in floats.into_iter().chain(others) {
            let back = from_text(kind, &to_text(kind, &number.into()));
            assert!(matches!(back, Some(Value::Int(back)) if back == number), "{kind:?} {number}");
        }
    }
}
