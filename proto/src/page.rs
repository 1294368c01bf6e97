use prost::{
    DecodeError, Message,
    bytes::{Buf, BufMut, Bytes},
    encoding::{DecodeContext, WireType},
};

use crate::v1::ListCommentsResponse;

/// A `ListCommentsResponse` on its way out, of which a part may have been encoded once for many
/// readers. In protobuf, two messages one after the other read as one with the fields of both.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub shared: Bytes,
    pub own: ListCommentsResponse,
}

impl Message for Page {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        buffer.put_slice(&self.shared);
        self.own.encode_raw(buffer);
    }

    fn encoded_len(&self) -> usize {
        self.shared.len() + self.own.encoded_len()
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        self.own.merge_field(tag, wire_type, buffer, context)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
