//! Compiles the formulas of one strategy, which share a table of terms, and reports their faults.

use upthread_formula::{Check, Factor, Formula, Terms};

use crate::document::Field;
use crate::error::Fault;
use crate::scope::Scope;

const RANK_BY: &str = "rank_by.";
/// Each costs every page a sort.
const MAX_RANKINGS: usize = 8;

pub(crate) struct Compiler<'a> {
    scope: &'a Scope<'a>,
    fields: &'a [Field<'a>],
    pub terms: Terms,
}

impl<'a> Compiler<'a> {
    pub fn new(file: Field<'a>, fields: &'a [Field<'a>], scope: &'a Scope<'a>) -> Self {
        // A term that is no formula still has its name, so that reading it is no second fault.
        let text = |term: &Field<'_>| term.note(term.formula()).unwrap_or_else(|_| "0.5".into());
        let texts: Vec<_> = fields.iter().map(text).collect();
        let definitions = fields.iter().zip(&texts).map(|(term, text)| (term.key, text.as_str()));
        let (terms, errors) =
            Terms::checked(definitions, scope.vocabulary, &|name, _| scope.check(name));
        for error in &errors {
            file.refuse_formula(error, fields);
        }
        Self { scope, fields, terms }
    }

    pub fn score(&self, field: Field<'a>) -> Result<Formula, Fault> {
        let formula = self.compile(field, &|name, entry| self.scope.check_offline(name, entry))?;
        if let Some(at_rest) = self.scope.at_rest(&formula).filter(|value| !value.is_finite()) {
            field.report(field.refuse(format!(
                "`score` is not finite ({at_rest}) for a comment with no activity; \
                 keep divisors and logarithms away from 0, as in `ln(1 + likes)`"
            )));
        }
        Ok(formula)
    }

    pub fn rerank(&self, field: Field<'a>) -> Result<Formula, Fault> {
        self.compile(field, &|name, _| self.scope.check(name))
    }

    /// Each `rank_by.NAME` that `rerank` reads, with the formula of its term.
    pub fn rankings(&self, field: Field<'a>, rerank: &Formula) -> Vec<(String, Formula)> {
        if rankings_in(rerank).count() > MAX_RANKINGS {
            let message = format!("`rerank` may read `rank_by` of at most {MAX_RANKINGS} terms");
            field.report(field.refuse(message));
            return Vec::new();
        }
        let compile = |name: &str| {
            let check = |name: &str, _: &Factor| self.scope.check(name);
            let by = Formula::checked(name, &self.terms, self.scope.vocabulary, &check).map_err(
                |error| match error.term {
                    Some(_) => field.refuse_formula(&error, self.fields),
                    None => field.refuse(format!("in `{RANK_BY}{name}`: {}", error.message)),
                },
            )?;
            if rankings_in(&by).next().is_some() {
                return Err(field.refuse(format!(
                    "`{name}` reads a `rank_by` itself, so nothing can be ranked by it"
                )));
            }
            Ok((format!("{RANK_BY}{name}"), by))
        };
        rankings_in(rerank).filter_map(|name| field.note(compile(name)).ok()).collect()
    }

    fn compile(&self, field: Field<'a>, check: Check<'_>) -> Result<Formula, Fault> {
        Formula::checked(&field.formula()?, &self.terms, self.scope.vocabulary, check)
            .map_err(|error| field.refuse_formula(&error, self.fields))
    }
}

/// Each NAME for which the formula reads `rank_by.NAME`.
pub(crate) fn rankings_in(formula: &Formula) -> impl Iterator<Item = &str> {
    formula.factors().iter().filter_map(|factor| factor.strip_prefix(RANK_BY))
}
