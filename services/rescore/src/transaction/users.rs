use std::collections::BTreeSet;

use upthread_api::Result;
use upthread_boards::Change;
use upthread_db::now;
use upthread_domain::{
    EventTime, Relation, UserId,
    event::{Outcome, UserKind},
    fold::{UserChanges, fold_users},
};
use upthread_jobs::Task;
use upthread_store::Transaction;

pub(super) async fn write(
    transaction: &mut Transaction,
    events: Vec<(usize, (EventTime, &UserId, &UserKind))>,
    outcomes: &mut [Outcome],
    board_changes: &mut Vec<Change>,
) -> Result<UserChanges> {
    let (places, events): (Vec<_>, Vec<_>) = events.into_iter().unzip();
    let users = transaction.lock_users(&events.iter().map(|(_, user, _)| *user).collect()).await?;
    let named = events.iter().filter_map(|&(_, user, kind)| match kind {
        UserKind::Relate { kind, other, .. } => {
            Some(Relation { user: user.clone(), kind: *kind, other: other.clone() })
        }
        UserKind::Describe { .. } | UserKind::Award(..) => None,
    });
    let named: BTreeSet<_> = named.collect();
    let relations = transaction.relations(&named).await?;
    let standings =
        transaction.standings(&named.iter().map(|named| &named.other).collect()).await?;

    let changes = fold_users(&users, &relations, &standings, &events, now());
    transaction.save_users(&changes).await?;
    board_changes
        .extend(changes.users.iter().filter_map(|new| Change::of_user(users.get(&new.id), new)));
    for (place, outcome) in places.into_iter().zip(&changes.outcomes) {
        outcomes[place] = outcome.clone();
    }
    Ok(changes)
}

/// The jobs that carry the changes to what the users wrote and cast.
pub(super) async fn tasks(
    transaction: &mut Transaction,
    changes: UserChanges,
) -> Result<Vec<Task>> {
    let UserChanges { standing_changed, mut signalled, .. } = changes;
    if !signalled.is_empty() {
        let in_use = transaction.signals_in_use().await?;
        signalled.retain(|(_, names)| names.iter().any(|name| in_use.contains(name)));
    }
    let authors = signalled.into_iter().map(|(user, _)| Task::Author(user));
    Ok(standing_changed.into_iter().map(Task::Standing).chain(authors).collect())
}
