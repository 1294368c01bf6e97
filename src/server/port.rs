//! Tells apart the protocols that share the port.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::{TryFutureExt, future::Either};
use tonic::{Status, body::Body};
use tonic_web::GrpcWebLayer;
use tower::{Layer, Service, ServiceExt, service_fn};

use super::{connect, console, drain, gate::Gate, grpc, probes::Probes};

/// A plain function and not a router, because each layer of routing costs a gRPC call microseconds.
pub fn service(
    grpc: Router,
    webhooks: Router,
    gate: Gate,
    probes: Probes,
) -> impl Service<Request<Body>, Response = Response, Error = Infallible, Future: Send>
+ Clone
+ Send
+ use<> {
    let (grpc, gate) = (grpc.with_state::<()>(()), Arc::new(gate));
    let others = others(grpc.clone(), gate.clone(), probes).merge(webhooks);
    let grpc_or_web = GrpcWebLayer::new().layer(service_fn(move |request| {
        let (grpc, gate) = (grpc.clone(), gate.clone());
        Box::pin(async move {
            let answer =
                gate.pass(request, |request, decompressor| grpc::call(grpc, request, decompressor));
            Ok::<_, Infallible>(answer.await.unwrap_or_else(Status::into_http))
        })
    }));

    service_fn(move |request: Request<Body>| {
        let request = drain::when_dropped(request);
        // tonic-web refuses any other HTTP/1 request, so it sees only what calls itself gRPC.
        let content_type = request.headers().get(CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
            Either::Left(grpc_or_web.clone().oneshot(request).map_ok(IntoResponse::into_response))
        } else {
            Either::Right(others.clone().oneshot(request))
        }
    })
}

fn others(grpc: Router, gate: Arc<Gate>, probes: Probes) -> Router {
    let (access, for_readiness) = (gate.access.clone(), probes.clone());
    let metrics = async move |mut request: Request| match access.check(&mut request) {
        Ok(()) => probes.metrics().await.into_response(),
        Err(status) => connect::refusal(&status),
    };
    let readiness = async move || match for_readiness.why_not_ready() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
    };
    console::routes()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .fallback(async move |request| connect::call(grpc, &gate, request).await)
}
