use prost::{
    DecodeError, Message,
    bytes::{Buf, BufMut, Bytes},
    encoding::{self, DecodeContext, WireType},
};

use crate::{MAX_PUBLISH_EVENTS, v1::Event};

/// `PublishRequest.events`.
const EVENTS: u32 = 1;

/// `Event.signals`, `topic`, `user`, `exposure` and `award`: the kinds that hold a list or a map.
const WITH_ENTRIES: [u32; 5] = [16, 17, 19, 20, 22];

/// Somewhat more than the fields of the most events with the most signals, and the most exposures.
const MAX_ENTRIES: usize = 1_000_000;

/// A `PublishRequest` on its way in. An entry of two bytes can take hundreds once it is decoded, so
/// past the limits this only counts.
#[derive(Clone, Debug, Default)]
pub struct Publication {
    events: Vec<Event>,
    count: usize,
    entries: usize,
}

impl Publication {
    /// The error is the rest of a sentence that starts with "events".
    pub fn into_events(self) -> Result<Vec<Event>, String> {
        match self {
            Self { count, .. } if count > MAX_PUBLISH_EVENTS => {
                Err(format!("has {count}; the limit is {MAX_PUBLISH_EVENTS}"))
            }
            Self { entries, .. } if entries > MAX_ENTRIES => {
                Err(format!("has {entries} signals and ids in all; the limit is {MAX_ENTRIES}"))
            }
            Self { events, .. } => Ok(events),
        }
    }
}

impl Message for Publication {
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        if tag != EVENTS {
            return encoding::skip_field(wire_type, tag, buffer, context);
        }
        let mut event = Bytes::new();
        encoding::bytes::merge(wire_type, &mut event, buffer, context.clone())?;
        self.count += 1;
        self.entries += entries(&event, &context)?;
        if self.count <= MAX_PUBLISH_EVENTS && self.entries <= MAX_ENTRIES {
            self.events.push(Event::decode(event)?);
        }
        Ok(())
    }

    fn encode_raw(&self, buffer: &mut impl BufMut) {
        encoding::message::encode_repeated(EVENTS, &self.events, buffer);
    }

    fn encoded_len(&self) -> usize {
        encoding::message::encoded_len_repeated(EVENTS, &self.events)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

/// How many fields the event's kind has, if it is one that may have many.
fn entries(event: &Bytes, context: &DecodeContext) -> Result<usize, DecodeError> {
    let (mut event, mut count) = (event.clone(), 0);
    while event.has_remaining() {
        let ((tag, wire_type), mut kind) = (encoding::decode_key(&mut event)?, Bytes::new());
        if WITH_ENTRIES.contains(&tag) {
            encoding::bytes::merge(wire_type, &mut kind, &mut event, context.clone())?;
        } else {
            encoding::skip_field(wire_type, tag, &mut event, context.clone())?;
        }
        while kind.has_remaining() {
            let (tag, wire_type) = encoding::decode_key(&mut kind)?;
            encoding::skip_field(wire_type, tag, &mut kind, context.clone())?;
            count += 1;
        }
    }
    Ok(count)
}
