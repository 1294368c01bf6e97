//! Resolves names and turns expressions into steps, folding constants and computing nothing twice.
//!
//! A term is lowered where it is first read, so the steps are the same however a formula is divided
//! into terms. Nothing here recurses: a chain of terms can be as long as a file.

use std::collections::HashMap;
use std::slice;

use crate::expression::{Expression, Item};
use crate::function::Function;
use crate::operation::Operation;
use crate::program::{Operand, Step};
use crate::terms::Definitions;
use crate::{Check, Factor, FormulaError, advice};

const MAX_OPERATIONS: usize = 10_000;

/// Lowering stops here, since advice for an unknown name takes a pass over all the known ones.
const MAX_ERRORS: usize = 100;

pub(crate) struct Lowering<'a> {
    terms: &'a Definitions,
    vocabulary: &'a [Factor],
    check: Check<'a>,
    pub errors: Vec<FormulaError>,
    /// The factors read so far, by full name, in the order of their columns.
    pub factors: Vec<(&'a str, Factor)>,
    pub steps: Vec<Step>,
    step_numbers: HashMap<Step, usize>,
    /// Each factor's place in `factors`.
    columns: HashMap<&'a str, usize>,
    /// The terms met so far.
    lowered: HashMap<&'a str, Progress>,
}

#[derive(Clone, Copy)]
enum Progress {
    Begun,
    /// `None` if it depends on a fault.
    Done(Option<Value>),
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
    pub fn new(terms: &'a Definitions, vocabulary: &'a [Factor], check: Check<'a>) -> Self {
        let (errors, factors, steps, step_numbers, columns, lowered) = Default::default();
        Self { terms, vocabulary, check, errors, factors, steps, step_numbers, columns, lowered }
    }

    /// Lowers a formula, or the term of that name, and says where its value is. `None` if it has
    /// faults: it goes on past each, and keeps them in `errors`.
    pub fn lower(&mut self, term: Option<&'a str>, expression: &'a Expression) -> Option<Operand> {
        if let Some(Progress::Done(value)) = term.and_then(|term| self.lowered.get(term)) {
            return value.map(|value| value.operand);
        }
        let terms = self.terms;
        let mut values: Vec<Option<Value>> = Vec::new();
        let mut frames = vec![self.enter(term, expression)];
        while let Some(frame) = frames.last_mut() {
            if self.errors.len() >= MAX_ERRORS {
                return None;
            }
            let (term, expression) = (frame.term, frame.expression);
            let value = match frame.rest.next() {
                Some(&Item::Number(number)) => {
                    Ok(Some(Value { operand: Operand::constant(number), operations: 0 }))
                }
                Some(&Item::Operation(operation)) => {
                    let first = values.len().saturating_sub(operation.arity());
                    let operands: Option<Vec<_>> = values.split_off(first).into_iter().collect();
                    let value = operands.map(|operands| self.apply(operation, &operands));
                    value.transpose().map_err(|error| error.in_term(term))
                }
                Some(Item::Name(name)) => {
                    let refuse = |message| {
                        let offset = expression.offset_of(name);
                        FormulaError { offset, ..FormulaError::new(message).in_term(term) }
                    };
                    // In `likes = "likes + 1"`, the second `likes` is the factor.
                    let is_hidden_factor = term == Some(name) && self.entry(name).is_some();
                    let inner = terms.get(name).filter(|_| !is_hidden_factor);
                    match (inner, self.lowered.get(name.as_str()).copied()) {
                        (None, _) => self.factor(name, expression).map(Some).map_err(refuse),
                        (Some(Err(error)), _) => Err(error.clone()),
                        (Some(_), Some(Progress::Done(value))) => Ok(value),
                        (Some(_), Some(Progress::Begun)) => Err(refuse(self.cycle(name, &frames))),
                        (Some(Ok(inner)), None) => {
                            frames.push(self.enter(Some(name), inner));
                            continue;
                        }
                    }
                }
                None => {
                    let done = Progress::Done(values.last().copied().flatten());
                    self.lowered.extend(term.map(|term| (term, done)));
                    frames.pop();
                    continue;
                }
            };
            values.push(value.map_err(|error| self.note(error)).ok().flatten());
        }
        values.pop().flatten().map(|value| value.operand)
    }

    pub fn note(&mut self, error: FormulaError) {
        if self.errors.len() < MAX_ERRORS && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    fn enter(&mut self, term: Option<&'a str>, expression: &'a Expression) -> Frame<'a> {
        self.lowered.extend(term.map(|term| (term, Progress::Begun)));
        Frame { term, expression, rest: expression.postfix.iter() }
    }

    fn entry(&self, name: &str) -> Option<&'a Factor> {
        self.vocabulary.iter().find(|factor| factor.matches(name))
    }

    fn factor(&mut self, name: &'a str, expression: &Expression) -> Result<Value, String> {
        let column = match self.columns.get(name) {
            Some(&column) => column,
            None => {
                let factor = self.entry(name).ok_or_else(|| self.unknown(name, expression))?;
                (self.check)(name, factor)?;
                self.columns.insert(name, self.factors.len());
                self.factors.push((name, *factor));
                self.factors.len() - 1
            }
        };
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
