//! gzip for one message, whatever its protocol.
//!
//! tonic's own would decompress behind the gate, where a few kilobytes could become megabytes that
//! no budget has counted.

use std::{
    io::{self, Read, Write},
    sync::Arc,
};

use axum::http::{HeaderMap, HeaderValue};
use flate2::{Compression, bufread::MultiGzDecoder, write::GzEncoder};
use tonic::Status;
use upthread_api::refuse;
use upthread_proto::v1::ErrorReason;

use super::admission::Pass;

pub const GZIP: HeaderValue = HeaderValue::from_static("gzip");

/// A smaller answer fits in one packet as it is.
const SMALLEST_COMPRESSED: usize = 1 << 10;

/// How much is decompressed between two checks of the limits.
const STEP_BYTES: u64 = 64 << 10;

/// Decompresses one call's messages, and charges what they grow into to its pass.
pub struct Decompressor {
    pub pass: Arc<Pass>,
    /// The most bytes in a message, before and after.
    pub limit: usize,
}

impl Decompressor {
    pub fn decompress(&self, compressed: &[u8]) -> Result<Vec<u8>, Status> {
        let (mut decoder, mut message) = (MultiGzDecoder::new(compressed), Vec::new());
        // Clients send an empty message as no bytes, whatever its encoding.
        let mut is_done = compressed.is_empty();
        while !is_done {
            let read =
                (&mut decoder).take(STEP_BYTES).read_to_end(&mut message).map_err(damaged)?;
            if message.len() > self.limit {
                return Err(too_large(self.limit));
            }
            self.pass.charge(read)?;
            is_done = read == 0;
        }
        Ok(message)
    }
}

/// `None` if the message is too small to gain by it.
pub fn compress(message: &[u8]) -> Option<Vec<u8>> {
    if message.len() < SMALLEST_COMPRESSED {
        return None;
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(message).ok()?;
    encoder.finish().ok()
}

/// Whether this header says that the request is in gzip. Any other compression is an error.
pub fn is_used(headers: &HeaderMap, name: &str) -> Result<bool, Status> {
    match headers.get(name).map(HeaderValue::as_bytes) {
        None => Ok(false),
        Some(coding) if coding.is_empty() || coding.eq_ignore_ascii_case(b"identity") => Ok(false),
        Some(coding) if coding.eq_ignore_ascii_case(b"gzip") => Ok(true),
        Some(_) => Err(Status::unimplemented(format!("{name} must be gzip or identity"))),
    }
}

/// Whether this header lists gzip, with a weight other than 0. `None` if it was not sent.
pub fn is_accepted(headers: &HeaderMap, name: &str) -> Option<bool> {
    let is_gzip = |entry: &str| {
        let (coding, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.split_once('=').and_then(|(_, weight)| weight.trim().parse().ok());
        coding.trim().eq_ignore_ascii_case("gzip") && weight != Some(0.0)
    };
    let lists = headers.get_all(name).iter().filter_map(|list| list.to_str().ok());
    headers.contains_key(name).then(|| lists.flat_map(|list| list.split(',')).any(is_gzip))
}

pub fn too_large(limit: usize) -> Status {
    let limit = match limit >> 20 {
        0 => format!("{} KiB", limit >> 10),
        mebibytes => format!("{mebibytes} MiB"),
    };
    refuse(ErrorReason::TooLarge, format!("the request is too large; the limit is {limit}"))
}

fn damaged(cause: io::Error) -> Status {
    Status::invalid_argument(format!("the request is not valid gzip: {cause}"))
}

#[cfg(test)]
mod tests {
    use tonic_types::StatusExt;
    use upthread_proto::MAX_REQUEST_BYTES;

    use super::{super::admission::Admission, *};

    fn decompressor(admission: &Arc<Admission>, limit: usize) -> Decompressor {
        Decompressor { pass: admission.admit().unwrap(), limit }
    }

    fn reason(status: Status) -> String {
        status.get_details_error_info().unwrap().reason
    }

    #[test]
    fn the_limit_is_on_the_decompressed_bytes() {
        let decompressor = decompressor(&Arc::default(), 100_000);
        let decompress = |bytes| decompressor.decompress(&compress(&vec![0; bytes]).unwrap());
        assert_eq!(decompress(100_000).unwrap().len(), 100_000);
        assert_eq!(reason(decompress(100_001).unwrap_err()), "ERROR_REASON_TOO_LARGE");
    }

    #[test]
    fn decompressed_bytes_count_as_in_flight_until_their_call_ends() {
        let (admission, small) = (Arc::default(), compress(&[0; 1 << 20]).unwrap());
        let first = decompressor(&admission, MAX_REQUEST_BYTES);
        first.pass.charge(4 * MAX_REQUEST_BYTES - (1 << 20)).unwrap();
        first.decompress(&small).unwrap();

        let next = || decompressor(&admission, MAX_REQUEST_BYTES).decompress(&small);
        assert_eq!(reason(next().unwrap_err()), "ERROR_REASON_OVERLOADED");
        drop(first);
        assert!(next().is_ok());
    }

    #[test]
    fn gzip_is_accepted_if_it_is_listed_and_not_ruled_out() {
        let accepts = |list| {
            let mut headers = HeaderMap::new();
            headers.insert("accept-encoding", HeaderValue::from_static(list));
            is_accepted(&headers, "accept-encoding").unwrap()
        };
        assert!(["gzip", "gzip,br", "br, GZIP;q=0.5"].into_iter().all(accepts));
        assert!(!["", "identity", "br, gzip; q=0.0", "x-gzip2"].into_iter().any(accepts));
        assert_eq!(is_accepted(&HeaderMap::new(), "accept-encoding"), None);
    }
}
