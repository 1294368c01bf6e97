//! A lowered formula, and the loop that runs it over blocks of rows.

use std::fmt;

use crate::operation::{Operation, Values};

/// Enough rows to hide the cost of choosing an operation, few enough to stay in the L1 cache.
const BLOCK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    /// The bits of an `f64`, so that operands can be hashed.
    Constant(u64),
    /// One of the caller's columns.
    Factor(usize),
    /// The result of an earlier step.
    Step(usize),
}

impl Operand {
    pub fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub operation: Operation,
    pub operands: Vec<Operand>,
}

impl Step {
    /// The step's value, if it is the same for every row.
    pub fn fold(&self) -> Option<f64> {
        if !self.operands.iter().all(|operand| matches!(operand, Operand::Constant(_))) {
            return None;
        }
        let mut value = [0.0];
        self.run(&mut value, &Block::default());
        Some(value[0])
    }

    fn run(&self, out: &mut [f64], block: &Block<'_>) {
        let mut values = [Values::Same(0.0); 3];
        for (value, &operand) in values.iter_mut().zip(&self.operands) {
            *value = block.read(operand);
        }
        self.operation.apply(out, values);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    steps: Vec<Step>,
    result: Operand,
    /// The register that each step writes. It is never one that the same step reads.
    targets: Vec<usize>,
    registers: usize,
}

impl Program {
    /// Gives each step a register, reusing those whose last reader has run.
    pub fn new(steps: Vec<Step>, result: Operand) -> Self {
        let mut last_reader = vec![None; steps.len()];
        for (reader, step) in steps.iter().enumerate() {
            for read in steps_among(&step.operands) {
                last_reader[read] = Some(reader);
            }
        }
        let (mut targets, mut free, mut registers) = (Vec::new(), Vec::new(), 0);
        for (reader, step) in steps.iter().enumerate() {
            let target = free.pop().unwrap_or(registers);
            registers = registers.max(target + 1);
            targets.push(target);
            for read in steps_among(&step.operands) {
                if last_reader[read].take_if(|last| *last == reader).is_some() {
                    free.push(targets[read]);
                }
            }
        }
        Self { steps, result, targets, registers }
    }

    pub fn run(&self, columns: &[&[f64]], rows: usize) -> Vec<f64> {
        let mut results = vec![0.0; rows];
        let mut memory = vec![0.0; self.registers * rows.min(BLOCK)];
        for (number, results) in results.chunks_mut(BLOCK).enumerate() {
            let (start, rows) = (number * BLOCK, results.len());
            let block = Block { columns, start, rows, targets: &self.targets, ..Block::default() };
            for (step, &target) in self.steps.iter().zip(&self.targets) {
                let (below, rest) = memory.split_at_mut(target * rows);
                let (out, above) = rest.split_at_mut(rows);
                step.run(out, &Block { below, above, ..block });
            }
            // Adding zero turns -0 into 0, so that the two tie wherever scores are sorted.
            let (result, zero) =
                (Block { below: &memory, ..block }.read(self.result), Values::Same(0.0));
            Operation::Add.apply(results, [result, zero, zero]);
        }
        results
    }
}

fn steps_among(operands: &[Operand]) -> impl Iterator<Item = usize> {
    operands.iter().filter_map(|operand| match *operand {
        Operand::Step(step) => Some(step),
        _ => None,
    })
}

/// What a step can read: some rows of the columns, and the registers on either side of its own.
#[derive(Clone, Copy, Default)]
struct Block<'a> {
    columns: &'a [&'a [f64]],
    start: usize,
    rows: usize,
    targets: &'a [usize],
    below: &'a [f64],
    above: &'a [f64],
}

impl<'a> Block<'a> {
    fn read(&self, operand: Operand) -> Values<'a> {
        let (values, start) = match operand {
            Operand::Constant(bits) => return Values::Same(f64::from_bits(bits)),
            Operand::Factor(factor) => {
                (self.columns.get(factor).copied().unwrap_or_default(), self.start)
            }
            Operand::Step(step) => {
                let start = self.targets[step] * self.rows;
                match start.checked_sub(self.below.len() + self.rows) {
                    Some(start) => (self.above, start),
                    None => (self.below, start),
                }
            }
        };
        values.get(start..start + self.rows).map_or(Values::Same(f64::NAN), Values::Each)
    }
}

/// A step a line. Registers are left out, since they don't affect the result.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, step) in self.steps.iter().enumerate() {
            write!(f, "{} = {}", Operand::Step(number), step.operation.name())?;
            step.operands.iter().try_for_each(|operand| write!(f, " {operand}"))?;
            writeln!(f)?;
        }
        write!(f, "result = {}", self.result)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Constant(bits) => write!(f, "{}", f64::from_bits(bits)),
            Self::Factor(factor) => write!(f, "f{factor}"),
            Self::Step(step) => write!(f, "s{step}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_of_steps_takes_turns_in_two_registers() {
        let negate = |operand| Step { operation: Operation::Negate, operands: vec![operand] };
        let operands = [Operand::Factor(0)].into_iter().chain((0..98).map(Operand::Step));
        let program = Program::new(operands.map(negate).collect(), Operand::Step(98));
        assert_eq!(program.registers, 2);
        assert_eq!(program.run(&[&[1.0, -2.0]], 2), [-1.0, 2.0]);
    }
}
