//! Lays out one comment's factors and terms, from the columns that scoring itself reads.

use std::{borrow::Cow, collections::BTreeMap};

use upthread_formula::Formula;
use upthread_policy::Strategy;

use crate::{Batch, RerankInput, Result, Scorer, ScoringError, factors, matrix::evaluate};

#[derive(Debug)]
pub struct Explanation {
    pub factors: BTreeMap<String, f64>,
    pub terms: BTreeMap<String, f64>,
    /// The value of the `rerank` formula.
    pub rerank: Option<f64>,
}

impl Scorer {
    /// The batch holds the one comment. With no round and position in it, whatever depends on the
    /// reader is left out.
    pub async fn explain(
        &self,
        batch: Batch,
        strategy: &Strategy,
        input: Option<(&RerankInput<'_>, usize)>,
    ) -> Result<Explanation> {
        let terms = strategy.terms();
        let formulas: Vec<_> =
            [&strategy.score].into_iter().chain(strategy.online_formulas()).collect();
        let read: Vec<_> = formulas.iter().flat_map(|formula| formula.factors()).collect();
        let all = terms.iter().flat_map(|(_, term)| term.factors()).chain(read.iter().copied());
        let (online, offline): (Vec<_>, Vec<_>) =
            all.partition(|name| factors::is_online(name, &strategy.sources));

        let matrix = self.matrix(batch, &strategy.sources, offline.clone()).await?;
        let mut values = BTreeMap::new();
        for name in offline {
            values.extend(matrix.column(name)?.first().map(|value| (name.as_str(), *value)));
        }
        if let Some((input, position)) = input.filter(|_| strategy.rerank.is_some()) {
            let answers = self.ask(input).await?;
            for name in online {
                values.extend(
                    input.column(name, &answers)?.get(position).map(|v| (name.as_str(), *v)),
                );
            }
        }

        let value = |formula: &Formula| {
            let column = |name: &str| {
                let value = values.get(name).ok_or_else(|| ScoringError::NoValue(name.into()))?;
                Ok(Cow::Borrowed(std::slice::from_ref(value)))
            };
            // Without a reader, a term that reads one has no value.
            evaluate(formula, 1, column).ok()?.pop()
        };
        Ok(Explanation {
            factors: read
                .iter()
                .filter_map(|name| Some((name.to_string(), *values.get(name.as_str())?)))
                .collect(),
            terms: terms
                .iter()
                .filter_map(|(name, term)| Some((name.clone(), value(term)?)))
                .collect(),
            rerank: strategy.rerank.as_ref().and_then(value),
        })
    }
}
