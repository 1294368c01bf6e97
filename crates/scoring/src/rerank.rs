//! The online stage: scores one page's candidates for one reader.

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

use futures_util::future::join_all;
use upthread_domain::{Time, UserKey};
use upthread_formula::Formula;
use upthread_inference::Rows;
use upthread_policy::{Inputs, Model, Strategy};

use crate::{
    Reader, Result, ScoredComment, Scorer, ScoringError, factors,
    matrix::{count_non_finite, evaluate},
    predict::finite,
};

/// How many of a list's best a first page is chosen from. It is one more than the largest page, so
/// that a first page also knows whether there is a second.
pub const HEAD_SIZE: u32 = 201;
/// If `rerank` gives tries, this many of the list's latest untried comments are candidates too.
pub const UNTRIED_CANDIDATES: u32 = 50;

/// A scored comment that may get a place on one reader's page.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub scored: Arc<ScoredComment>,
    /// Its place in the offline order. 0 is the best.
    pub place: u32,
    /// The reader has blocked its author, so it is a placeholder for them.
    pub masked: bool,
    /// A copy, since following each candidate's pointer for it would be most of a rerank's time.
    author: Option<UserKey>,
}

impl Candidate {
    pub fn new(scored: Arc<ScoredComment>, place: u32, masked: bool) -> Self {
        let author = scored.score.entry.author.filter(|_| !masked);
        Self { scored, place, masked, author }
    }

    pub fn author(&self) -> Option<UserKey> {
        self.author
    }
}

pub struct RerankInput<'a> {
    pub strategy: &'a Strategy,
    pub reader: &'a Reader,
    /// In their offline order.
    pub candidates: &'a [Candidate],
    pub now: Time,
}

pub struct Reranked {
    /// Positions among the candidates, best first.
    pub order: Vec<usize>,
    /// A model did not answer in time, and its default was used.
    pub lacks_model: bool,
    /// How many of the candidates' values are not finite.
    pub non_finite: usize,
}

/// What the online models that a formula reads said for one page.
pub(crate) struct Answers<'a>(Vec<(&'a Model, Option<Vec<f64>>)>);

impl Scorer {
    /// The first `count`. Ties keep the offline order, and a value that is not finite comes last.
    pub async fn rerank(&self, input: &RerankInput<'_>, count: usize) -> Result<Reranked> {
        let size = input.candidates.len();
        let Some(formula) = input.strategy.rerank.as_ref().filter(|_| size > 1) else {
            let order = (0..size.min(count)).collect();
            return Ok(Reranked { order, lacks_model: false, non_finite: 0 });
        };
        let answers = self.ask(input).await?;
        let values = input.evaluate(formula, &answers)?;

        Ok(Reranked {
            non_finite: count_non_finite(input.strategy, &values),
            order: highest(values, count),
            lacks_model: answers.0.iter().any(|(_, outputs)| outputs.is_none()),
        })
    }

    pub(crate) async fn ask<'a>(&self, input: &RerankInput<'a>) -> Result<Answers<'a>> {
        let (mut asks, strategy) = (Vec::new(), input.strategy);
        let names: BTreeSet<_> = strategy.online_formulas().flat_map(Formula::factors).collect();
        for model in factors::models(&strategy.sources, names) {
            let (true, Inputs::Formulas(inputs)) = (model.online, &model.inputs) else { continue };
            let columns = inputs
                .iter()
                .map(|formula| input.evaluate(formula, &Answers(Vec::new())).map(finite));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            asks.push(Box::pin(async move {
                // The client gives each of a large batch's calls the whole deadline.
                let call = self.models.predict(&model.endpoint, Rows::Columns(&columns));
                let outputs = tokio::time::timeout(2 * model.endpoint.deadline, call).await;
                (model, outputs.ok().and_then(|outputs| outputs.ok()))
            }));
        }
        Ok(Answers(join_all(asks).await))
    }
}

impl RerankInput<'_> {
    fn evaluate(&self, formula: &Formula, answers: &Answers<'_>) -> Result<Vec<f64>> {
        evaluate(formula, self.candidates.len(), |name| self.column(name, answers).map(Cow::Owned))
    }

    pub(crate) fn column(&self, name: &str, answers: &Answers<'_>) -> Result<Vec<f64>> {
        let lacking = || ScoringError::NoValue(name.into());
        if let Some(at) = self.strategy.carried.iter().position(|carried| carried == name) {
            // Collecting results would grow the column a step at a time.
            let mut column = Vec::with_capacity(self.candidates.len());
            for one in self.candidates {
                column.push(*one.scored.carried.get(at).ok_or_else(lacking)?);
            }
            return Ok(column);
        }
        if let Some((_, by)) = self.strategy.rankings.iter().find(|(factor, _)| factor == name) {
            let mut ranks = vec![0.0; self.candidates.len()];
            for (position, rank) in
                highest(self.evaluate(by, answers)?, ranks.len()).into_iter().zip(1..)
            {
                ranks[position] = f64::from(rank);
            }
            return Ok(ranks);
        }
        let answered = (self.strategy.sources.model(name))
            .and_then(|wanted| answers.0.iter().find(|(model, _)| model.name == wanted.name));
        let Some((model, outputs)) = answered else {
            return factors::online_column(name, self).ok_or_else(lacking);
        };
        let output = |row| {
            factors::or_default(model, outputs.as_ref().and_then(|all| all.get(row).copied()))
        };
        Ok((0..self.candidates.len()).map(output).collect())
    }
}

/// The positions of the `count` highest values. Ties keep their order, and what is not finite comes last.
fn highest(values: Vec<f64>, count: usize) -> Vec<usize> {
    let key = |value: f64| if value.is_finite() { -value } else { f64::INFINITY };
    let mut keyed: Vec<_> = values.into_iter().map(key).zip(0..).collect();
    let by_key = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if count < keyed.len() {
        keyed.select_nth_unstable_by(count, by_key);
        keyed.truncate(count);
    }
    keyed.sort_unstable_by(by_key);
    keyed.into_iter().map(|(_, position)| position).collect()
}
