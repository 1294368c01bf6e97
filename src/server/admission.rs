//! Bounds the calls and request bytes in flight, so that overload costs a quick refusal and no memory.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::body::Bytes;
use http_body::Frame;
use tokio::time::{Instant, Sleep, sleep_until};
use tonic::{Status, body::Body};
use upthread_api::refuse;
use upthread_proto::{MAX_REQUEST_BYTES, v1::ErrorReason};

const MOST_CALLS: usize = 4096;
const MOST_BYTES: usize = 4 * MAX_REQUEST_BYTES;

/// A call may always have this much, so that large writes don't shut out reads.
const FREE_BYTES: usize = 4 << 10;

/// The time allowed for a body to arrive, so that a stalled caller frees its part of the budget.
pub const RECEIVING_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Admission {
    calls: AtomicUsize,
    bytes: AtomicUsize,
}

/// One call's share. It is given back when the call and its body have both been dropped.
pub struct Pass {
    admission: Arc<Admission>,
    bytes: AtomicUsize,
}

impl Admission {
    pub fn admit(self: &Arc<Self>) -> Result<Arc<Pass>, Status> {
        let pass = Arc::new(Pass { admission: self.clone(), bytes: AtomicUsize::new(0) });
        if self.calls.fetch_add(1, Relaxed) < MOST_CALLS {
            Ok(pass)
        } else {
            Err(overloaded("calls"))
        }
    }
}

impl Pass {
    /// The body fails if it has not all arrived by the deadline.
    pub fn meter(self: &Arc<Self>, body: Body, deadline: Instant) -> Body {
        Body::new(Metered { body, pass: self.clone(), deadline, timer: None })
    }

    pub fn charge(&self, bytes: usize) -> Result<(), Status> {
        let own = self.bytes.fetch_add(bytes, Relaxed) + bytes;
        let all = self.admission.bytes.fetch_add(bytes, Relaxed) + bytes;
        if own > FREE_BYTES && all > MOST_BYTES {
            Err(overloaded("bytes of requests"))
        } else {
            Ok(())
        }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.admission.calls.fetch_sub(1, Relaxed);
        self.admission.bytes.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

struct Metered {
    body: Body,
    pass: Arc<Pass>,
    deadline: Instant,
    /// Set at the first wait, which most bodies never have.
    timer: Option<Pin<Box<Sleep>>>,
}

impl http_body::Body for Metered {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            let deadline = self.deadline;
            let timer = self.timer.get_or_insert_with(|| Box::pin(sleep_until(deadline)));
            ready!(timer.as_mut().poll(context));
            let late = format!("the request did not arrive within {RECEIVING_TIME:?}");
            return Poll::Ready(Some(Err(Status::deadline_exceeded(late))));
        };
        let charged = |frame: Frame<Bytes>| {
            self.pass.charge(frame.data_ref().map_or(0, Bytes::len)).map(|()| frame)
        };
        Poll::Ready(frame.map(|frame| frame.and_then(charged)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

pub fn overloaded(what: &str) -> Status {
    refuse(ErrorReason::Overloaded, format!("too many {what} are in flight; try again shortly"))
}

#[cfg(test)]
mod tests {
    use futures_util::stream;
    use http_body_util::{BodyExt, StreamBody};

    use super::*;

    #[tokio::test]
    async fn a_body_that_stalls_fails_at_its_deadline() {
        let stalled = Body::new(StreamBody::new(stream::pending::<Result<Frame<Bytes>, Status>>()));
        let body = Arc::<Admission>::default().admit().unwrap().meter(stalled, Instant::now());
        assert_eq!(body.collect().await.unwrap_err().code(), tonic::Code::DeadlineExceeded);
    }
}
