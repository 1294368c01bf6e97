//! A batch of comments with its factors, over which formulas are run.

use std::{borrow::Cow, collections::HashMap, sync::Arc, time::Duration};

use upthread_domain::{Comment, Entry, SortKey, Time, Topic, UserId};
use upthread_formula::Formula;
use upthread_policy::Strategy;

use crate::{Result, ScoringError, factors};

/// Comments of one topic, to be scored as of one moment.
pub struct Batch {
    pub topic: Arc<Topic>,
    pub comments: Vec<Comment>,
    pub as_of: Time,
}

#[derive(Clone, Debug)]
pub struct Score {
    pub entry: Entry,
    /// The formula's value, before decay.
    value: f64,
    fades_from: Time,
}

/// How a strategy's `half_life` has faded a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decay {
    /// The value of the `score` formula.
    pub undecayed: f64,
    pub age: Duration,
    pub half_life: Duration,
}

impl Decay {
    pub fn multiplier(&self) -> f64 {
        (-self.age.div_duration_f64(self.half_life)).exp2()
    }
}

impl Score {
    /// What a caller is told: decay included, and 0 for a value that is not finite.
    pub fn shown(&self, strategy: &Strategy, now: Time) -> f64 {
        let decay = self.decay(strategy, now).map_or(1.0, |decay| decay.multiplier());
        if self.is_finite() { self.value * decay } else { 0.0 }
    }

    pub fn is_finite(&self) -> bool {
        self.value.is_finite()
    }

    pub fn decay(&self, strategy: &Strategy, now: Time) -> Option<Decay> {
        let half_life = strategy.half_life?;
        Some(Decay { undecayed: self.value, age: now - self.fades_from, half_life })
    }
}

pub(crate) struct FeatureMatrix {
    pub batch: Batch,
    /// The columns that are not in the comments' own rows, by factor.
    pub fetched: HashMap<String, Vec<f64>>,
}

impl FeatureMatrix {
    pub fn column(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        let fetched = self.fetched.get(name).map(Cow::from);
        let column = fetched.or_else(|| factors::row_column(name, &self.batch).map(Cow::from));
        column.ok_or_else(|| ScoringError::NoValue(name.into()))
    }

    pub fn evaluate(&self, formula: &Formula) -> Result<Vec<f64>> {
        evaluate(formula, self.batch.comments.len(), |name| self.column(name))
    }

    /// One score for each comment, in their order.
    pub fn scores(&self, strategy: &Strategy) -> Result<Vec<Score>> {
        let values = self.evaluate(&strategy.score)?;
        count_non_finite(strategy, &values);
        let score = |(comment, value): (&Comment, f64)| {
            let fades_from = comment.first_visible(&self.batch.topic);
            let key = SortKey::new(value, fades_from, strategy.half_life);
            let author = comment.shown_author().map(UserId::key);
            let (member, has_replies) = (comment.member(), comment.listed_replies > 0);
            Score { entry: Entry { key, member, author, has_replies }, value, fades_from }
        };
        Ok(self.batch.comments.iter().zip(values).map(score).collect())
    }
}

pub(crate) fn evaluate<'a>(
    formula: &Formula,
    rows: usize,
    column: impl Fn(&str) -> Result<Cow<'a, [f64]>>,
) -> Result<Vec<f64>> {
    let whole = |name: &String| {
        Some(column(name)?)
            .filter(|values| values.len() == rows)
            .ok_or_else(|| ScoringError::NoValue(name.clone()))
    };
    let columns = formula.factors().iter().map(whole).collect::<Result<Vec<_>>>()?;
    Ok(formula.evaluate(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(), rows))
}

pub(crate) fn count_non_finite(strategy: &Strategy, values: &[f64]) -> usize {
    let count = values.iter().filter(|value| !value.is_finite()).count();
    if count > 0 {
        metrics::counter!("upthread_non_finite_scores_total", "strategy" => strategy.name.to_string())
            .increment(count as u64);
    }
    count
}
