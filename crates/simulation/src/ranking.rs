//! One list, kept and served as the service does it, but on a simulated clock.

use std::{mem, sync::Arc};

use upthread_domain::{Comment, Time, Topic, TopicId, Vote};
use upthread_policy::Strategy;
use upthread_scoring::{Batch, Candidate, HEAD_SIZE, Reader, RerankInput, Scorer};

use crate::{
    Result, Scenario,
    world::{Post, START, Visit},
};

pub(crate) struct Ranking<'a> {
    scorer: &'a Scorer,
    strategy: &'a Strategy,
    topic: Arc<Topic>,
    /// By ordinal.
    rows: Vec<Comment>,
    /// By ordinal: whether the row has changed since it was scored.
    stale: Vec<bool>,
    /// In the offline order.
    order: Vec<Candidate>,
    /// The moment that every score is of. `None` until the first read.
    as_of: Option<Time>,
}

impl<'a> Ranking<'a> {
    pub fn new(scorer: &'a Scorer, strategy: &'a Strategy) -> Result<Self> {
        let topic = Topic { published: START, ..Topic::unknown(TopicId::new("simulated")?) };
        let (rows, stale, order) = Default::default();
        Ok(Self { scorer, strategy, topic: Arc::new(topic), rows, stale, order, as_of: None })
    }

    /// Its ordinal must be the number of comments added before it.
    pub fn add(&mut self, comment: Comment) {
        self.rows.push(comment);
        self.stale.push(true);
    }

    /// The reader sees a comment, and may vote on it. What changes is rescored before the next read.
    pub fn show(&mut self, ordinal: usize, post: &Post, visit: &Visit, scenario: Scenario) -> Vote {
        let row = &mut self.rows[ordinal];
        let vote = visit.vote(post, row.votes.held, scenario.herding);
        row.votes.held.likes += u32::from(vote == Vote::Like);
        row.votes.held.dislikes += u32::from(vote == Vote::Dislike);
        row.impressions += u32::from(scenario.exposures);
        self.stale[ordinal] |= scenario.exposures || vote != Vote::None;
        vote
    }

    /// The ordinals of the first `count` comments, for an anonymous reader.
    pub async fn read(&mut self, count: usize, now: Time) -> Result<Vec<usize>> {
        self.rescore(now).await?;
        let (head, tail) = self.order.split_at(self.order.len().min(HEAD_SIZE as usize));
        let reader = Reader::default();
        let input = RerankInput { strategy: self.strategy, reader: &reader, candidates: head, now };
        let reranked = self.scorer.rerank(&input, count).await?.order;
        let served = reranked.into_iter().filter_map(|at| head.get(at)).chain(tail);
        Ok(served.take(count).map(ordinal).collect())
    }

    async fn rescore(&mut self, now: Time) -> Result<()> {
        let as_of = self.as_of.get_or_insert(now);
        if self.strategy.refresh.is_some_and(|refresh| now - *as_of > refresh) {
            *as_of = now;
            self.stale.fill(true);
        }
        if !self.stale.contains(&true) {
            return Ok(());
        }
        self.order.retain(|one| !self.stale[ordinal(one)]);
        let rows = self.rows.iter().zip(&mut self.stale);
        let comments = rows.filter_map(|(row, stale)| mem::take(stale).then(|| row.clone()));
        let batch =
            Batch { topic: self.topic.clone(), comments: comments.collect(), as_of: *as_of };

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
