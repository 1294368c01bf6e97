use std::collections::BTreeSet;

use upthread_api::Result;
use upthread_boards::{ActionKey, Change};
use upthread_domain::{TopicId, duplicate::misflagged, event::Kind, fold::Changes};
use upthread_jobs::Task;
use upthread_store::Transaction;

/// Returns the events that mend wrong flags in the topics that are locked, and leaves the rest to a job.
pub(super) async fn settle(
    transaction: &mut Transaction,
    changes: &[Changes<'_>],
    locked: &BTreeSet<&TopicId>,
    tasks: &mut BTreeSet<Task>,
    board_changes: &mut Vec<Change>,
) -> Result<Vec<(TopicId, Kind)>> {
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
    Ok(flags)
}
