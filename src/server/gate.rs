//! What every call passes through, whatever its protocol: access, admission, a deadline, and the
//! metrics and trace of how it went.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{extract::Request, response::Response};
use metrics::{Counter, Histogram};
use tonic::{Code, Status, body::Body};
use tracing::Instrument;
use upthread_proto::{json, v1::ErrorReason};

use super::{access::Access, admission::Admission, json::connect_code};
use crate::telemetry;

/// For a caller who sets none. It is longer than the longest wait for a resort.
const LONGEST_CALL: Duration = Duration::from_secs(300);

pub struct Gate {
    pub access: Access,
    admission: Arc<Admission>,
    /// By path. Only the API's own calls are labels, so that no caller can make more.
    meters: HashMap<String, Meter>,
}

struct Meter {
    method: String,
    succeeded: Counter,
    seconds: Histogram,
}

impl Gate {
    pub fn new(access: Access) -> Self {
        let meters = json::methods().into_iter().map(|call| {
            let method = call.name().to_owned();
            let seconds = metrics::histogram!("upthread_call_seconds", "method" => method.clone());
            let meter = Meter { succeeded: calls(&method, Code::Ok), seconds, method };
            (format!("/{}/{}", call.parent_service().full_name(), call.name()), meter)
        });
        Self { access, admission: Arc::default(), meters: meters.collect() }
    }

    pub async fn pass<F: Future<Output = Result<Response, Status>>>(
        &self,
        mut request: Request<Body>,
        serve: impl FnOnce(Request<Body>) -> F,
    ) -> Result<Response, Status> {
        let Some(meter) = self.meters.get(request.uri().path()) else {
            self.access.check(&mut request)?;
            return Box::pin(serve(request)).await;
        };
        let (start, span) =
            (Instant::now(), telemetry::call_span(&meter.method, request.headers()));
        let answer = async {
            self.access.check(&mut request)?;
            let (pass, deadline) = (self.admission.admit()?, deadline(&request));
            let answer =
                tokio::time::timeout(deadline, serve(request.map(|body| pass.meter(body))));
            let late = |_| Status::deadline_exceeded(format!("not answered within {deadline:?}"));
            too_large_is_exhaustion(answer.await.map_err(late)??)
        };
        let answer = answer.instrument(span).await;

        let failure =
            answer.as_ref().map_or_else(Some, |response| response.extensions().get::<Status>());
        match failure {
            None => meter.succeeded.increment(1),
            Some(status) => calls(&meter.method, status.code()).increment(1),
        }
        meter.seconds.record(start.elapsed());
        answer
    }
}

fn calls(method: &str, code: Code) -> Counter {
    metrics::counter!("upthread_calls_total", "method" => method.to_owned(), "code" => connect_code(code).1)
}

/// Connect's. tonic itself drops a call when its `grpc-timeout` has passed.
fn deadline(request: &Request<Body>) -> Duration {
    let header = request.headers().get("connect-timeout-ms");
    let asked = header.and_then(|value| value.to_str().ok()?.parse().ok());
    asked.map_or(LONGEST_CALL, Duration::from_millis).min(LONGEST_CALL)
}

/// tonic calls a message past the limit `out_of_range`, which no service of ours ever answers.
fn too_large_is_exhaustion(response: Response) -> Result<Response, Status> {
    match response.extensions().get::<Status>() {
        Some(status) if status.code() == Code::OutOfRange => {
            Err(ErrorReason::TooLarge.status(status.message()))
        }
        _ => Ok(response),
    }
}
