//! The fields of the protocol's `inference` package that the client uses.

use std::collections::BTreeMap;

use prost::Message;

pub const MODEL_INFER: &str = "/inference.GRPCInferenceService/ModelInfer";

#[derive(Message)]
pub struct InferRequest {
    #[prost(string, tag = "1")]
    pub model_name: String,
    #[prost(string, tag = "2")]
    pub model_version: String,
    #[prost(message, repeated, tag = "5")]
    pub inputs: Vec<Tensor>,
    #[prost(message, repeated, tag = "6")]
    pub outputs: Vec<RequestedOutput>,
}

#[derive(Message)]
pub struct RequestedOutput {
    #[prost(string, tag = "1")]
    pub name: String,
}

#[derive(Message)]
pub struct InferResponse {
    #[prost(message, repeated, tag = "5")]
    pub outputs: Vec<Tensor>,
    /// Little-endian, one for each output. Empty if the outputs have typed contents.
    #[prost(bytes = "vec", repeated, tag = "6")]
    pub raw_output_contents: Vec<Vec<u8>>,
}

/// `InferInputTensor` and `InferOutputTensor`, which have the same fields.
#[derive(Message)]
pub struct Tensor {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub datatype: String,
    #[prost(int64, repeated, tag = "3")]
    pub shape: Vec<i64>,
    #[prost(btree_map = "string, message", tag = "4")]
    pub parameters: BTreeMap<String, Parameter>,
    #[prost(message, optional, tag = "5")]
    pub contents: Option<Contents>,
}

#[derive(PartialEq, Message)]
pub struct Parameter {
    #[prost(string, optional, tag = "3")]
    pub string_param: Option<String>,
}

#[derive(Message)]
pub struct Contents {
    #[prost(bool, repeated, tag = "1")]
    pub bools: Vec<bool>,
    #[prost(int32, repeated, tag = "2")]
    pub int32: Vec<i32>,
    #[prost(int64, repeated, tag = "3")]
    pub int64: Vec<i64>,
    #[prost(float, repeated, tag = "6")]
    pub fp32: Vec<f32>,
    #[prost(double, repeated, tag = "7")]
    pub fp64: Vec<f64>,
    #[prost(bytes = "vec", repeated, tag = "8")]
    pub bytes: Vec<Vec<u8>>,
}
