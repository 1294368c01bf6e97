//! Reads one column of one output from an answer.

use half::f16;

use crate::Endpoint;
use crate::wire::{Contents, InferResponse, Tensor};

/// Exactly `rows` values, or what is wrong with the answer.
pub fn read(endpoint: &Endpoint, answer: &InferResponse, rows: usize) -> Result<Vec<f64>, String> {
    let (position, tensor) = find(answer, &endpoint.output)?;
    let Tensor { name, shape, datatype, .. } = tensor;
    let width = match shape[..] {
        [n] if n == rows as i64 => Some(1),
        [n, m] if n == rows as i64 => usize::try_from(m).ok(),
        _ => None,
    };
    let width = width.ok_or_else(|| {
        format!("`{name}` has the shape {shape:?}, and not [{rows}] or [{rows}, columns]")
    })?;
    let column = endpoint.column;
    if column >= width {
        return Err(format!(
            "`{name}` has the shape {shape:?}, so no column {column} (the first is 0)"
        ));
    }
    let values = match answer.raw_output_contents.get(position) {
        Some(bytes) => raw(datatype, bytes),
        None => typed(datatype, tensor.contents.as_ref().unwrap_or(&Contents::default())),
    };
    let values = values.map_err(|problem| format!("`{name}` {problem}"))?;
    if rows.checked_mul(width) != Some(values.len()) {
        return Err(format!("`{name}` has the shape {shape:?}, but {} values", values.len()));
    }
    Ok(values.into_iter().skip(column).step_by(width).collect())
}

fn find<'a>(answer: &'a InferResponse, name: &str) -> Result<(usize, &'a Tensor), String> {
    if answer.outputs.is_empty() {
        return Err("it has no outputs".into());
    }
    let mut outputs = answer.outputs.iter().enumerate();
    outputs.find(|(_, output)| name.is_empty() || output.name == name).ok_or_else(|| {
        let names: Vec<_> = answer.outputs.iter().map(|output| &output.name).collect();
        format!("it has no output `{name}`, only {names:?}")
    })
}

fn raw(datatype: &str, bytes: &[u8]) -> Result<Vec<f64>, String> {
    match datatype {
        "FP64" => unpack(bytes, f64::from_le_bytes),
        "FP32" => unpack(bytes, |value| f32::from_le_bytes(value).into()),
        "FP16" => unpack(bytes, |value| f16::from_le_bytes(value).into()),
        "INT64" => unpack(bytes, |value| i64::from_le_bytes(value) as f64),
        "INT32" => unpack(bytes, |value| i32::from_le_bytes(value).into()),
        "BOOL" => unpack(bytes, |[value]| (value != 0).into()),
        other => Err(unsupported(other)),
    }
}

fn unpack<const N: usize>(bytes: &[u8], decode: fn([u8; N]) -> f64) -> Result<Vec<f64>, String> {
    match bytes.as_chunks() {
        (values, []) => Ok(values.iter().copied().map(decode).collect()),
        _ => Err(format!("has {} bytes, which is not a multiple of {N}", bytes.len())),
    }
}

fn typed(datatype: &str, contents: &Contents) -> Result<Vec<f64>, String> {
    Ok(match datatype {
        "FP64" => contents.fp64.clone(),
        "FP32" => contents.fp32.iter().map(|&value| value.into()).collect(),
        "INT64" => contents.int64.iter().map(|&value| value as f64).collect(),
        "INT32" => contents.int32.iter().map(|&value| value.into()).collect(),
        "BOOL" => contents.bools.iter().map(|&value| value.into()).collect(),
        other => return Err(unsupported(other)),
    })
}

fn unsupported(datatype: &str) -> String {
    format!("has the type {datatype}, and not FP64, FP32, raw FP16, INT64, INT32 or BOOL")
}
