//! Bounds the bytes of answers that their callers have yet to read.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, HttpBody},
    response::Response,
};
use futures_util::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::timeout,
};
use tonic::Status;

use super::admission::overloaded;

const MOST_BYTES: usize = 128 << 20;

/// A smaller answer is always sent. It divides by three, so that base64 pads only the last part.
const PART_BYTES: usize = 48 << 10;

/// The time allowed to read an answer, so that a stalled caller frees its part of the budget.
const SENDING_TIME: Duration = Duration::from_secs(60);

pub struct ResponseBudget {
    room: Arc<Semaphore>,
    sending_time: Duration,
}

impl Default for ResponseBudget {
    fn default() -> Self {
        Self { room: Arc::new(Semaphore::new(MOST_BYTES)), sending_time: SENDING_TIME }
    }
}

impl ResponseBudget {
    /// Charges the answer of a unary call to the budget. Its first frame is the whole message.
    pub async fn admit(&self, response: Response) -> Result<Response, Status> {
        if response.body().size_hint().upper().is_some_and(|bytes| bytes <= PART_BYTES as u64) {
            return Ok(response);
        }
        let (head, mut rest) = response.into_parts();
        let first = rest.frame().await;
        let message = first.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        let body = match message.filter(|message| message.len() > PART_BYTES) {
            None => Body::new(StreamBody::new(stream::iter(first).chain(BodyStream::new(rest)))),
            Some(message) => {
                // An answer larger than the whole budget takes all of it, and so is sent alone.
                let bytes = message.len().min(MOST_BYTES) as u32;
                let room = self.room.clone().try_acquire_many_owned(bytes);
                let room = room.map_err(|_| overloaded("bytes of answers"))?;
                self.in_parts(message.clone(), rest, room)
            }
        };
        Ok(Response::from_parts(head, body))
    }

    /// A task keeps the message and hands out copies, since what hyper has can't be taken back.
    fn in_parts(&self, message: Bytes, mut rest: Body, room: OwnedSemaphorePermit) -> Body {
        // `None` marks the end.
        let (frames, mut waiting) = mpsc::channel(1);
        tokio::spawn(timeout(self.sending_time, async move {
            let _room = room;
            for part in message.chunks(PART_BYTES) {
                frames.send(Some(Frame::data(Bytes::copy_from_slice(part)))).await.ok()?;
            }
            while let Some(frame) = rest.frame().await {
                frames.send(Some(frame.ok()?)).await.ok()?;
            }
            frames.send(None).await.ok()
        }));
        let late = || Some(Err(Status::deadline_exceeded("the answer was not read in time")));
        Body::new(StreamBody::new(stream::poll_fn(move |context| {
            waiting.poll_recv(context).map(|sent| sent.map_or_else(late, |frame| frame.map(Ok)))
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(bytes: usize) -> Response {
        Response::new(Body::from(vec![7; bytes]))
    }

    #[tokio::test]
    async fn an_unread_answer_keeps_its_room_only_until_its_deadline() {
        let budget =
            ResponseBudget { sending_time: Duration::from_millis(50), ..ResponseBudget::default() };
        let unread = budget.admit(answer(MOST_BYTES + 1)).await.unwrap();
        assert!(budget.admit(answer(PART_BYTES + 1)).await.is_err());
        assert!(budget.admit(answer(PART_BYTES)).await.is_ok());

        drop(budget.room.acquire().await);
        assert!(unread.into_body().collect().await.is_err());
    }
}
