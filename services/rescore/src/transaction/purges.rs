//! What follows from a purge, beyond its topic's own rows.

use std::collections::BTreeSet;

use upthread_api::Result;
use upthread_boards::purge_from_idle_boards;
use upthread_domain::{
    Event,
    event::{About, Kind, Outcome},
};
use upthread_experiment::purge_guest_comments;
use upthread_jobs::Task;
use upthread_moderation::forget_comments;
use upthread_policy::Policy;
use upthread_store::Transaction;

pub(super) async fn follow_up(
    transaction: &mut Transaction,
    policy: &Policy,
    events: &[(usize, &Event)],
    outcomes: &[Outcome],
) -> Result<BTreeSet<Task>> {
    let (mut tasks, mut comments) = (BTreeSet::new(), Vec::new());
    for (_, event) in events.iter().filter(|(place, _)| outcomes[*place] == Outcome::Applied) {
        if let About::Topic(topic, Kind::Purge { comment, .. }) = &event.about {
            comments.extend(comment.as_ref().map(|comment| (topic, comment)));
            tasks.insert(if comment.is_some() { Task::Scrub } else { Task::Purge(topic.clone()) });
        }
    }
    forget_comments(transaction.connection(), &comments).await?;
    purge_guest_comments(transaction.connection(), &comments).await?;
    if policy.boards().is_none() {
        purge_from_idle_boards(transaction.connection(), &comments).await?;
    }
    Ok(tasks)
}
