use crate::expression::Expression;
use crate::lower::Lowering;
use crate::program::Program;
use crate::{Check, Factor, FormulaError, Terms};

/// A formula that is valid and ready to run.
#[derive(Clone, Debug)]
pub struct Formula {
    source: Box<str>,
    program: Program,
    factors: Box<[String]>,
    /// The vocabulary's entry for each of `factors`.
    entries: Box<[Factor]>,
}

impl Formula {
    pub fn compile(
        source: &str,
        terms: &Terms,
        vocabulary: &[Factor],
    ) -> Result<Self, FormulaError> {
        Self::checked(source, terms, vocabulary, &|_, _| Ok(()))
    }

    /// Like [`Self::compile`], and every factor that it reads, itself or through a term, must pass
    /// `check`.
    pub fn checked(
        source: &str,
        terms: &Terms,
        vocabulary: &[Factor],
        check: Check<'_>,
    ) -> Result<Self, FormulaError> {
        let expression = Expression::parse(source)?;
        let mut lowering = Lowering::new(&terms.0, vocabulary, check);
        let Some(result) = lowering.lower(None, &expression) else {
            let mut errors = lowering.errors.into_iter();
            let first = errors.next().unwrap_or_else(|| FormulaError::new("the formula is empty"));
            return Err(FormulaError { others: errors.collect(), ..first });
        };
        let (factors, entries): (Vec<_>, Vec<_>) =
            lowering.factors.into_iter().map(|(name, entry)| (name.to_owned(), entry)).unzip();
        Ok(Self {
            source: source.into(),
            program: Program::new(lowering.steps, result),
            factors: factors.into(),
            entries: entries.into(),
        })
    }

    /// Its text, as written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The distinct factors that it reads, by full name, such as `signal.quality`.
    pub fn factors(&self) -> &[String] {
        &self.factors
    }

    /// Each of [`Self::factors`] with its entry in the vocabulary.
    pub fn reads(&self) -> impl Iterator<Item = (&str, &Factor)> {
        self.factors.iter().map(String::as_str).zip(&self.entries)
    }

    /// One value for each row, possibly infinite or NaN but never -0.
    ///
    /// `columns[i]` holds `rows` values of `factors()[i]`. Where a column is missing or runs short,
    /// the factor is NaN.
    pub fn evaluate(&self, columns: &[&[f64]], rows: usize) -> Vec<f64> {
        self.program.run(columns, rows)
    }

    /// Its value for a comment with no activity.
    pub fn at_rest(&self) -> f64 {
        self.at_rest_with(|_| None)
    }

    /// Like [`Self::at_rest`], but the values that `known` gives replace the vocabulary's.
    pub fn at_rest_with(&self, known: impl Fn(&str) -> Option<f64>) -> f64 {
        let values: Vec<_> =
            self.reads().map(|(name, entry)| known(name).unwrap_or(entry.at_rest)).collect();
        let columns: Vec<_> = values.iter().map(std::slice::from_ref).collect();
        self.evaluate(&columns, 1)[0]
    }

    /// Whether it reads a factor that changes with the clock alone.
    pub fn ages(&self) -> bool {
        self.entries.iter().any(|entry| entry.ages)
    }

    /// What it computes, as text that doesn't depend on spacing, needless brackets or term names.
    pub fn listing(&self) -> String {
        format!("factors: {}\n{}", self.factors.join(" "), self.program)
    }
}
