//! Errors as the Connect protocol writes them: an HTTP status, and JSON with a code, a message and details.

use axum::{
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use tonic::{Code, Status};
use upthread_api::{Detail, details};

use super::codec::Codec;

#[derive(Serialize)]
struct Error<'a> {
    code: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<Detail>,
}

pub fn refusal(status: &Status) -> Response {
    refusal_as(connect_code(status.code()).0, status)
}

/// For a request that is not a call at all, where HTTP has a closer status than the code's own.
pub fn refusal_as(http: StatusCode, status: &Status) -> Response {
    let (_, code) = connect_code(status.code());
    let error = Error { code, message: status.message(), details: details(status) };
    let body = serde_json::to_string(&error).unwrap_or_default();
    (http, [(CONTENT_TYPE, Codec::Json.content_type())], body).into_response()
}

/// The HTTP status and the name of a gRPC code. One that no service uses counts as internal.
pub fn connect_code(code: Code) -> (StatusCode, &'static str) {
    match code {
        Code::Ok => (StatusCode::OK, "ok"),
        Code::Unauthenticated => (StatusCode::UNAUTHORIZED, "unauthenticated"),
        Code::PermissionDenied => (StatusCode::FORBIDDEN, "permission_denied"),
        Code::InvalidArgument => (StatusCode::BAD_REQUEST, "invalid_argument"),
        Code::NotFound => (StatusCode::NOT_FOUND, "not_found"),
        Code::AlreadyExists => (StatusCode::CONFLICT, "already_exists"),
        Code::Aborted => (StatusCode::CONFLICT, "aborted"),
        Code::FailedPrecondition => (StatusCode::BAD_REQUEST, "failed_precondition"),
        Code::ResourceExhausted => (StatusCode::TOO_MANY_REQUESTS, "resource_exhausted"),
        Code::Unimplemented => (StatusCode::NOT_IMPLEMENTED, "unimplemented"),
        Code::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        Code::DeadlineExceeded => (StatusCode::GATEWAY_TIMEOUT, "deadline_exceeded"),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
    }
}
