//! One topic's top level after unsaved edits, beside its order under a strategy in force.

use std::{collections::HashMap, sync::Arc};

use tonic::Status;
use upthread_db::now;
use upthread_domain::{Member, Ordinal, Topic};
use upthread_indexer::Preview;
use upthread_policy::{Policy, Strategy};
use upthread_proto::v1;

use crate::{Admin, turn};

pub(super) const FIRST_PAGE: usize = 20;

pub(super) struct Comparison {
    pub after: Order,
    pub before: Order,
}

pub(super) struct Order {
    pub strategy: Arc<Strategy>,
    pub members: Vec<Member>,
    /// As in [`Preview`].
    pub non_finite: [usize; 2],
    ranks: HashMap<Ordinal, i32>,
}

impl Admin {
    /// An empty name means what the API says it does.
    pub(super) async fn compare(
        &self,
        topic: &Arc<Topic>,
        edited: &Policy,
        strategy: &str,
        baseline: &str,
    ) -> Result<Comparison, Status> {
        let (in_force, channel) = (&self.policy.current().policy, &topic.channel.value);
        let baseline = match baseline {
            "" => in_force.strategy(strategy).unwrap_or(in_force.default_for(channel)),
            name => in_force.named(name).map_err(Status::invalid_argument)?,
        };
        let strategy = match strategy {
            "" => edited.default_for(channel),
            name => edited.named(name).map_err(Status::invalid_argument)?,
        };
        let (_turn, now) = (turn(&self.scans).await?, now());
        Ok(Comparison {
            after: Order::new(strategy, self.indexer.preview(topic, strategy, now).await?),
            before: Order::new(baseline, self.indexer.preview(topic, baseline, now).await?),
        })
    }
}

impl Order {
    fn new(strategy: &Arc<Strategy>, Preview { order, non_finite }: Preview) -> Self {
        let ranks = order.iter().map(|member| member.ordinal).zip(1..).collect();
        Self { strategy: strategy.clone(), members: order, non_finite, ranks }
    }

    /// From 1.
    pub fn rank(&self, ordinal: Ordinal) -> Option<i32> {
        self.ranks.get(&ordinal).copied()
    }
}

impl Comparison {
    /// How many comments change places, and by how many places on average.
    pub fn shift(&self) -> (i32, f64) {
        let shifts = (self.after.ranks.iter())
            .filter_map(|(ordinal, rank)| Some(rank.abs_diff(self.before.rank(*ordinal)?)));
        let (moved, places) = shifts
            .filter(|shift| *shift > 0)
            .fold((0, 0.0), |(n, sum), shift| (n + 1, sum + f64::from(shift)));
        (moved, places / f64::from(moved.max(1)))
    }

    /// Those that would leave a first page of this size.
    pub fn dropped(&self, size: usize) -> Vec<&Member> {
        let leaves = |member: &&Member| {
            self.after.rank(member.ordinal).is_some_and(|rank| rank as usize > size)
        };
        self.before.members.iter().take(size).filter(leaves).collect()
    }
}

/// Points at each of the strategy's formulas that was not finite for some comments of `scope`.
pub(super) fn warnings(
    strategy: &Strategy,
    counts: [usize; 2],
    scope: &str,
) -> Vec<v1::PolicyFault> {
    let formulas = [("score", strategy.score_line), ("rerank", strategy.rerank_line)];
    let warning = |((key, line), count): ((&str, usize), usize)| v1::PolicyFault {
        path: format!("strategies/{}.toml", strategy.name),
        line: line as i32,
        message: format!(
            "`{key}` is not finite for {count} of the comments in {scope}, which puts them last; \
             keep divisors and logarithms away from 0, and powers small"
        ),
    };
    formulas.into_iter().zip(counts).filter(|(_, count)| *count > 0).map(warning).collect()
}
