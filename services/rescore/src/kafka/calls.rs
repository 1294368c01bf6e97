//! Divides a batch into calls that `Publish` would allow.

use prost::Message;
use rdkafka::message::OwnedMessage;
use upthread_domain::event::Rejection;
use upthread_proto::{MAX_PUBLISH_EVENTS, MAX_REQUEST_BYTES, v1};

use super::{Format, decode};
use crate::{MAX_EXPOSED_COMMENTS, exposed_comments};

/// An event, and its place in the batch.
pub(super) type Placed = (usize, v1::Event);

#[derive(Default)]
pub(super) struct Call {
    pub events: Vec<Placed>,
    bytes: usize,
    exposed: usize,
}

/// The calls in order, and the messages that can be in none, by place.
pub(super) fn prepare(
    batch: &[OwnedMessage],
    format: Format,
) -> (Vec<Call>, Vec<(usize, Rejection)>) {
    let (mut calls, mut rejected) = (Vec::new(), Vec::new());
    for (place, message) in batch.iter().enumerate() {
        let added = decode::event(message, format)
            .and_then(|event| event.map_or(Ok(()), |event| add(&mut calls, place, event)));
        rejected.extend(added.err().map(|rejection| (place, rejection)));
    }
    (calls, rejected)
}

fn add(calls: &mut Vec<Call>, place: usize, event: v1::Event) -> Result<(), Rejection> {
    let (bytes, exposed) = (event.encoded_len(), exposed_comments(&event));
    if exposed > MAX_EXPOSED_COMMENTS {
        let cause = format!("has {exposed} comments; the limit is {MAX_EXPOSED_COMMENTS}");
        return Err(Rejection::new("exposure.comment_ids", cause));
    }
    let has_room = |call: &mut Call| {
        call.events.len() < MAX_PUBLISH_EVENTS
            && call.bytes + bytes <= MAX_REQUEST_BYTES
            && call.exposed + exposed <= MAX_EXPOSED_COMMENTS
    };
    let mut call = calls.pop_if(has_room).unwrap_or_default();
    call.events.push((place, event));
    call.bytes += bytes;
    call.exposed += exposed;
    calls.push(call);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exposures_are_divided_at_the_limit_and_one_over_it_is_rejected() {
        let exposure = |comments| {
            let seen = v1::ExposureEvent {
                comment_ids: vec![String::new(); comments],
                ..Default::default()
            };
            v1::Event { kind: Some(v1::event::Kind::Exposure(seen)), ..Default::default() }
        };
        let mut calls = Vec::new();
        for (place, comments) in [MAX_EXPOSED_COMMENTS - 1, 1, 1].into_iter().enumerate() {
            assert!(add(&mut calls, place, exposure(comments)).is_ok());
        }
        assert!(add(&mut calls, 3, exposure(MAX_EXPOSED_COMMENTS + 1)).is_err());
        let places = |call: &Call| call.events.iter().map(|(place, _)| *place).collect();
        let places: Vec<Vec<_>> = calls.iter().map(places).collect();
        assert_eq!(places, [vec![0, 1], vec![2]]);
    }
}
