//! An error's details as the Connect protocol lists them.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use prost_types::Any;
use serde::Serialize;
use tonic::Status;
use tonic_types::pb;

/// The messages of `google.rpc`, on top of protobuf's well-known types.
static DETAIL_TYPES: LazyLock<Option<DescriptorPool>> = LazyLock::new(|| {
    let mut pool = DescriptorPool::global();
    pool.decode_file_descriptor_set(pb::FILE_DESCRIPTOR_SET).ok().map(|()| pool)
});

#[derive(Serialize)]
pub struct Detail {
    r#type: String,
    /// The message in protobuf, for generated clients.
    value: String,
    /// The same in JSON, for people and for callers with no generated code.
    #[serde(skip_serializing_if = "Option::is_none")]
    debug: Option<DynamicMessage>,
}

pub fn details(status: &Status) -> Vec<Detail> {
    let show = |Any { type_url, value }| {
        let name = type_url.rsplit('/').next().unwrap_or_default();
        let descriptor = DETAIL_TYPES.as_ref().and_then(|pool| pool.get_message_by_name(name));
        Detail {
            r#type: name.to_owned(),
            debug: descriptor.and_then(|found| DynamicMessage::decode(found, &value[..]).ok()),
            value: BASE64_STANDARD_NO_PAD.encode(value),
        }
    };
    pb::Status::decode(status.details()).unwrap_or_default().details.into_iter().map(show).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use upthread_proto::v1::ErrorReason;

    use super::*;
    use crate::refuse;

    #[test]
    fn each_detail_is_shown_in_protobuf_and_in_json() {
        let shown = json!(details(&refuse(ErrorReason::Overloaded, "")));
        assert_eq!(
            shown[0],
            json!({"type": "google.rpc.RetryInfo", "value": "CgIIAQ", "debug": {"retryDelay": "1s"}})
        );
        assert_eq!(
            shown[1]["debug"],
            json!({"reason": "ERROR_REASON_OVERLOADED", "domain": "upthread"})
        );
        assert!(details(&Status::not_found("")).is_empty());
    }
}
