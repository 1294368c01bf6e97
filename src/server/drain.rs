//! Discards the rest of an HTTP/1 request that was answered before it was read.
//!
//! hyper would close the connection instead. A client that is still sending would then get a broken
//! pipe in place of the refusal, or fail on its next call.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{body::Bytes, extract::Request, http::Version};
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::{BodyExt, Limited};
use tokio::{runtime::Handle, time::timeout};
use tonic::{Status, body::Body};
use upthread_proto::MAX_REQUEST_BYTES;

/// After this, or after more bytes than any request may have, the connection is closed after all.
const PATIENCE: Duration = Duration::from_secs(5);

/// HTTP/2 needs none of this, since it can end one stream alone.
pub fn when_dropped(request: Request<Body>) -> Request<Body> {
    if request.version() >= Version::HTTP_2 {
        return request;
    }
    request.map(|body| Body::new(Draining(body)))
}

struct Draining(Body);

impl http_body::Body for Draining {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.0).poll_frame(context));
        if !matches!(frame, Some(Ok(_))) {
            self.0 = Body::empty();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl Drop for Draining {
    fn drop(&mut self) {
        if !self.0.is_end_stream()
            && let Ok(runtime) = Handle::try_current()
        {
            let mut rest = Limited::new(std::mem::take(&mut self.0), MAX_REQUEST_BYTES);
            let discard = async move { while let Some(Ok(_)) = rest.frame().await {} };
            runtime.spawn(timeout(PATIENCE, discard));
        }
    }
}
