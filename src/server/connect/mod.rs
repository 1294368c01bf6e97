//! Serves any unary call in the Connect protocol, as JSON or protobuf, by passing it to the gRPC services.

mod codec;
mod error;

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Request,
    http::{
        Method, StatusCode,
        header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use codec::Codec;
use error::refusal_as;
pub use error::{connect_code, refusal};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tonic::{Code, Status};
use tower::ServiceExt;
use upthread_proto::json::{self, MethodDescriptor};

use super::{
    frames::{HEADER_BYTES, PLAIN, frame},
    gate::Gate,
    gzip::{self, Decompressor, GZIP},
};

/// How prost begins its errors. tonic calls them internal, though they are the caller's.
const MALFORMED: &str = "failed to decode Protobuf message";

pub async fn call(services: Router, gate: &Gate, request: Request) -> Response {
    let path = request.uri().path();
    let Some(method) = json::method(path) else {
        let example = "/upthread.v1.RerankService/ListComments";
        let message = format!("there is no call {path:.200}; they look like {example}");
        return refusal_as(StatusCode::NOT_FOUND, &Status::unimplemented(message));
    };
    if request.method() != Method::POST {
        let status = Status::unimplemented("calls are made with POST");
        return refusal_as(StatusCode::METHOD_NOT_ALLOWED, &status);
    }
    if method.is_server_streaming() {
        return refusal(&Status::unimplemented("this call streams, so make it over gRPC"));
    }
    let Some(codec) = Codec::of(request.headers()) else {
        let message = "send the header content-type: application/json, or application/proto";
        return refusal_as(StatusCode::UNSUPPORTED_MEDIA_TYPE, &Status::invalid_argument(message));
    };
    let answer = gate.pass(request.map(tonic::body::Body::new), |request, decompressor| {
        answer(services, method, codec, request, decompressor)
    });
    answer.await.unwrap_or_else(|status| refusal(&status))
}

async fn answer(
    services: Router,
    method: MethodDescriptor,
    codec: Codec,
    request: Request<tonic::body::Body>,
    decompressor: Decompressor,
) -> Result<Response, Status> {
    let (head, body) = request.into_parts();
    let is_gzip = gzip::is_used(&head.headers, CONTENT_ENCODING.as_str())?;
    let accepts_gzip = gzip::is_accepted(&head.headers, ACCEPT_ENCODING.as_str()).unwrap_or(false);

    let mut body = read(body, decompressor.limit).await?;
    if is_gzip {
        body = decompressor.decompress(&body)?.into();
    }
    let framed = Body::from(frame(PLAIN, &codec.read(&method, body)?));
    let reply =
        codec.write(&method, forward(services, Request::from_parts(head, framed)).await?)?;

    let content_type = [(CONTENT_TYPE, codec.content_type())];
    Ok(match accepts_gzip.then(|| gzip::compress(&reply)).flatten() {
        Some(compressed) => (content_type, [(CONTENT_ENCODING, GZIP)], compressed).into_response(),
        None => (content_type, reply).into_response(),
    })
}

async fn read(body: tonic::body::Body, limit: usize) -> Result<Bytes, Status> {
    match Limited::new(body, limit).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(gzip::too_large(limit)),
        Err(cause) => Err(Status::from_error(cause)),
    }
}

async fn forward(services: Router, request: Request) -> Result<Bytes, Status> {
    let Ok(response) = services.oneshot(request).await;
    let (head, body) = response.into_parts();
    let body = body.collect().await.map_err(|cause| Status::internal(cause.to_string()))?;

    match Status::from_header_map(body.trailers().unwrap_or(&head.headers)) {
        Some(status) if status.message().starts_with(MALFORMED) => {
            Err(Status::invalid_argument(status.message()))
        }
        Some(status) if status.code() != Code::Ok => Err(status),
        _ => {
            let frame = body.to_bytes();
            Ok(frame.slice(HEADER_BYTES.min(frame.len())..))
        }
    }
}
