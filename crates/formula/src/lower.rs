//! Resolves names and turns expressions into steps, folding constants and computing nothing twice.
//!
//! A term is lowered where it is first read, so the steps are the same however a formula is divided
//! into terms. Nothing here recurses: a chain of terms can be as long as a file.

use std::collections::{BTreeMap, HashMap};
use std::slice;

use crate::expression::{Expression, Item};
use crate::function::Function;
use crate::operation::Operation;
use crate::program::{Operand, Step};
use crate::{Check, Factor, FormulaError, advice};

const MAX_OPERATIONS: usize = 10_000;

pub(crate) struct Lowering<'a> {
    terms: &'a BTreeMap<String, Expression>,
    vocabulary: &'a [Factor],
    check: Check<'a>,
    /// The factors read so far, by full name, in the order of their columns.
    pub factors: Vec<(&'a str, Factor)>,
    pub steps: Vec<Step>,
    step_numbers: HashMap<Step, usize>,
    /// Each factor's place in `factors`.
    columns: HashMap<&'a str, usize>,
    /// The terms met so far. One is `None` while it is being lowered.
    lowered: HashMap<&'a str, Option<Value>>,
}

#[derive(Clone, Copy)]
struct Value {
    operand: Operand,
    /// How many operations it would take with every term written out in full.
    operations: usize,
}

/// An expression that is partly lowered.
struct Frame<'a> {
    term: Option<&'a str>,
    expression: &'a Expression,
    rest: slice::Iter<'a, Item>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        terms: &'a BTreeMap<String, Expression>,
        vocabulary: &'a [Factor],
        check: Check<'a>,
    ) -> Self {
        let (factors, steps, step_numbers, columns, lowered) = Default::default();
        Self { terms, vocabulary, check, factors, steps, step_numbers, columns, lowered }
    }

    /// Lowers a formula, or the term of that name, and says where its value is.
    pub fn lower(
        &mut self,
        term: Option<&'a str>,
        expression: &'a Expression,
    ) -> Result<Operand, FormulaError> {
        let mut values: Vec<Value> = Vec::new();
        let mut frames = vec![self.enter(term, expression)];
        while let Some(frame) = frames.last_mut() {
            let (term, expression) = (frame.term, frame.expression);
            match frame.rest.next() {
                Some(&Item::Number(number)) => {
                    values.push(Value { operand: Operand::constant(number), operations: 0 });
                }
                Some(&Item::Operation(operation)) => {
                    let operands = values.split_off(values.len().saturating_sub(operation.arity()));
                    values.push(self.apply(operation, &operands).map_err(|e| e.in_term(term))?);
                }
                Some(Item::Name(name)) => {
                    let refuse = |message| {
                        let offset = expression.offset_of(name);
                        FormulaError { offset, ..FormulaError::new(message).in_term(term) }
                    };
                    // In `likes = "likes + 1"`, the second `likes` is the factor.
                    let is_hidden_factor = term == Some(name) && self.entry(name).is_some();
                    let inner = self.terms.get(name).filter(|_| !is_hidden_factor);
                    match (inner, self.lowered.get(name.as_str())) {
                        (None, _) => values.push(self.factor(name, expression).map_err(refuse)?),
                        (Some(_), Some(&Some(value))) => values.push(value),
                        (Some(_), Some(None)) => return Err(refuse(self.cycle(name, &frames))),
                        (Some(inner), None) => frames.push(self.enter(Some(name), inner)),
                    }
                }
                None => {
                    self.lowered.extend(term.map(|term| (term, values.last().copied())));
                    frames.pop();
                }
            }
        }
        values
            .pop()
            .map(|value| value.operand)
            .ok_or_else(|| FormulaError::new("the formula is empty"))
    }

    fn enter(&mut self, term: Option<&'a str>, expression: &'a Expression) -> Frame<'a> {
        self.lowered.extend(term.map(|term| (term, None)));
        Frame { term, expression, rest: expression.postfix.iter() }
    }

    fn entry(&self, name: &str) -> Option<&'a Factor> {
        self.vocabulary.iter().find(|factor| factor.matches(name))
    }

    fn factor(&mut self, name: &'a str, expression: &Expression) -> Result<Value, String> {
        let next = self.factors.len();
        let column = *self.columns.entry(name).or_insert(next);
        if column == next {
            let factor = self.entry(name).ok_or_else(|| self.unknown(name, expression))?;
            (self.check)(name, factor)?;
            self.factors.push((name, *factor));
        }
        Ok(Value { operand: Operand::Factor(column), operations: 0 })
    }

    fn apply(&mut self, operation: Operation, inputs: &[Value]) -> Result<Value, FormulaError> {
        let operations = 1 + inputs.iter().map(|value| value.operations).sum::<usize>();
        if operations > MAX_OPERATIONS {
            return Err(FormulaError::new(
                "the formula has more than 10,000 operations once its terms are expanded; simplify it",
            ));
        }
        let step = Step { operation, operands: inputs.iter().map(|value| value.operand).collect() };
        let operand = match step.fold() {
            Some(constant) => Operand::constant(constant),
            None => Operand::Step(*self.step_numbers.entry(step).or_insert_with_key(|step| {
                self.steps.push(step.clone());
                self.steps.len() - 1
            })),
        };
        Ok(Value { operand, operations })
    }

    fn unknown(&self, name: &str, expression: &Expression) -> String {
        if let Some(function) = Function::named(name) {
            return function.uncalled();
        }
        let spelled = |member| self.vocabulary.iter().map(move |factor| factor.spelled(member));
        // `signals.quality` is close to `signal.quality`.
        let member = name.split_once('.').map_or("NAME", |(_, member)| member);
        let factors: Vec<_> = spelled(member).filter(|factor| factor != name).collect();
        let known = factors.iter().map(String::as_str).chain(self.terms.keys().map(String::as_str));
        match advice::closest(name, known) {
            Some(meant) if self.terms.contains_key(meant) => {
                advice::unknown("term", name, &[meant])
            }
            Some(meant) => advice::unknown("factor", name, &[meant]),
            None if expression.source.contains(&format!("-{name}")) => format!(
                "unknown factor `{name}`; `-` subtracts, so join the words of a name with `_`"
            ),
            None => advice::unknown("factor", name, &spelled("NAME").collect::<Vec<_>>()),
        }
    }

    fn cycle(&self, name: &str, frames: &[Frame<'_>]) -> String {
        let open = frames.iter().filter_map(|frame| frame.term).skip_while(|&term| term != name);
        let path: Vec<_> = open.chain([name]).collect();
        let advice = path.iter().find(|term| self.entry(term).is_some()).map(|term| {
            format!("; the term `{term}` hides the factor from other terms, so rename it")
        });
        let (path, advice) = (path.join(" -> "), advice.unwrap_or_default());
        format!("term `{name}` depends on itself: {path}{advice}")
    }
}
