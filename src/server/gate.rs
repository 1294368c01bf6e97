//! What every call passes through, whatever its protocol: access, admission, a deadline, and the
//! metrics and trace of how it went.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{extract::Request, response::Response};
use metrics::{Counter, Histogram};
use tokio::time::{Instant, timeout};
use tonic::{Code, Status, body::Body};
use tracing::Instrument;
use upthread_api::refuse;
use upthread_proto::{MAX_REQUEST_BYTES, json, v1::ErrorReason};

use super::{
    access::Access,
    admission::{Admission, RECEIVING_TIME},
    connect::connect_code,
    gzip::Decompressor,
    response_budget::ResponseBudget,
};
use crate::telemetry;

/// The default and longest deadline. It is longer than the longest wait for a resort.
const LONGEST_CALL: Duration = Duration::from_secs(300);

/// A request for health or reflection holds only a name.
pub const MAX_NAME_BYTES: usize = 4 << 10;

pub struct Gate {
    pub access: Access,
    admission: Arc<Admission>,
    /// For health and reflection, so that they and the API can't crowd each other out.
    side_admission: Arc<Admission>,
    response_budget: ResponseBudget,
    /// By path. Only the API's own calls are labels, so that no caller can make more.
    meters: HashMap<String, Meter>,
}

struct Meter {
    method: String,
    succeeded: Counter,
    seconds: Histogram,
    is_stream: bool,
}

/// Counts a call when dropped, since tonic drops one whose `grpc-timeout` passes or whose caller leaves.
struct Record<'a> {
    meter: &'a Meter,
    start: Instant,
    deadline: Duration,
    answered: Option<Code>,
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let (Meter { method, succeeded, seconds, .. }, elapsed) =
            (self.meter, self.start.elapsed());
        match self.answered {
            Some(Code::Ok) => succeeded.increment(1),
            Some(code) => calls(method, connect_code(code).1).increment(1),
            // The caller's timer started before ours, so it gives up a little before our deadline.
            None if elapsed >= self.deadline * 9 / 10 => {
                calls(method, "deadline_exceeded").increment(1)
            }
            None => calls(method, "canceled").increment(1),
        }
        seconds.record(elapsed);
    }
}

impl Gate {
    pub fn new(access: Access) -> Self {
        let meters = json::methods().into_iter().map(|call| {
            let method = call.name().to_owned();
            let seconds = metrics::histogram!("upthread_call_seconds", "method" => method.clone());
            let is_stream = call.is_server_streaming();
            let meter = Meter { succeeded: calls(&method, "ok"), seconds, method, is_stream };
            (format!("/{}/{}", call.parent_service().full_name(), call.name()), meter)
        });
        let (admission, side_admission, response_budget) = Default::default();
        Self { access, admission, side_admission, response_budget, meters: meters.collect() }
    }

    pub async fn pass<F: Future<Output = Result<Response, Status>>>(
        &self,
        mut request: Request<Body>,
        serve: impl FnOnce(Request<Body>, Decompressor) -> F,
    ) -> Result<Response, Status> {
        let (start, deadline) = (Instant::now(), deadline(&request));
        let Some(meter) = self.meters.get(request.uri().path()) else {
            self.access.check(&mut request)?;
            let pass = self.side_admission.admit()?;
            let request = request.map(|body| pass.meter(body, start + RECEIVING_TIME));
            let decompressor = Decompressor { pass: pass.clone(), limit: MAX_NAME_BYTES };
            return too_large_is_exhaustion(Box::pin(serve(request, decompressor)).await);
        };
        let mut record = Record { meter, start, deadline, answered: None };
        let span = telemetry::call_span(&meter.method, request.headers());
        let answer = async {
            self.access.check(&mut request)?;
            let pass = self.admission.admit()?;
            let request = request.map(|body| pass.meter(body, start + RECEIVING_TIME));
            let late = |_| Status::deadline_exceeded(format!("not answered within {deadline:?}"));
            let decompressor = Decompressor { pass: pass.clone(), limit: MAX_REQUEST_BYTES };
            let answer = timeout(deadline, serve(request, decompressor)).await.map_err(late)?;
            let response = too_large_is_exhaustion(answer)?;
            // A stream makes its next message only once the last is read, and may last for days.
            if meter.is_stream { Ok(response) } else { self.response_budget.admit(response).await }
        };
        let answer = answer.instrument(span).await;

        record.answered = Some(failure(&answer).map_or(Code::Ok, Status::code));
        answer
    }
}

fn calls(method: &str, code: &'static str) -> Counter {
    metrics::counter!("upthread_calls_total", "method" => method.to_owned(), "code" => code)
}

/// The caller's deadline, from Connect's header or gRPC's.
fn deadline(request: &Request<Body>) -> Duration {
    let header = |name| request.headers().get(name)?.to_str().ok();
    let connect = header("connect-timeout-ms").and_then(|millis| millis.parse().ok());
    let asked =
        connect.map(Duration::from_millis).or_else(|| grpc_timeout(header("grpc-timeout")?));
    asked.unwrap_or(LONGEST_CALL).min(LONGEST_CALL)
}

fn grpc_timeout(value: &str) -> Option<Duration> {
    let (count, unit) = value.split_at_checked(value.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

fn failure(answer: &Result<Response, Status>) -> Option<&Status> {
    answer.as_ref().map_or_else(Some, |response| response.extensions().get())
}

/// tonic calls a message past the limit `out_of_range`, which no service of ours ever answers.
fn too_large_is_exhaustion(answer: Result<Response, Status>) -> Result<Response, Status> {
    match failure(&answer) {
        Some(status) if status.code() == Code::OutOfRange => {
            Err(refuse(ErrorReason::TooLarge, status.message()))
        }
        _ => answer,
    }
}
