//! Turns rows into requests of a size that servers accept.

use std::ops::Range;

use crate::wire::{Contents, InferRequest, Parameter, RequestedOutput, Tensor};
use crate::{Endpoint, InferenceError, Rows};

const MAX_TEXT_BYTES: usize = 16 << 10;
/// Half of gRPC's usual limit, less room for the names and the shape.
const MAX_CONTENT_BYTES: usize = (2 << 20) - 4096;
/// The tag and the length that precede each text.
const TEXT_FRAMING_BYTES: usize = 4;

/// The rows of each call. None is empty, because servers refuse an empty tensor.
pub fn split(rows: Rows<'_>, most: usize) -> Result<Vec<Range<usize>>, InferenceError> {
    match rows {
        Rows::Texts(texts) => {
            Ok(pack(texts.iter().map(|text| cut(text).len() + TEXT_FRAMING_BYTES), most))
        }
        Rows::Columns(columns) => {
            let count = columns.first().map_or(0, Vec::len);
            if columns.iter().any(|column| column.len() != count) {
                return Err(InferenceError::UnevenColumns);
            }
            Ok(pack(std::iter::repeat_n(columns.len() * size_of::<f64>(), count), most))
        }
    }
}

fn pack(sizes: impl Iterator<Item = usize>, most: usize) -> Vec<Range<usize>> {
    let mut calls: Vec<Range<usize>> = Vec::new();
    let mut bytes = 0;
    for (row, size) in sizes.enumerate() {
        bytes += size;
        match calls.last_mut() {
            Some(call) if call.len() < most && bytes <= MAX_CONTENT_BYTES => call.end += 1,
            _ => {
                calls.push(row..row + 1);
                bytes = size;
            }
        }
    }
    calls
}

/// `range` is one of those that `split` gave for `rows`.
pub fn build(endpoint: &Endpoint, rows: Rows<'_>, range: Range<usize>) -> InferRequest {
    let input = match rows {
        Rows::Texts(texts) => text_tensor(&texts[range]),
        Rows::Columns(columns) => number_tensor(columns, range, endpoint.single_precision),
    };
    let output =
        (!endpoint.output.is_empty()).then(|| RequestedOutput { name: endpoint.output.clone() });
    InferRequest {
        model_name: endpoint.model.clone(),
        model_version: endpoint.version.clone(),
        inputs: vec![Tensor { name: endpoint.input.clone(), ..input }],
        outputs: output.into_iter().collect(),
    }
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

fn text_tensor(texts: &[&str]) -> Tensor {
    let bytes = texts.iter().map(|text| cut(text).into()).collect();
    // Without this, MLServer does not decode the bytes for the model.
    let content_type = Parameter { string_param: Some("str".into()) };
    Tensor {
        datatype: "BYTES".into(),
        shape: vec![texts.len() as i64, 1],
        parameters: [("content_type".into(), content_type)].into(),
        contents: Some(Contents { bytes, ..Contents::default() }),
        ..Tensor::default()
    }
}

fn number_tensor(columns: &[Vec<f64>], range: Range<usize>, single_precision: bool) -> Tensor {
    let shape = vec![range.len() as i64, columns.len() as i64];
    // One NaN or infinity would fail the whole call.
    let values = range
        .flat_map(|row| columns.iter().map(move |column| column[row]))
        .map(|value| if value.is_finite() { value } else { 0.0 });
    let (datatype, contents) = if single_precision {
        let fp32 = values.map(|value| (value as f32).clamp(f32::MIN, f32::MAX)).collect();
        ("FP32", Contents { fp32, ..Contents::default() })
    } else {
        ("FP64", Contents { fp64: values.collect(), ..Contents::default() })
    };
    Tensor { datatype: datatype.into(), shape, contents: Some(contents), ..Tensor::default() }
}
