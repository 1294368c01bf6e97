//! What a page's `serving_id` holds. It comes back in exposures and views, so reads write nothing.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Serving {
    #[prost(string, tag = "1")]
    pub strategy: String,
    /// Empty if the reader was in no experiment.
    #[prost(string, tag = "2")]
    pub experiment: String,
    #[prost(uint32, tag = "3")]
    pub arm: u32,
    /// The policy's revision. Set only in an experiment.
    #[prost(uint32, tag = "4")]
    pub revision: u32,
    /// With interleaving: the marks of the comments that each side picked.
    #[prost(fixed32, repeated, tag = "5")]
    pub control_picks: Vec<u32>,
    #[prost(fixed32, repeated, tag = "6")]
    pub challenger_picks: Vec<u32>,
    #[prost(bool, tag = "7")]
    pub interleaved: bool,
    /// A visitor id chose the arm.
    #[prost(bool, tag = "8")]
    pub by_visitor: bool,
    /// Of the control's picks and then the challenger's. A view names no comments to match marks with.
    #[prost(uint32, repeated, tag = "9")]
    pub pick_ordinals: Vec<u32>,
    /// Set instead of `strategy` on a page of a hot list.
    #[prost(string, tag = "10")]
    pub board: String,
}

/// Room for the longest page of picks, and for a long experiment key.
const MAX_ID_BYTES: usize = 4096;

impl Serving {
    pub fn id(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.encode_to_vec())
    }

    /// `None` if no page had this id.
    pub fn from_id(id: &str) -> Option<Self> {
        let id = Some(id).filter(|id| id.len() <= MAX_ID_BYTES)?;
        let serving = Self::decode(&BASE64_URL_SAFE_NO_PAD.decode(id).ok()?[..]).ok()?;
        (!serving.strategy.is_empty() || !serving.board.is_empty()).then_some(serving)
    }
}
