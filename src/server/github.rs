//! The route of GitHub's webhook. Its signature stands in for a key.

use std::{sync::Arc, time::Duration};

use axum::{
    Router, body::to_bytes, extract::Request, http::header::CONTENT_TYPE, response::IntoResponse,
    routing::post,
};
use tokio::{sync::Semaphore, time::timeout};
use tonic::Status;
use upthread_api::refuse;
use upthread_boards::github::Delivery;
use upthread_proto::v1::ErrorReason;
use upthread_rescore::Rescore;

use super::connect;

/// A body is read before its signature can be checked, so anyone can make the server hold this much.
const MAX_BYTES: usize = 1 << 20;
const AT_ONCE: usize = 64;

/// GitHub gives up on a delivery after this long.
const DEADLINE: Duration = Duration::from_secs(10);

pub fn routes(rescore: Rescore, secret: String) -> Router {
    let turns = Arc::new(Semaphore::new(AT_ONCE));
    let deliver = async move |request: Request| {
        let _turn = turns
            .try_acquire()
            .map_err(|_| refuse(ErrorReason::Overloaded, "too many deliveries at once"))?;
        let (head, body) = request.into_parts();
        let body = to_bytes(body, MAX_BYTES).await.map_err(|_| {
            let cause = "the delivery was cut short, or is past the limit of 1 MiB";
            refuse(ErrorReason::TooLarge, cause)
        })?;
        let header = |name: &str| {
            head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
        };
        let is_form =
            header(CONTENT_TYPE.as_str()).starts_with("application/x-www-form-urlencoded");
        let (event, signature) = (header("x-github-event"), header("x-hub-signature-256"));
        rescore.github(&secret, Delivery { event, signature, is_form, body: &body }).await
    };
    let answer = async move |request: Request| match timeout(DEADLINE, deliver(request)).await {
        Ok(Ok(action)) => format!("Awarded: {}\n", action.unwrap_or("nothing")).into_response(),
        Ok(Err(status)) => connect::refusal(&status),
        Err(_) => connect::refusal(&Status::deadline_exceeded(format!(
            "not answered within {DEADLINE:?}"
        ))),
    };
    Router::new().route("/webhooks/github", post(answer))
}
