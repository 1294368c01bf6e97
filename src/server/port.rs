//! Tells apart the protocols that share the port.

use std::time::Duration;

use anyhow::Result;
use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};
use metrics_exporter_prometheus::PrometheusBuilder;
use tonic_web::GrpcWebLayer;
use tower::{Layer, ServiceExt};
use upthread_store::Store;

use super::json;

const READINESS_DEADLINE: Duration = Duration::from_secs(2);

pub fn router(grpc: Router, store: Store) -> Result<Router> {
    let metrics = PrometheusBuilder::new().install_recorder()?;
    // tonic-web refuses any other HTTP/1 request, so it sees only what calls itself gRPC.
    let grpc_or_web = GrpcWebLayer::new().layer(grpc.clone());
    let call = async move |request: Request| {
        let content_type = request.headers().get(CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
            grpc_or_web.oneshot(request).await.into_response()
        } else {
            json::call(grpc, request).await
        }
    };
    Ok(Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(async move || readiness(&store).await))
        .route("/metrics", get(async move || metrics.render()))
        .fallback(call))
}

/// Redis has no say, since pages are served without it.
async fn readiness(store: &Store) -> (StatusCode, &'static str) {
    match tokio::time::timeout(READINESS_DEADLINE, store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is out of reach\n"),
    }
}
