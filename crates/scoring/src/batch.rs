use std::sync::Arc;

use upthread_domain::{Comment, Entry, SortKey, Time, Topic};
use upthread_policy::Strategy;

use crate::{Result, factors};

/// Fewer comments are scored in less time than it takes to hand them to another thread.
const SCORED_IN_PLACE: usize = 512;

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
}

impl Score {
    /// What a caller is told: decay included, and 0 for a value that is not finite.
    pub fn shown(&self, strategy: &Strategy, now: Time) -> f64 {
        let age = now - self.entry.member.created;
        let half_lives = strategy.half_life.map_or(0.0, |life| age.div_duration_f64(life));
        if self.value.is_finite() { self.value * (-half_lives).exp2() } else { 0.0 }
    }
}

impl Batch {
    /// One score for each comment, in their order.
    pub async fn score(self: &Arc<Self>, strategy: &Arc<Strategy>) -> Result<Vec<Score>> {
        if self.comments.len() <= SCORED_IN_PLACE {
            return Ok(self.evaluate(strategy));
        }
        let (batch, strategy) = (self.clone(), strategy.clone());
        Ok(tokio::task::spawn_blocking(move || batch.evaluate(&strategy)).await?)
    }

    pub(crate) async fn entries(self: &Arc<Self>, strategy: &Arc<Strategy>) -> Result<Vec<Entry>> {
        Ok(self.score(strategy).await?.into_iter().map(|score| score.entry).collect())
    }

    fn evaluate(&self, strategy: &Strategy) -> Vec<Score> {
        let names = strategy.score.factors();
        let columns: Vec<_> = names.iter().map(|name| factors::column(name, self)).collect();
        let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        let values = strategy.score.evaluate(&columns, self.comments.len());

        let non_finite = values.iter().filter(|value| !value.is_finite()).count() as u64;
        if non_finite > 0 {
            metrics::counter!("upthread_non_finite_scores_total", "strategy" => strategy.name.clone())
                .increment(non_finite);
        }
        let score = |(comment, value): (&Comment, f64)| {
            let key = SortKey::new(value, comment.created, strategy.half_life);
            Score { entry: Entry { key, member: comment.member() }, value }
        };
        self.comments.iter().zip(values).map(score).collect()
    }
}
