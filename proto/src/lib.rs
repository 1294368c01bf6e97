//! The public API, generated from `upthread/v1/*.proto`.

pub mod json;
mod page;
mod publication;

pub use page::Page;
pub use publication::Publication;

/// Messages, clients and servers of `upthread.v1`.
pub mod v1 {
    tonic::include_proto!("upthread.v1");
}

/// The servers of [`v1`], except that `ListComments` answers with a [`Page`], and `Publish` takes a
/// [`Publication`].
pub mod served {
    include!(concat!(env!("OUT_DIR"), "/served/upthread.v1.rs"));
}

/// The encoded `FileDescriptorSet` of the whole API.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The most events in one `Publish`.
pub const MAX_PUBLISH_EVENTS: usize = 10_000;

/// The most bytes in one request.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;

/// The version of the format that exports are written in.
pub const EXPORT_FORMAT: i32 = 1;
