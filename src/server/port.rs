//! Tells apart the protocols that share the port.

use std::{convert::Infallible, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::future::Either;
use metrics_exporter_prometheus::PrometheusBuilder;
use tonic::{Code, Status, body::Body};
use tonic_web::GrpcWebLayer;
use tower::{Layer, Service, ServiceExt, service_fn, util::MapResponse};
use upthread_store::Store;

use super::json;

const READINESS_DEADLINE: Duration = Duration::from_secs(2);

/// A plain function and not a router, because each layer of routing costs a gRPC call microseconds.
pub fn service(
    grpc: Router,
    store: Store,
) -> Result<
    impl Service<Request<Body>, Response = Response, Error = Infallible, Future: Send>
    + Clone
    + Send
    + use<>,
> {
    let metrics = PrometheusBuilder::new().install_recorder()?;
    let grpc = grpc.with_state::<()>(());
    let limited = MapResponse::new(grpc.clone(), too_large_is_exhaustion);
    let grpc_or_web =
        MapResponse::new(GrpcWebLayer::new().layer(limited), Response::<Body>::into_response);
    let others = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(async move || readiness(&store).await))
        .route("/metrics", get(async move || metrics.render()))
        .fallback(async move |request| json::call(grpc, request).await);

    Ok(service_fn(move |request: Request<Body>| {
        // tonic-web refuses any other HTTP/1 request, so it sees only what calls itself gRPC.
        let content_type = request.headers().get(CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
            Either::Left(grpc_or_web.clone().oneshot(request))
        } else {
            Either::Right(others.clone().oneshot(request))
        }
    }))
}

/// tonic calls a message past the limit `out_of_range`, which no service of ours ever answers.
fn too_large_is_exhaustion(response: Response) -> Response {
    match response.extensions().get::<Status>() {
        Some(status) if status.code() == Code::OutOfRange => {
            Status::resource_exhausted(status.message()).into_http()
        }
        _ => response,
    }
}

/// Redis has no say, since pages are served without it.
async fn readiness(store: &Store) -> (StatusCode, &'static str) {
    match tokio::time::timeout(READINESS_DEADLINE, store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is out of reach\n"),
    }
}
