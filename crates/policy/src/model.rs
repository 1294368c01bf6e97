//! A model that formulas can read, and the server that runs it.

use upthread_formula::Formula;
use upthread_inference::Endpoint;

/// What a model is sent for each comment.
#[derive(Clone, Debug)]
pub enum Inputs {
    Text,
    Formulas(Vec<Formula>),
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: String,
    pub endpoint: Endpoint,
    pub inputs: Inputs,
    /// The factor's value until the model has answered.
    pub default: f64,
    /// Whether an input depends on the reader, so that it is asked per request and never stored.
    pub online: bool,
    /// Changes with whatever decides its outputs. Moving it to another server changes nothing.
    pub fingerprint: u64,
}

impl Model {
    pub(crate) fn formulas(&self) -> &[Formula] {
        match &self.inputs {
            Inputs::Text => &[],
            Inputs::Formulas(formulas) => formulas,
        }
    }
}
