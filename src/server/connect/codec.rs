//! The two forms that a Connect message can take.

use axum::{
    body::Bytes,
    http::{HeaderMap, header::CONTENT_TYPE},
};
use tonic::Status;
use upthread_proto::json::{self, MethodDescriptor};

#[derive(Clone, Copy)]
pub enum Codec {
    Json,
    Proto,
}

impl Codec {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let media_type = headers.get(CONTENT_TYPE)?.to_str().ok()?.split(';').next()?.trim();
        [Self::Json, Self::Proto]
            .into_iter()
            .find(|codec| media_type.eq_ignore_ascii_case(codec.content_type()))
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Proto => "application/proto",
        }
    }

    /// Turns a request's body into protobuf.
    pub fn read(self, method: &MethodDescriptor, body: Bytes) -> Result<Bytes, Status> {
        match self {
            Self::Proto => Ok(body),
            Self::Json => json::to_protobuf(method.input(), &body)
                .map(Bytes::from)
                .map_err(|cause| Status::invalid_argument(format!("{:.500}", cause.to_string()))),
        }
    }

    /// Turns protobuf into an answer's body.
    pub fn write(self, method: &MethodDescriptor, reply: Bytes) -> Result<Bytes, Status> {
        match self {
            Self::Proto => Ok(reply),
            Self::Json => json::from_protobuf(method.output(), &reply)
                .map(Bytes::from)
                .map_err(|cause| Status::internal(cause.to_string())),
        }
    }
}
