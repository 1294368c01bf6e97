//! Parses one formula or term with evalexpr, and flattens its tree.

use std::mem;

use evalexpr::{Node, Operator, Value};

use crate::function::Function;
use crate::operation::Operation;
use crate::{FormulaError, grammar, token};

/// Reddit's choice: 80% confidence.
const WILSON_Z: f64 = 1.281551565545;

/// A well-formed text, whose names are not yet resolved.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub source: String,
    /// Each operation follows its operands. A long sum is a deep tree, but a flat list.
    pub postfix: Vec<Item>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Number(f64),
    Name(String),
    Operation(Operation),
}

impl Expression {
    pub fn parse(source: &str) -> Result<Self, FormulaError> {
        grammar::check(token::split(source)?)?;
        let tree = evalexpr::build_operator_tree(source)
            .map_err(|error| FormulaError::new(error.to_string()))?;

        // Taking the tree apart as we go also keeps its drop from recursing.
        let mut postfix = Vec::new();
        let mut pending = vec![tree];
        while let Some(mut node) = pending.pop() {
            postfix.extend(items(&node)?.into_iter().rev());
            pending.extend(mem::take(node.children_mut()));
        }
        postfix.reverse();
        Ok(Self { source: source.to_owned(), postfix })
    }

    /// Where `name` first appears.
    pub fn offset_of(&self, name: &str) -> Option<usize> {
        let tokens = token::split(&self.source).ok()?;
        tokens.iter().find(|token| token.text == name).map(|token| token.offset)
    }
}

/// The items that follow a node's operands in postfix order.
fn items(node: &Node) -> Result<Vec<Item>, FormulaError> {
    let operation = match node.operator() {
        Operator::RootNode | Operator::Tuple => return Ok(Vec::new()),
        Operator::Const { value } => return Ok(vec![Item::Number(number(value)?)]),
        Operator::VariableIdentifierRead { identifier } => {
            return Ok(vec![Item::Name(identifier.clone())]);
        }
        Operator::FunctionIdentifier { identifier } => return call(identifier, node),
        Operator::Neg => Operation::Negate,
        Operator::Not => Operation::Not,
        Operator::Add => Operation::Add,
        Operator::Sub => Operation::Subtract,
        Operator::Mul => Operation::Multiply,
        Operator::Div => Operation::Divide,
        Operator::Mod => Operation::Remainder,
        Operator::Exp => Operation::Power,
        Operator::Lt => Operation::Less,
        Operator::Leq => Operation::LessOrEqual,
        Operator::Gt => Operation::Greater,
        Operator::Geq => Operation::GreaterOrEqual,
        Operator::Eq => Operation::Equal,
        Operator::Neq => Operation::NotEqual,
        Operator::And => Operation::And,
        Operator::Or => Operation::Or,
        other => return Err(FormulaError::new(format!("`{other}` can't be used in a formula"))),
    };
    Ok(vec![Item::Operation(operation)])
}

fn number(value: &Value) -> Result<f64, FormulaError> {
    match *value {
        Value::Boolean(truth) => Ok(f64::from(truth)),
        _ => value.as_number().map_err(|error| FormulaError::new(error.to_string())),
    }
}

fn call(name: &str, node: &Node) -> Result<Vec<Item>, FormulaError> {
    let function =
        Function::named(name).ok_or_else(|| FormulaError::new(Function::unknown(name)))?;
    let arguments = match node.children().first().and_then(|brackets| brackets.children().first()) {
        Some(list) if *list.operator() == Operator::Tuple => list.children().len(),
        _ => 1,
    };
    let item = Item::Operation(function.operation);
    Ok(match function.operation {
        Operation::Min | Operation::Max => vec![item; arguments.saturating_sub(1)],
        Operation::Wilson if arguments == 2 => vec![Item::Number(WILSON_Z), item],
        _ => vec![item],
    })
}
