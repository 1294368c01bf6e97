//! gRPC's framing: each message follows a compression flag and its length.

use axum::body::Bytes;
use futures_util::stream;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use prost::bytes::BytesMut;
use tonic::{Status, body::Body};

use super::gzip::too_large;

pub const HEADER_BYTES: usize = 5;
pub const PLAIN: u8 = 0;
pub const COMPRESSED: u8 = 1;

pub fn frame(flag: u8, message: &[u8]) -> Bytes {
    [&[flag][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

/// Passes each message, with its flag, through `change` as it arrives. Trailers stay as they are.
pub fn map_messages(
    body: Body,
    limit: usize,
    change: impl FnMut(u8, &[u8]) -> Result<Bytes, Status> + Send + 'static,
) -> Body {
    let start = (body, BytesMut::new(), change);
    let frames = stream::try_unfold(start, move |(mut body, mut unread, mut change)| async move {
        let next = loop {
            if let Some((flag, message)) = take_message(&mut unread, limit)? {
                break Frame::data(change(flag, &message)?);
            }
            match body.frame().await.transpose()?.map(Frame::into_data) {
                Some(Ok(data)) => unread.extend_from_slice(&data),
                _ if !unread.is_empty() => {
                    return Err(Status::invalid_argument("the last message is cut short"));
                }
                Some(Err(trailers)) => break trailers,
                None => return Ok(None),
            }
        };
        Ok(Some((next, (body, unread, change))))
    });
    Body::new(StreamBody::new(frames))
}

/// `None` until a whole message has arrived.
fn take_message(unread: &mut BytesMut, limit: usize) -> Result<Option<(u8, BytesMut)>, Status> {
    let Some(&[flag, ref length @ ..]) = unread.first_chunk::<HEADER_BYTES>() else {
        return Ok(None);
    };
    let length = u32::from_be_bytes(*length) as usize;
    if length > limit {
        return Err(too_large(limit));
    }
    let is_whole = unread.len() - HEADER_BYTES >= length;
    Ok(is_whole.then(|| (flag, unread.split_to(HEADER_BYTES + length).split_off(HEADER_BYTES))))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn reversed(bytes: &[u8], chunk: usize) -> Result<Bytes, Status> {
        let parts = bytes.chunks(chunk).map(|part| Ok(Frame::data(Bytes::copy_from_slice(part))));
        let parts: Vec<Result<_, Status>> = parts.collect();
        let reverse =
            |flag, message: &[u8]| Ok(frame(flag, &Vec::from_iter(message.iter().rev().copied())));
        let body = map_messages(Body::new(StreamBody::new(stream::iter(parts))), 4, reverse);
        Ok(body.collect().await?.to_bytes())
    }

    #[tokio::test]
    async fn messages_are_found_however_the_bytes_arrive() {
        let sent = [frame(0, b"abcd"), frame(1, b""), frame(1, b"xy")].concat();
        let expected = [frame(0, b"dcba"), frame(1, b""), frame(1, b"yx")].concat();
        for chunk in 1..=sent.len() {
            assert_eq!(reversed(&sent, chunk).await.unwrap(), expected);
        }
    }

    #[tokio::test]
    async fn a_message_that_is_cut_short_or_announced_as_too_long_is_refused() {
        let code = async |bytes: &[u8]| reversed(bytes, 2).await.unwrap_err().code();
        assert_eq!(code(&frame(0, b"abcd")[..7]).await, tonic::Code::InvalidArgument);
        assert_eq!(code(&frame(0, b"abcde")[..5]).await, tonic::Code::ResourceExhausted);
    }
}
