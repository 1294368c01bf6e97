//! Serves a gRPC or gRPC-Web call, whose messages may be in gzip.

use axum::{Router, extract::Request, response::Response};
use http_body_util::BodyExt;
use tonic::{Status, body::Body, metadata::MetadataValue};
use tower::ServiceExt;
use upthread_proto::json;

use super::{
    frames::{COMPRESSED, PLAIN, frame, map_messages},
    gzip::{self, Decompressor, GZIP},
};

const ENCODING: &str = "grpc-encoding";
const ACCEPT_ENCODING: &str = "grpc-accept-encoding";

/// Most gRPC clients accept gzip without being told to, and compressing a cached page costs more
/// than serving it. So only a caller who compresses gets compressed answers.
pub async fn call(
    services: Router,
    mut request: Request<Body>,
    decompressor: Decompressor,
) -> Result<Response, Status> {
    if !gzip::is_used(request.headers(), ENCODING).map_err(naming_what_is_accepted)? {
        let Ok(response) = services.oneshot(request).await;
        return Ok(response);
    }
    request.headers_mut().remove(ENCODING);
    let accepts_gzip = gzip::is_accepted(request.headers(), ACCEPT_ENCODING).unwrap_or(false);
    let is_unary = json::method(request.uri().path()).is_some_and(|it| !it.is_server_streaming());
    let request = request.map(|body| decompress(body, decompressor));
    let Ok(mut response) = services.oneshot(request).await;
    response.headers_mut().insert(ACCEPT_ENCODING, GZIP);

    // An error has its status in the headers, and must have no body after them.
    if !accepts_gzip || response.extensions().get::<Status>().is_some() {
        return Ok(response);
    }
    response.headers_mut().insert(ENCODING, GZIP);
    let (head, body) = response.map(Body::new).map(compress).into_parts();
    // The budget for answers counts the compressed bytes, so the others are freed at once.
    let body = if is_unary { Body::new(body.collect().await?) } else { body };
    Ok(Response::from_parts(head, axum::body::Body::new(body)))
}

fn decompress(body: Body, decompressor: Decompressor) -> Body {
    map_messages(body, decompressor.limit, move |flag, message| match flag {
        COMPRESSED => Ok(frame(PLAIN, &decompressor.decompress(message)?)),
        _ => Ok(frame(flag, message)),
    })
}

fn compress(body: Body) -> Body {
    map_messages(body, usize::MAX, |_, message| match gzip::compress(message) {
        Some(compressed) => Ok(frame(COMPRESSED, &compressed)),
        None => Ok(frame(PLAIN, message)),
    })
}

fn naming_what_is_accepted(mut refusal: Status) -> Status {
    refusal.metadata_mut().insert(ACCEPT_ENCODING, MetadataValue::from_static("gzip"));
    refusal
}
