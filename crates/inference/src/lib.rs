//! Calls model servers over the gRPC form of the Open Inference Protocol.

mod breaker;
mod client;
mod error;
mod request;
mod response;
mod wire;

use std::time::Duration;

pub use client::Client;
pub use error::InferenceError;

/// One model on one server, and how to read its answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// Such as `http://127.0.0.1:8081`.
    pub address: String,
    pub model: String,
    /// The model's version. If it is empty, the server chooses.
    pub version: String,
    /// The name of the input tensor.
    pub input: String,
    /// Numbers are sent as FP32, and not as FP64.
    pub single_precision: bool,
    /// The name of the output tensor. Empty for the first that the server gives.
    pub output: String,
    pub column: usize,
    /// The most rows in one call.
    pub batch_size: usize,
    /// For each call, connecting included. A large batch takes several calls, one after another.
    pub deadline: Duration,
}

#[derive(Clone, Copy)]
pub enum Rows<'a> {
    Texts(&'a [&'a str]),
    /// A column for each input, all of one length.
    Columns(&'a [Vec<f64>]),
}
