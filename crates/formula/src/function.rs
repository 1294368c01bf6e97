//! The functions that a formula can call.

use std::ops::RangeInclusive;

use crate::advice;
use crate::operation::Operation;

pub struct Function {
    pub name: &'static str,
    /// As a call writes them, such as `x, low, high`.
    pub parameters: &'static str,
    /// One line for the console's reference.
    pub description: &'static str,
    pub(crate) operation: Operation,
    arguments: RangeInclusive<usize>,
}

const MANY: usize = usize::MAX;

pub static FUNCTIONS: [Function; 12] = [
    Function::new("ln", "x", Operation::Ln, 1..=1, "The natural logarithm"),
    Function::new("log10", "x", Operation::Log10, 1..=1, "The logarithm to base 10"),
    Function::new("exp", "x", Operation::Exp, 1..=1, "e to the power of x"),
    Function::new("sqrt", "x", Operation::Sqrt, 1..=1, "The square root"),
    Function::new("abs", "x", Operation::Abs, 1..=1, "x without its sign"),
    Function::new("sign", "x", Operation::Sign, 1..=1, "-1, 0 or 1"),
    Function::new("floor", "x", Operation::Floor, 1..=1, "x rounded down"),
    Function::new("min", "a, b, …", Operation::Min, 2..=MANY, "The least of two or more values"),
    Function::new("max", "a, b, …", Operation::Max, 2..=MANY, "The greatest of two or more values"),
    Function::new("clamp", "x, low, high", Operation::Clamp, 3..=3, "x, kept within the bounds"),
    Function::new(
        "if",
        "condition, a, b",
        Operation::If,
        3..=3,
        "a if the condition is not 0, else b",
    ),
    Function::new(
        "wilson",
        "up, down, z",
        Operation::Wilson,
        2..=3,
        "The lower bound of the share of up. z is optional",
    ),
];

impl Function {
    const fn new(
        name: &'static str,
        parameters: &'static str,
        operation: Operation,
        arguments: RangeInclusive<usize>,
        description: &'static str,
    ) -> Self {
        Self { name, parameters, description, operation, arguments }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    pub(crate) fn unknown(name: &str) -> String {
        advice::unknown("function", name, &FUNCTIONS.each_ref().map(|function| function.name))
    }

    /// What to tell someone who wrote its name with no brackets.
    pub(crate) fn uncalled(&self) -> String {
        format!("`{}` is a function; write {}", self.name, self.usage())
    }

    pub(crate) fn check_arguments(&self, count: usize) -> Result<(), String> {
        if self.arguments.contains(&count) {
            return Ok(());
        }
        let (name, usage) = (self.name, self.usage());
        let amount = if count < *self.arguments.start() { "few" } else { "many" };
        Err(format!("too {amount} arguments for `{name}`; write {usage}"))
    }

    /// Each way to call it, for an error message.
    fn usage(&self) -> String {
        let Self { name, parameters, arguments, .. } = self;
        let last_is_optional = *arguments.end() == arguments.start() + 1;
        match parameters.rsplit_once(", ").filter(|_| last_is_optional) {
            Some((required, _)) => format!("`{name}({required})` or `{name}({parameters})`"),
            None => format!("`{name}({parameters})`"),
        }
    }
}
