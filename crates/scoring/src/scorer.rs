use std::sync::Arc;

use upthread_domain::{Comment, Entry, UserId};
use upthread_formula::Formula;
use upthread_policy::{Sources, Strategy};

use crate::{
    Batch, FactorStore, Result, Score,
    factors::{self, Weighed},
    matrix::FeatureMatrix,
};

/// Fewer comments are scored in less time than it takes to hand them to another thread.
const SCORED_IN_PLACE: usize = 512;

/// Fetches factors and runs formulas, offline and online. Cheap to clone.
#[derive(Clone)]
pub struct Scorer {
    pub(crate) store: Arc<dyn FactorStore>,
    pub(crate) models: Arc<upthread_inference::Client>,
    pub(crate) weighed: Arc<Weighed>,
    pub(crate) is_for_topic_author: bool,
}

/// A comment with all that the online stage needs of it. Nothing here depends on the reader.
#[derive(Clone, Debug)]
pub struct ScoredComment {
    pub comment: Comment,
    pub score: Score,
    pub parent_author: Option<UserId>,
    /// A stored model's default stands in for its output.
    pub lacks_model: bool,
    /// The values of [`Strategy::carried`].
    pub(crate) carried: Vec<f64>,
}

impl Scorer {
    pub fn new(store: impl FactorStore + 'static) -> Self {
        Self {
            store: Arc::new(store),
            models: Arc::default(),
            weighed: Arc::default(),
            is_for_topic_author: false,
        }
    }

    /// For the pages of a topic's author, whose likes seem to count even while they are banned.
    pub fn for_topic_author(self) -> Self {
        Self { is_for_topic_author: true, ..self }
    }

    /// Scores the batch and keeps its order. The caller fills in `parent_author`.
    pub async fn score(&self, batch: Batch, strategy: &Strategy) -> Result<Vec<ScoredComment>> {
        let names = || strategy.score.factors().iter().chain(&strategy.carried);
        let matrix = self.matrix(batch, &strategy.sources, names()).await?;
        let carried = strategy.carried.iter().map(|name| Ok(matrix.column(name)?.into_owned()));
        let carried = carried.collect::<Result<Vec<_>>>()?;
        let (scores, models) =
            (matrix.scores(strategy)?, factors::models(&strategy.sources, names()));
        let scored = |(row, (comment, score)): (usize, (Comment, Score))| ScoredComment {
            lacks_model: factors::lacks_output(&comment, &models),
            carried: carried.iter().filter_map(|column| column.get(row).copied()).collect(),
            parent_author: None,
            comment,
            score,
        };
        Ok(matrix.batch.comments.into_iter().zip(scores).enumerate().map(scored).collect())
    }

    /// Any offline formulas of one policy: for each, a value for each comment.
    pub async fn evaluate(
        &self,
        batch: Batch,
        sources: &Arc<Sources>,
        formulas: &[&Formula],
    ) -> Result<Vec<Vec<f64>>> {
        let names: Vec<_> = formulas.iter().flat_map(|formula| formula.factors()).collect();
        let matrix = self.matrix(batch, sources, names).await?;
        formulas.iter().map(|formula| matrix.evaluate(formula)).collect()
    }

    /// The batch's entries in order under each strategy, all of one policy, from one fetch of their factors.
    pub async fn entries(
        &self,
        batch: Batch,
        strategies: &[Arc<Strategy>],
    ) -> Result<Vec<Vec<Entry>>> {
        let Some(first) = strategies.first() else { return Ok(Vec::new()) };
        let names: Vec<_> =
            strategies.iter().flat_map(|strategy| strategy.score.factors()).collect();
        let matrix = self.matrix(batch, &first.sources, names).await?;
        let (is_small, strategies) =
            (matrix.batch.comments.len() <= SCORED_IN_PLACE, strategies.to_vec());
        let score = move || {
            let entries = |strategy: &Arc<Strategy>| {
                let mut entries: Vec<_> =
                    matrix.scores(strategy)?.into_iter().map(|s| s.entry).collect();
                entries.sort_unstable();
                Ok(entries)
            };
            strategies.iter().map(entries).collect()
        };
        if is_small { score() } else { tokio::task::spawn_blocking(score).await? }
    }

    pub(crate) async fn matrix<'a>(
        &self,
        batch: Batch,
        sources: &Arc<Sources>,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<FeatureMatrix> {
        let names = names.into_iter().map(String::as_str).collect();
        let fetched = factors::fetch(self, &batch, sources, names).await?;
        Ok(FeatureMatrix { batch, fetched })
    }
}
