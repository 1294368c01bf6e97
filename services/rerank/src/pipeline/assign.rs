//! Decides which strategy a request is served under.

use std::sync::Arc;

use tonic::Status;
use upthread_domain::{CommentId, Topic};
use upthread_policy::{Assignment, Policy, Strategy};

use crate::{token::Walk, viewer::Viewer};

pub(super) struct Choice {
    pub strategy: Arc<Strategy>,
    pub assignment: Option<Assignment>,
    /// The reader chose the strategy, and not the traffic rules.
    pub chosen: bool,
}

impl Choice {
    /// The strategy to interleave with. Replies are too few to a list to tell strategies apart.
    pub fn rival<'a>(
        &self,
        policy: &'a Policy,
        parent: Option<&CommentId>,
    ) -> Option<&'a Arc<Strategy>> {
        policy.strategy(self.assignment.as_ref().filter(|_| parent.is_none())?.rival.as_deref()?)
    }
}

/// A walk keeps its strategy, whatever the request or the traffic rules say by now. If that
/// strategy is gone, it goes on under the rules.
pub(super) fn assign(
    policy: &Policy,
    topic: &Topic,
    viewer: &Viewer,
    asked: Option<&str>,
    walk: Option<&Walk>,
) -> Result<Choice, Status> {
    let (by_rules, assignment) = policy.assign(&topic.channel.value, viewer.bucket_id());
    let (strategy, chosen) = match (walk, asked) {
        (Some(walk), _) => {
            policy.strategy(&walk.strategy).map_or((by_rules, false), |s| (s, walk.chosen))
        }
        (None, Some(name)) => (named(policy, name)?, true),
        (None, None) => (by_rules, false),
    };
    let assignment = assignment.filter(|_| !chosen && strategy.name == by_rules.name);
    Ok(Choice { strategy: strategy.clone(), assignment, chosen })
}

pub(super) fn named<'a>(policy: &'a Policy, name: &str) -> Result<&'a Arc<Strategy>, Status> {
    policy.named(name).map_err(Status::invalid_argument)
}
