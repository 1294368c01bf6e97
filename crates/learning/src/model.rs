//! A trained model, and its file.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Counts,
    features::{BUCKETS, features},
};

const FORMAT: u32 = 1;

/// Gives lines of 120 characters.
const BYTES_PER_LINE: usize = 90;

/// One byte for each bucket of n-grams, and no text. It is displayed as its file, which is TOML.
#[derive(Clone, PartialEq)]
pub struct RemovalModel {
    /// The different texts that it was trained on.
    texts: Counts,
    /// A weight is its signed byte times this.
    scale: f32,
    weights: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}; make the file again with `upthread learn`, or remove it")]
pub struct BadModel(String);

#[derive(Deserialize)]
struct File {
    format: u32,
    texts: Counts,
    scale: f32,
    weights: String,
}

impl RemovalModel {
    pub(crate) fn new(weights: &[f32], texts: Counts) -> Self {
        let largest = weights.iter().fold(f32::EPSILON, |largest, one| one.abs().max(largest));
        let scale = largest / f32::from(i8::MAX);
        let byte = |weight: &f32| ((weight / scale).round() as i8).cast_unsigned();
        Self { texts, scale, weights: weights.iter().map(byte).collect() }
    }

    pub fn parse(file: &str) -> Result<Self, BadModel> {
        let File { format, texts, scale, weights } = toml::from_str(file)
            .map_err(|error| BadModel(format!("not a model: {:.200}", error.message())))?;
        if format != FORMAT {
            return Err(BadModel(format!("this Upthread reads format {FORMAT}, and not {format}")));
        }
        match BASE64_STANDARD.decode(weights.split_whitespace().collect::<String>()) {
            Ok(weights) if weights.len() == BUCKETS && scale.is_finite() => {
                Ok(Self { texts, scale, weights })
            }
            _ => Err(BadModel("the weights are damaged".into())),
        }
    }

    /// From 0 to 1. A blank text's is 0.
    pub fn risk(&self, text: &str) -> f64 {
        if text.trim().is_empty() {
            return 0.0;
        }
        let term = |(at, value): (usize, f32)| f32::from(self.weights[at].cast_signed()) * value;
        let sum: f32 = features(text).into_iter().map(term).sum();
        sigmoid(f64::from(sum) * f64::from(self.scale))
    }

    /// Changes with whatever decides its risks.
    pub fn version(&self) -> u64 {
        xxh3_64_with_seed(&self.weights, self.scale.to_bits().into())
    }

    /// One line that tells it from other models.
    pub fn summary(&self) -> String {
        let (version, Counts { removed, kept }) = (self.version(), self.texts);
        format!("Model {version:016x}, from {removed} removed and {kept} kept texts")
    }
}

impl fmt::Display for RemovalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { texts: Counts { removed, kept }, scale, weights } = self;
        writeln!(f, "# The weights of `removal_risk`, as `upthread learn` wrote them.")?;
        writeln!(f, "format = {FORMAT}\ntexts = {{ removed = {removed}, kept = {kept} }}")?;
        writeln!(f, "scale = {scale:?}\nweights = '''")?;
        for line in weights.chunks(BYTES_PER_LINE) {
            writeln!(f, "{}", BASE64_STANDARD.encode(line))?;
        }
        writeln!(f, "'''")
    }
}

impl fmt::Debug for RemovalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())
    }
}

pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}
