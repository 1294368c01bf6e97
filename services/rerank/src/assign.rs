//! Decides which strategy a request is served under.

use std::sync::Arc;

use tonic::Status;
use upthread_domain::{Topic, UserId};
use upthread_policy::{Assignment, Policy, Strategy};

use crate::query::Query;

pub(crate) struct Choice {
    pub strategy: Arc<Strategy>,
    pub assignment: Option<Assignment>,
    /// By the reader, and not by the traffic rules.
    pub chosen: bool,
}

/// A walk keeps its strategy, whatever the request or the traffic rules say by now. If that
/// strategy is gone, it goes on under the rules.
pub(crate) fn assign(policy: &Policy, query: &Query, topic: &Topic) -> Result<Choice, Status> {
    let (by_rules, assignment) =
        policy.assign(&topic.channel.value, UserId::or_empty(&query.viewer));
    let (strategy, chosen) = match (&query.walk, &query.strategy) {
        (Some(walk), _) => {
            policy.strategy(&walk.strategy).map_or((by_rules, false), |s| (s, walk.chosen))
        }
        (None, Some(name)) => (policy.strategy(name).ok_or_else(|| unknown(name, policy))?, true),
        (None, None) => (by_rules, false),
    };
    let assignment = assignment.filter(|_| !chosen && strategy.name == by_rules.name);
    Ok(Choice { strategy: strategy.clone(), assignment, chosen })
}

fn unknown(name: &str, policy: &Policy) -> Status {
    let known: Vec<_> = policy.strategies().map(|strategy| strategy.name.as_str()).collect();
    // The message travels in a header, so it must not grow with the request.
    let name = format!("{name:.64}");
    Status::invalid_argument(format!(
        "unknown strategy {name:?}; the known ones are {}",
        known.join(", ")
    ))
}
