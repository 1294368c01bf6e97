//! A batch of comments with its factors, over which formulas are run.

use std::{borrow::Cow, collections::HashMap, sync::Arc};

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

impl Score {
    /// What a caller is told: decay included, and 0 for a value that is not finite.
    pub fn shown(&self, strategy: &Strategy, now: Time) -> f64 {
        let age = now - self.fades_from;
        let decay = strategy.half_life.map_or(1.0, |life| (-age.div_duration_f64(life)).exp2());
        if self.value.is_finite() { self.value * decay } else { 0.0 }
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
            Score { entry: Entry { key, member: comment.member(), author }, value, fades_from }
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

pub(crate) fn count_non_finite(strategy: &Strategy, values: &[f64]) {
    let count = values.iter().filter(|value| !value.is_finite()).count() as u64;
    if count > 0 {
        metrics::counter!("upthread_non_finite_scores_total", "strategy" => strategy.name.to_string())
            .increment(count);
    }
}
