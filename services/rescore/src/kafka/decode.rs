//! Turns a Kafka message into an event of the API.

use std::time::{Duration, SystemTime};

use prost::encoding::decode_varint;
use rdkafka::{Message, message::OwnedMessage};
use upthread_domain::event::Rejection;
use upthread_proto::{MAX_REQUEST_BYTES, json, v1};
use xxhash_rust::xxh3::xxh3_64;

/// What an id's 256 bytes leave beside the longest partition, offset and time.
const MAX_TOPIC_IN_ID: usize = 204;

#[derive(Clone, Copy)]
pub enum Format {
    Protobuf,
    Json,
}

/// `None` for a tombstone, which only tells a compacted topic to forget a key.
pub(super) fn event(
    message: &OwnedMessage,
    format: Format,
) -> Result<Option<v1::Event>, Rejection> {
    let bad = |cause: String| Rejection::new("value", cause);
    let Some(value) = message.payload() else { return Ok(None) };
    let value = unframed(value, format)
        .ok_or_else(|| bad("has a schema registry's prefix that is cut short".into()))?;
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
        let millis = message.timestamp().to_millis().unwrap_or(0);
        event.id = id(message.topic(), message.partition(), message.offset(), millis);
    }
    event.time = event.time.or_else(|| timestamp(message).map(Into::into));
    Ok(Some(event))
}

/// Confluent's serializers write a zero and a schema's id first. No plain event starts with a zero.
fn unframed(value: &[u8], format: Format) -> Option<&[u8]> {
    let [0, framed @ ..] = value else { return Some(value) };
    let mut rest = framed.get(size_of::<u32>()..)?;
    if let Format::Protobuf = format {
        // Then comes the message's path within its schema, after its length in zigzag form.
        for _ in 0..decode_varint(&mut rest).ok()? / 2 {
            decode_varint(&mut rest).ok()?;
        }
    }
    Some(rest)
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

/// It holds the time because another cluster, or a topic that is made again, reuses offsets.
fn id(topic: &str, partition: i32, offset: i64, millis: i64) -> String {
    let place = format!("{partition}:{offset}:{millis}");
    if topic.len() <= MAX_TOPIC_IN_ID {
        format!("{topic}:{place}")
    } else {
        format!("{topic:.180}~{:016x}:{place}", xxh3_64(topic.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use upthread_domain::EventId;

    use super::*;

    #[test]
    fn an_id_fits_the_limit_and_tells_long_topics_apart() {
        assert_eq!(id("events", 3, 41, 1700), "events:3:41:1700");
        for length in [MAX_TOPIC_IN_ID, MAX_TOPIC_IN_ID + 1, 249] {
            assert!(EventId::new(&id(&"x".repeat(length), i32::MAX, i64::MAX, i64::MIN)).is_ok());
        }
        assert_ne!(id(&"x".repeat(248), 0, 0, 0), id(&"x".repeat(249), 0, 0, 0));
    }

    #[test]
    fn a_registrys_prefix_is_passed_over() {
        for (value, format, expected) in [
            (&b"\0\0\0\0\x07{}"[..], Format::Json, Some(&b"{}"[..])),
            (b"\0\0\0\0\x07\0event", Format::Protobuf, Some(b"event")),
            (b"\0\0\0\0\x07\x04\x80\x01\x02event", Format::Protobuf, Some(b"event")),
            (b"event", Format::Protobuf, Some(b"event")),
            (b"\0\0\0\0\x07\xfe\xff\xff\x7f", Format::Protobuf, None),
            (b"\0\0", Format::Json, None),
        ] {
            assert_eq!(unframed(value, format), expected, "{value:?}");
        }
    }
}
