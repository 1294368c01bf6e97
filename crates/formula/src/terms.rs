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
pub struct Terms(pub(crate) Definitions);

/// A faulty term keeps its first fault, which is then that of any formula that reads it.
pub(crate) type Definitions = BTreeMap<String, Result<Expression, FormulaError>>;

impl Terms {
    /// Checks every pair of name and text, in any order, whether or not a formula will read it.
    /// `vocabulary` holds the factors of all the formulas that will share these terms.
    pub fn new<'a>(
        definitions: impl IntoIterator<Item = (&'a str, &'a str)>,
        vocabulary: &[Factor],
    ) -> Result<Self, FormulaError> {
        let (terms, errors) = Self::checked(definitions, vocabulary, &|_, _| Ok(()));
        errors.into_iter().next().map_or(Ok(terms), Err)
    }

    /// Like [`Self::new`], and every factor that a term reads must pass `check`. It gives all the
    /// faults, and the terms even so, to check the formulas that read them.
    pub fn checked<'a>(
        definitions: impl IntoIterator<Item = (&'a str, &'a str)>,
        vocabulary: &[Factor],
        check: Check<'_>,
    ) -> (Self, Vec<FormulaError>) {
        let parse = |(name, source): (&str, &str)| {
            let expression = check_name(name).and_then(|()| Expression::parse(source));
            (name.to_owned(), expression.map_err(|error| error.in_term(Some(name))))
        };
        let mut terms: Definitions = definitions.into_iter().map(parse).collect();
        let mut lowering = Lowering::new(&terms, vocabulary, check);
        for (name, definition) in &terms {
            match definition {
                Ok(expression) => _ = lowering.lower(Some(name), expression),
                Err(error) => lowering.note(error.clone()),
            }
        }
        let errors = lowering.errors;
        for error in errors.iter().rev() {
            terms.extend(error.term.clone().map(|term| (term, Err(error.clone()))));
        }
        (Self(terms), errors)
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
