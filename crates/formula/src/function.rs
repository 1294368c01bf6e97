//! The functions that a formula can call.

use std::ops::RangeInclusive;

use crate::advice;
use crate::operation::Operation;

pub(crate) struct Function {
    name: &'static str,
    pub operation: Operation,
    arguments: RangeInclusive<usize>,
    usage: &'static str,
}

static FUNCTIONS: [Function; 12] = [
    Function::new("ln", Operation::Ln, 1..=1, "`ln(x)`"),
    Function::new("log10", Operation::Log10, 1..=1, "`log10(x)`"),
    Function::new("exp", Operation::Exp, 1..=1, "`exp(x)`"),
    Function::new("sqrt", Operation::Sqrt, 1..=1, "`sqrt(x)`"),
    Function::new("abs", Operation::Abs, 1..=1, "`abs(x)`"),
    Function::new("sign", Operation::Sign, 1..=1, "`sign(x)`"),
    Function::new("floor", Operation::Floor, 1..=1, "`floor(x)`"),
    Function::new("min", Operation::Min, 2..=usize::MAX, "`min(a, b, …)`"),
    Function::new("max", Operation::Max, 2..=usize::MAX, "`max(a, b, …)`"),
    Function::new("clamp", Operation::Clamp, 3..=3, "`clamp(x, low, high)`"),
    Function::new("if", Operation::If, 3..=3, "`if(condition, a, b)`"),
    Function::new(
        "wilson",
        Operation::Wilson,
        2..=3,
        "`wilson(up, down)` or `wilson(up, down, z)`",
    ),
];

impl Function {
    const fn new(
        name: &'static str,
        operation: Operation,
        arguments: RangeInclusive<usize>,
        usage: &'static str,
    ) -> Self {
        Self { name, operation, arguments, usage }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    pub fn unknown(name: &str) -> String {
        advice::unknown("function", name, &FUNCTIONS.each_ref().map(|function| function.name))
    }

    /// What to tell someone who wrote its name with no brackets.
    pub fn uncalled(&self) -> String {
        format!("`{}` is a function; write {}", self.name, self.usage)
    }

    pub fn check_arguments(&self, count: usize) -> Result<(), String> {
        if self.arguments.contains(&count) {
            return Ok(());
        }
        let Self { name, usage, .. } = self;
        let amount = if count < *self.arguments.start() { "few" } else { "many" };
        Err(format!("too {amount} arguments for `{name}`; write {usage}"))
    }
}
