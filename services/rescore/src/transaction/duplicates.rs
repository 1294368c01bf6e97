use std::collections::BTreeSet;

use upthread_api::Result;
use upthread_boards::{ActionKey, Change};
use upthread_db::now;
use upthread_domain::{
    EventTime, TopicId,
    duplicate::misflagged,
    event::{Kind, Outcome},
    fold::Changes,
};
use upthread_indexer::Commit;
use upthread_jobs::Task;
use upthread_store::Transaction;

use super::topics;

/// Sets the flags that are wrong in the topics that are locked, and leaves the rest to a job.
pub(super) async fn settle(
    transaction: &mut Transaction,
    changes: &[Changes<'_>],
    locked: &BTreeSet<&TopicId>,
    tasks: &mut BTreeSet<Task>,
    board_changes: &mut Vec<Change>,
) -> Result<Vec<Commit>> {
    let fingerprints = changes.iter().flat_map(|changes| &changes.fingerprints).copied().collect();
    let mut flags = Vec::new();
    for wrong in misflagged(transaction.occurrences(&fingerprints).await?) {
        if locked.contains(&wrong.topic) {
            board_changes
                .push(Change::Action(ActionKey::writing(&wrong.topic, Some(&wrong.comment)), None));
            flags.push((
                wrong.topic,
                Kind::Duplicate { comment: wrong.comment, is: !wrong.flagged },
            ));
        } else {
            tasks.insert(Task::Duplicates(wrong.fingerprint));
        }
    }
    let saved = transaction.lock_topics(&flags.iter().map(|(topic, _)| topic).collect()).await?;
    let (time, mut outcomes) = (EventTime::new(None, now()), vec![Outcome::Applied; flags.len()]);
    let events = flags.iter().map(|(topic, kind)| (time, topic, kind)).enumerate().collect();
    let changes =
        topics::write(transaction, saved, &Default::default(), events, &mut outcomes).await?;
    Ok(changes.into_iter().map(Commit::from).collect())
}
