//! Turns a Kafka message into an event of the API.

use std::time::{Duration, SystemTime};

use rdkafka::{Message, message::OwnedMessage};
use upthread_domain::event::Rejection;
use upthread_proto::{MAX_REQUEST_BYTES, json, v1};
use xxhash_rust::xxh3::xxh3_64;

/// What an id's 256 bytes leave beside the longest partition and offset.
const MAX_TOPIC_IN_ID: usize = 225;

#[derive(Clone, Copy)]
pub enum Format {
    Protobuf,
    Json,
}

pub(super) fn event(message: &OwnedMessage, format: Format) -> Result<v1::Event, Rejection> {
    let bad = |cause: String| Rejection::new("value", cause);
    let value = message.payload().ok_or_else(|| bad("is missing".into()))?;
    if value.len() > MAX_REQUEST_BYTES {
        return Err(bad(format!("has {} bytes; the limit is {MAX_REQUEST_BYTES}", value.len())));
    }
    let mut event = match format {
        Format::Protobuf => prost::Message::decode(value)
            .map_err(|error| bad(format!("is not an Event in protobuf: {error}")))?,
        Format::Json => {
            from_json(value).map_err(|error| bad(format!("is not an Event in JSON: {error}")))?
        }
    };
    // Both are the same at each delivery, so a repeat changes nothing.
    if event.id.is_empty() {
        event.id = id(message.topic(), message.partition(), message.offset());
    }
    event.time = event.time.or_else(|| timestamp(message).map(Into::into));
    Ok(event)
}

pub(super) fn timestamp(message: &OwnedMessage) -> Option<SystemTime> {
    let millis = message.timestamp().to_millis()?.try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis))
}

fn from_json(value: &[u8]) -> serde_json::Result<v1::Event> {
    let mut text = serde_json::Deserializer::from_slice(value);
    let event = json::deserialize(&mut text)?;
    text.end().map(|()| event)
}

fn id(topic: &str, partition: i32, offset: i64) -> String {
    if topic.len() <= MAX_TOPIC_IN_ID {
        format!("{topic}:{partition}:{offset}")
    } else {
        format!("{topic:.200}~{:016x}:{partition}:{offset}", xxh3_64(topic.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use upthread_domain::EventId;

    use super::*;

    #[test]
    fn an_id_fits_the_limit_and_tells_long_topics_apart() {
        assert_eq!(id("events", 3, 41), "events:3:41");
        for length in [MAX_TOPIC_IN_ID, MAX_TOPIC_IN_ID + 1, 249] {
            assert!(EventId::new(&id(&"x".repeat(length), i32::MAX, i64::MAX)).is_ok());
        }
        assert_ne!(id(&"x".repeat(248), 0, 0), id(&"x".repeat(249), 0, 0));
    }
}
