//! Serves any unary call as JSON, in Connect's style, by passing it to the gRPC services.

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Request,
    http::{Method, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tonic::{Code, Status};
use tower::ServiceExt;
use upthread_proto::{MAX_REQUEST_BYTES, json};

use super::{
    connect::{JSON, error, refusal},
    gate::Gate,
};

/// A gRPC frame starts with a compression flag, and then the message's length.
const FRAME_HEADER_BYTES: usize = 5;

pub async fn call(grpc: Router, gate: &Gate, request: Request) -> Response {
    let path = request.uri().path();
    let Some(method) = json::method(path) else {
        let example = "/upthread.v1.RerankService/ListComments";
        let message = format!("there is no call {path:.200}; they look like {example}");
        return error(StatusCode::NOT_FOUND, "unimplemented", &message);
    };
    if request.method() != Method::POST {
        return error(StatusCode::METHOD_NOT_ALLOWED, "unimplemented", "calls are made with POST");
    }
    let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = content_type.and_then(|value| value.split(';').next()).unwrap_or_default();
    if !media_type.trim().eq_ignore_ascii_case(JSON) {
        let message = format!("send the header content-type: {JSON}");
        return error(StatusCode::UNSUPPORTED_MEDIA_TYPE, "invalid_argument", &message);
    }

    let answer = gate.pass(request.map(tonic::body::Body::new), |request| async {
        let (head, body) = request.into_parts();
        let message = json::to_protobuf(method.input(), &read(body).await?)
            .map_err(|cause| Status::invalid_argument(format!("{:.500}", cause.to_string())))?;
        let reply = forward(grpc, Request::from_parts(head, message)).await?;
        let json = json::from_protobuf(method.output(), &reply)
            .map_err(|cause| Status::internal(cause.to_string()))?;
        Ok(([(CONTENT_TYPE, JSON)], json).into_response())
    });
    answer.await.unwrap_or_else(|status| refusal(&status))
}

async fn read(body: tonic::body::Body) -> Result<Bytes, Status> {
    match Limited::new(body, MAX_REQUEST_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(Status::resource_exhausted(format!(
            "the request is too large; the limit is {} MiB",
            MAX_REQUEST_BYTES >> 20
        ))),
        Err(cause) => Err(Status::from_error(cause)),
    }
}

async fn forward(grpc: Router, request: Request<Vec<u8>>) -> Result<Bytes, Status> {
    let framed = request.map(|message| {
        Body::from([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat())
    });
    let Ok(response) = grpc.oneshot(framed).await;
    let (head, body) = response.into_parts();
    let body = body.collect().await.map_err(|cause| Status::internal(cause.to_string()))?;

    let status = Status::from_header_map(body.trailers().unwrap_or(&head.headers));
    if let Some(failure) = status.filter(|status| status.code() != Code::Ok) {
        return Err(failure);
    }
    let frame = body.to_bytes();
    Ok(frame.slice(FRAME_HEADER_BYTES.min(frame.len())..))
}
