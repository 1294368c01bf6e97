/// Why a formula or a term was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormulaError {
    /// The cause, and what to write instead.
    pub message: String,
    /// The term at fault, or `None` for the formula itself.
    pub term: Option<String>,
    /// The byte offset of the fault in that text, or `None` if it lies in no one place.
    pub offset: Option<usize>,
    /// The faults that were found after this one, in the same formula or the terms that it reads.
    pub others: Vec<FormulaError>,
}

impl FormulaError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), term: None, offset: None, others: Vec::new() }
    }

    pub(crate) fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }

    pub(crate) fn in_term(self, term: Option<&str>) -> Self {
        Self { term: term.map(str::to_owned), ..self }
    }
}
