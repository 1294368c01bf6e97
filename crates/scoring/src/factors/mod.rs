//! The numbers that formulas read. Each file provides those of one source.

mod counts;
mod signals;
mod time;
mod topic;

use upthread_domain::Comment;
use upthread_formula::{Factor, Formula};

use crate::Batch;

const PROVIDERS: &[&[Source]] = &[counts::FACTORS, signals::FACTORS, time::FACTORS, topic::FACTORS];

/// A factor, or a family of them such as `signal.`, and where its value comes from.
struct Source {
    factor: Factor,
    /// A change to the topic's own row can change it for every comment.
    of_topic: bool,
    /// The last argument is the name within the family.
    value: fn(&Batch, &Comment, &str) -> f64,
}

impl Source {
    const fn new(name: &'static str, value: fn(&Batch, &Comment, &str) -> f64) -> Self {
        Self { factor: Factor { name, at_rest: 0.0, ages: false }, of_topic: false, value }
    }
}

/// Every factor that a strategy may read.
pub fn vocabulary() -> Vec<Factor> {
    sources().map(|source| source.factor).collect()
}

pub(crate) fn column(name: &str, batch: &Batch) -> Vec<f64> {
    let Some((source, member)) = find(name) else { return vec![f64::NAN; batch.comments.len()] };
    batch.comments.iter().map(|comment| (source.value)(batch, comment, member)).collect()
}

pub(crate) fn reads_topic(formula: &Formula) -> bool {
    formula.factors().iter().filter_map(|name| find(name)).any(|(source, _)| source.of_topic)
}

fn sources() -> impl Iterator<Item = &'static Source> {
    PROVIDERS.iter().copied().flatten()
}

fn find(name: &str) -> Option<(&'static Source, &str)> {
    let (family, member) = name.split_at(name.find('.').map_or(name.len(), |dot| dot + 1));
    sources().find(|source| source.factor.name == family).map(|source| (source, member))
}
