use std::collections::BTreeMap;

use crate::expression::Expression;
use crate::lower::Lowering;
use crate::token::{self, Kind};
use crate::{Check, Factor, FormulaError};

/// Named parts that formulas, and other terms, can read.
///
/// A term may have the name of a factor or a function, so that adding one of those breaks no
/// policy. It hides the factor everywhere but in its own definition.
#[derive(Clone, Debug, Default)]
pub struct Terms(pub(crate) BTreeMap<String, Expression>);

impl Terms {
    /// Checks every pair of name and text, in any order, whether or not a formula will read it.
    /// `vocabulary` holds the factors of all the formulas that will share these terms.
    pub fn new<'a>(
        definitions: impl IntoIterator<Item = (&'a str, &'a str)>,
        vocabulary: &[Factor],
    ) -> Result<Self, FormulaError> {
        Self::checked(definitions, vocabulary, &|_, _| Ok(()))
    }

    /// Like [`Self::new`], and every factor that a term reads must pass `check`.
    pub fn checked<'a>(
        definitions: impl IntoIterator<Item = (&'a str, &'a str)>,
        vocabulary: &[Factor],
        check: Check<'_>,
    ) -> Result<Self, FormulaError> {
        let mut terms = Self::default();
        for (name, source) in definitions {
            let expression = check_name(name)
                .and_then(|()| Expression::parse(source))
                .map_err(|error| error.in_term(Some(name)))?;
            terms.0.insert(name.to_owned(), expression);
        }
        let mut lowering = Lowering::new(&terms.0, vocabulary, check);
        for (name, expression) in &terms.0 {
            lowering.lower(Some(name), expression)?;
        }
        Ok(terms)
    }
}

fn check_name(name: &str) -> Result<(), FormulaError> {
    let reads_as_name =
        matches!(token::split(name).as_deref(), Ok([one]) if one.kind == Kind::Name);
    let fault = if !name.chars().all(token::is_name_character) {
        "needs a name of only letters, digits and underscores"
    } else if !reads_as_name {
        "would be read as a number; rename it"
    } else {
        return Ok(());
    };
    Err(FormulaError::new(format!("term `{name}` {fault}")))
}
