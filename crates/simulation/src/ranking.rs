//! One strategy's order of the list, kept and served as the service does it, but on a simulated clock.

use std::{mem, sync::Arc};

use upthread_domain::Time;
use upthread_policy::Strategy;
use upthread_scoring::{
    Batch, Candidate, HEAD_SIZE, Reader, RerankInput, Scorer, UNTRIED_CANDIDATES,
};

use crate::{
    Result,
    tables::{Applied, Tables},
};

pub(crate) struct Ranking<'a> {
    scorer: &'a Scorer,
    strategy: &'a Strategy,
    /// By ordinal: whether the row has changed since it was scored.
    stale: Vec<bool>,
    /// In the offline order.
    order: Vec<Candidate>,
    /// The moment that every score is of. `None` until the first read.
    as_of: Option<Time>,
}

impl<'a> Ranking<'a> {
    pub fn new(scorer: &'a Scorer, strategy: &'a Strategy) -> Self {
        Self { scorer, strategy, stale: Vec::new(), order: Vec::new(), as_of: None }
    }

    /// What has changed is rescored before the next read.
    pub fn note(&mut self, applied: &Applied) {
        if applied.is_reshaped {
            self.stale.fill(true);
        }
        for ordinal in &applied.changed {
            self.stale.get_mut(*ordinal).into_iter().for_each(|stale| *stale = true);
        }
    }

    /// The ordinals of the first `count` comments, for an anonymous reader.
    pub async fn read(&mut self, tables: &Tables, count: usize, now: Time) -> Result<Vec<usize>> {
        self.rescore(tables, now).await?;
        let (head, tail) = self.order.split_at(self.order.len().min(HEAD_SIZE as usize));
        let first_untried = self.first_untried_candidate(tables);
        let is_candidate = |one: &&Candidate| {
            ordinal(one) >= first_untried && one.scored.comment.is_untried(&tables.topic)
        };
        let candidates: Vec<_> =
            head.iter().chain(tail.iter().filter(is_candidate)).cloned().collect();

        let (strategy, reader) = (self.strategy, &Reader::default());
        let input = RerankInput { strategy, reader, candidates: &candidates, now };
        let reranked = self.scorer.rerank(&input, count).await?.order;
        let served = reranked.into_iter().filter_map(|at| candidates.get(at));
        let rest = tail.iter().filter(|one| !is_candidate(one));
        Ok(served.chain(rest).take(count).map(ordinal).collect())
    }

    /// Untried comments from this ordinal on are candidates, wherever they stand.
    fn first_untried_candidate(&self, tables: &Tables) -> usize {
        if !self.strategy.gives_tries() {
            return usize::MAX;
        }
        let mut untried = tables.rows.iter().rev().filter(|row| row.is_untried(&tables.topic));
        untried.nth(UNTRIED_CANDIDATES as usize - 1).map_or(0, |row| row.ordinal.0 as usize)
    }

    async fn rescore(&mut self, tables: &Tables, now: Time) -> Result<()> {
        self.stale.resize(tables.rows.len(), true);
        let as_of = self.as_of.get_or_insert(now);
        if self.strategy.refresh.is_some_and(|refresh| now - *as_of > refresh) {
            *as_of = now;
            self.stale.fill(true);
        }
        if !self.stale.contains(&true) {
            return Ok(());
        }
        self.order.retain(|one| !self.stale[ordinal(one)]);
        let rows = tables.rows.iter().zip(&mut self.stale);
        let comments = rows.filter_map(|(row, stale)| mem::take(stale).then(|| row.clone()));
        let batch =
            Batch { topic: tables.topic.clone(), comments: comments.collect(), as_of: *as_of };

        let scored = self.scorer.score(batch, self.strategy).await?;
        let candidate = |scored| Candidate::new(Arc::new(scored), 0, false);
        self.order.extend(scored.into_iter().map(candidate));
        // The stable sort is quick on a list that is nearly in order.
        self.order.sort_by(|a, b| a.scored.score.entry.cmp(&b.scored.score.entry));
        (0..).zip(&mut self.order).for_each(|(place, one)| one.place = place);
        Ok(())
    }
}

fn ordinal(candidate: &Candidate) -> usize {
    candidate.scored.comment.ordinal.0 as usize
}
