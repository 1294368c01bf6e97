//! The arithmetic. An operation is chosen once for a block of rows, and is then a plain loop that
//! the compiler can vectorise.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Negate,
    Not,
    Ln,
    Log10,
    Exp,
    Sqrt,
    Abs,
    Sign,
    Floor,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Min,
    Max,
    Clamp,
    If,
    Wilson,
}

/// An operand's values over a block of rows.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    Same(f64),
    /// One value for each row of the block.
    Each(&'a [f64]),
}

impl Operation {
    /// Strategies' versions and models' stored fingerprints hash these, so they must not change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Negate => "Negate",
            Self::Not => "Not",
            Self::Ln => "Ln",
            Self::Log10 => "Log10",
            Self::Exp => "Exp",
            Self::Sqrt => "Sqrt",
            Self::Abs => "Abs",
            Self::Sign => "Sign",
            Self::Floor => "Floor",
            Self::Add => "Add",
            Self::Subtract => "Subtract",
            Self::Multiply => "Multiply",
            Self::Divide => "Divide",
            Self::Remainder => "Remainder",
            Self::Power => "Power",
            Self::Less => "Less",
            Self::LessOrEqual => "LessOrEqual",
            Self::Greater => "Greater",
            Self::GreaterOrEqual => "GreaterOrEqual",
            Self::Equal => "Equal",
            Self::NotEqual => "NotEqual",
            Self::And => "And",
            Self::Or => "Or",
            Self::Min => "Min",
            Self::Max => "Max",
            Self::Clamp => "Clamp",
            Self::If => "If",
            Self::Wilson => "Wilson",
        }
    }

    pub fn arity(self) -> usize {
        use Operation::*;
        match self {
            Negate | Not | Ln | Log10 | Exp | Sqrt | Abs | Sign | Floor => 1,
            Add | Subtract | Multiply | Divide | Remainder | Power | Min | Max => 2,
            Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual | And | Or => 2,
            Clamp | If | Wilson => 3,
        }
    }

    /// Fills `out`. Operands past the operation's arity are not read.
    pub fn apply(self, out: &mut [f64], operands: [Values<'_>; 3]) {
        // Wider registers where the processor has them. Each result is the same to the bit.
        #[multiversion::multiversion(targets("x86_64+avx2"))]
        fn widest(operation: Operation, out: &mut [f64], operands: [Values<'_>; 3]) {
            operation.run(out, operands);
        }
        widest(self, out, operands);
    }

    #[inline(always)]
    fn run(self, out: &mut [f64], [a, b, c]: [Values<'_>; 3]) {
        match self {
            Self::Negate => unary(out, a, |a| -a),
            Self::Not => unary(out, a, |a| f64::from(a == 0.0)),
            Self::Ln => unary(out, a, f64::ln),
            Self::Log10 => unary(out, a, f64::log10),
            Self::Exp => unary(out, a, f64::exp),
            Self::Sqrt => unary(out, a, f64::sqrt),
            Self::Abs => unary(out, a, f64::abs),
            Self::Sign => unary(out, a, |a| if a == 0.0 { 0.0 } else { a.signum() }),
            Self::Floor => unary(out, a, f64::floor),
            Self::Add => binary(out, a, b, |a, b| a + b),
            Self::Subtract => binary(out, a, b, |a, b| a - b),
            Self::Multiply => binary(out, a, b, |a, b| a * b),
            Self::Divide => binary(out, a, b, |a, b| a / b),
            Self::Remainder => binary(out, a, b, |a, b| a % b),
            Self::Power if matches!(b, Values::Same(2.0)) => unary(out, a, |a| a * a),
            Self::Power => binary(out, a, b, f64::powf),
            Self::Less => binary(out, a, b, |a, b| f64::from(a < b)),
            Self::LessOrEqual => binary(out, a, b, |a, b| f64::from(a <= b)),
            Self::Greater => binary(out, a, b, |a, b| f64::from(a > b)),
            Self::GreaterOrEqual => binary(out, a, b, |a, b| f64::from(a >= b)),
            Self::Equal => binary(out, a, b, |a, b| f64::from(a == b)),
            Self::NotEqual => binary(out, a, b, |a, b| f64::from(a != b)),
            Self::And => binary(out, a, b, |a, b| f64::from(a != 0.0 && b != 0.0)),
            Self::Or => binary(out, a, b, |a, b| f64::from(a != 0.0 || b != 0.0)),
            Self::Min => binary(out, a, b, f64::min),
            Self::Max => binary(out, a, b, f64::max),
            // `f64::clamp` panics when the bounds cross.
            Self::Clamp => ternary(out, a, b, c, |x, low, high| x.max(low).min(high)),
            Self::If => ternary(out, a, b, c, |test, yes, no| if test != 0.0 { yes } else { no }),
            Self::Wilson => ternary(out, a, b, c, wilson),
        }
    }
}

/// The lower bound of Wilson's interval. The textbook form subtracts two near-equal numbers, and
/// its rounding noise would order comments that have no likes, so this one is rearranged.
fn wilson(up: f64, down: f64, z: f64) -> f64 {
    let share = up / (up + down);
    let bound = 2.0 * up * share / (2.0 * up + z * z + z * (z * z + 4.0 * share * down).sqrt());
    if up == 0.0 { 0.0 } else { bound }
}

/// Turns each named [`Values`] into a function of the row, and compiles `$body` once for each mix
/// of constants and columns, so that no loop has to ask which it has.
macro_rules! by_row {
    ($rows:expr, [], $body:expr) => {
        $body
    };
    ($rows:expr, [$name:ident $(, $rest:ident)*], $body:expr) => {
        match $name {
            Values::Same(value) => {
                let $name = |_: usize| value;
                by_row!($rows, [$($rest),*], $body)
            }
            Values::Each(column) => {
                // One bounds check here spares one for each row.
                let column = &column[..$rows];
                let $name = |row: usize| column[row];
                by_row!($rows, [$($rest),*], $body)
            }
        }
    };
}

#[inline(always)]
fn unary(out: &mut [f64], a: Values, f: impl Fn(f64) -> f64) {
    by_row!(out.len(), [a], fill(out, |row| f(a(row))));
}

#[inline(always)]
fn binary(out: &mut [f64], a: Values, b: Values, f: impl Fn(f64, f64) -> f64) {
    by_row!(out.len(), [a, b], fill(out, |row| f(a(row), b(row))));
}

#[inline(always)]
fn ternary(out: &mut [f64], a: Values, b: Values, c: Values, f: impl Fn(f64, f64, f64) -> f64) {
    by_row!(out.len(), [a, b, c], fill(out, |row| f(a(row), b(row), c(row))));
}

#[expect(clippy::needless_range_loop, reason = "a range lets the compiler drop bounds checks")]
#[inline(always)]
fn fill(out: &mut [f64], value: impl Fn(usize) -> f64) {
    for row in 0..out.len() {
        out[row] = value(row);
    }
}
