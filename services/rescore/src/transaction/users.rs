use std::{collections::BTreeSet, time::SystemTime};

use upthread_domain::{Relation, Time, UserId, event::UserKind, fold::fold_users};
use upthread_scoring::Result;
use upthread_store::{Task, Transaction};

use super::Rejections;

pub(super) async fn write(
    transaction: &mut Transaction,
    events: Vec<(usize, (Time, &UserId, &UserKind))>,
    rejections: &mut Rejections,
    tasks: &mut BTreeSet<Task>,
) -> Result<()> {
    let (places, events): (Vec<_>, Vec<_>) = events.into_iter().unzip();
    let users = transaction.lock_users(&events.iter().map(|(_, user, _)| *user).collect()).await?;
    let named = events.iter().filter_map(|&(_, user, kind)| match kind {
        UserKind::Relate { tie, other, .. } => {
            Some(Relation { user: user.clone(), tie: *tie, other: other.clone() })
        }
        UserKind::Describe { .. } | UserKind::Award(..) => None,
    });
    let named: BTreeSet<_> = named.collect();
    let relations = transaction.relations(&named).await?;
    let standings =
        transaction.standings(&named.iter().map(|named| &named.other).collect()).await?;

    let changes = fold_users(&users, &relations, &standings, &events, SystemTime::now().into());
    transaction.save_users(&changes).await?;
    rejections.extend(changes.rejections.into_iter().map(|(at, cause)| (places[at], cause)));
    tasks.extend(changes.rescored.into_iter().map(Task::Author));
    tasks.extend(changes.judged.into_iter().map(Task::Standing));
    Ok(())
}
