//! proto3's JSON mapping, for any message of the API.

use std::sync::LazyLock;

use prost::{Message, Name};
pub use prost_reflect::MethodDescriptor;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};
use serde::{Deserializer, de::Error as _};
use serde_json::Error;

/// A value of three bytes can take a hundred once it is parsed.
const MAX_VALUES: usize = 1_000_000;

#[expect(clippy::expect_used, reason = "the build script wrote these bytes")]
static API: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(crate::DESCRIPTORS).expect("valid descriptors"));

/// The call at a gRPC path such as `/upthread.v1.RerankService/ListComments`.
pub fn method(path: &str) -> Option<MethodDescriptor> {
    let (service, name) = path.strip_prefix('/')?.split_once('/')?;
    API.get_service_by_name(service)?.methods().find(|method| method.name() == name)
}

/// Every call of the API.
pub fn methods() -> Vec<MethodDescriptor> {
    API.services().flat_map(|service| service.methods().collect::<Vec<_>>()).collect()
}

/// Whether `key` names a field of `Event`, in either of its spellings.
pub fn is_event_field(key: &str) -> bool {
    let event = API.get_message_by_name(&crate::v1::Event::full_name());
    event
        .and_then(|event| event.get_field_by_json_name(key).or(event.get_field_by_name(key)))
        .is_some()
}

/// Whether `key` names a kind of `Event`, such as `vote`.
pub fn is_event_kind(key: &str) -> bool {
    let event = API.get_message_by_name(&crate::v1::Event::full_name());
    event.and_then(|event| event.get_field_by_name(key)?.containing_oneof()).is_some()
}

/// Turns JSON into protobuf bytes. An unknown field is an error.
pub fn to_protobuf(message: MessageDescriptor, json: &[u8]) -> Result<Vec<u8>, Error> {
    if commas(json) >= MAX_VALUES {
        return Err(Error::custom(format!("the JSON passes the limit of {MAX_VALUES} values")));
    }
    let mut json = serde_json::Deserializer::from_slice(json);
    let message = DynamicMessage::deserialize(message, &mut json)?;
    json.end()?;
    Ok(message.encode_to_vec())
}

/// Turns protobuf bytes into JSON.
pub fn from_protobuf(message: MessageDescriptor, bytes: &[u8]) -> Result<String, Error> {
    serde_json::to_string(&DynamicMessage::decode(message, bytes).map_err(Error::custom)?)
}

/// Reads a message from JSON text or a `serde_json::Value`. An unknown field is an error.
pub fn deserialize<'de, M, D>(json: D) -> Result<M, D::Error>
where
    M: Name + Default,
    D: Deserializer<'de>,
{
    DynamicMessage::deserialize(descriptor::<M, _>()?, json)?
        .transcode_to()
        .map_err(D::Error::custom)
}

pub fn to_string<M: Name>(message: &M) -> Result<String, Error> {
    from_protobuf(descriptor::<M, Error>()?, &message.encode_to_vec())
}

fn descriptor<M: Name, E: serde::de::Error>() -> Result<MessageDescriptor, E> {
    let name = M::full_name();
    API.get_message_by_name(&name).ok_or_else(|| E::custom(format!("{name} is not in the API")))
}

/// Outside strings.
fn commas(json: &[u8]) -> usize {
    let (mut bytes, mut in_string, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}
