//! Decides what each view adds to its topic's activity.

use std::collections::{BTreeSet, HashMap, HashSet};

use upthread_api::Result;
use upthread_domain::{Standing, UserId, calendar::Unit};
use upthread_policy::boards::Boards;

use crate::{BoardStore, Credit, ViewStatus, Visit, VisitorKeys, visitor_id};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Live,
    /// Finds what a version that kept no credits has added. It ignored bans.
    Replay,
}

/// Sets each view's credit, and returns the keys that its visitor was hashed with. Of a session or
/// a burst, the first in the list are those that count.
pub(crate) async fn judge(
    store: &BoardStore,
    boards: &Boards,
    visits: &mut [Visit],
    pass: Pass,
) -> Result<VisitorKeys> {
    let (limits, fair_play) = (boards.visits, &boards.fair_play);
    let sanctioned = match pass {
        Pass::Live => sanctioned_users(store, visits).await?,
        Pass::Replay => HashSet::new(),
    };
    let mut candidates = Vec::new();
    for visit in visits {
        visit.credit = Credit::default();
        if visit.is_erased || visit.view.dwell < limits.min_visit {
            continue;
        }
        if visit.view.user.as_ref().is_some_and(|user| sanctioned.contains(user)) {
            visit.credit.status = ViewStatus::Withheld;
        } else {
            candidates.push(visit);
        }
    }

    let allowed = keyed(store, &fair_play.allowed_networks);
    let limited = |visit: &Visit| {
        let most =
            fair_play.network_views_per_minute.filter(|_| !allowed.contains(&visit.network))?;
        Some((visit.burst()?, u64::from(most)))
    };
    let bursts = candidates.iter().filter_map(|visit| Some(limited(visit)?.0)).collect();
    let mut bursts: HashMap<_, _> = store.burst_sizes(&bursts).await?.into_iter().collect();
    let sessions = candidates.iter().filter_map(|visit| visit.session()).collect();
    let mut sessions: HashSet<_> = store.counted_sessions(&sessions).await?.into_iter().collect();
    // An old sketch does not say which of its hashes are users', so its sessions get keys too.
    let wanted = candidates.iter().filter_map(|Visit { view, .. }| {
        Some((visitor_id(view)?, view.user.is_some() || pass == Pass::Replay))
    });
    let keys = store.visitor_keys(&wanted.collect()).await?;

    for visit in candidates {
        if let Some((burst, most)) = limited(visit) {
            let size = bursts.entry(burst).or_default();
            if *size >= most {
                visit.credit.status = ViewStatus::Throttled;
                continue;
            }
            *size += 1;
        }
        let (view, is_first) =
            (&visit.view, visit.session().is_none_or(|one| sessions.insert(one)));
        visit.credit = Credit {
            status: if is_first { ViewStatus::Counted } else { ViewStatus::Repeat },
            hour: boards.calendar.period(Unit::Hour, visit.at).label,
            visitor: visitor_id(view).and_then(|id| keys.hash(id, &view.topic)),
            dwell_millis: (view.dwell >= limits.min_dwell)
                .then(|| view.dwell.min(limits.max_dwell).as_millis() as u64),
        };
    }
    Ok(keys)
}

/// The policy's devices or networks, as they are stored.
pub(crate) fn keyed(store: &BoardStore, plain: &BTreeSet<i64>) -> HashSet<i64> {
    plain.iter().map(|plain| store.database().hash_key().hash(*plain)).collect()
}

async fn sanctioned_users(store: &BoardStore, visits: &[Visit]) -> Result<HashSet<UserId>> {
    let ids: BTreeSet<_> = visits.iter().filter_map(|visit| visit.view.user.clone()).collect();
    let users = store.facts.users(&Vec::from_iter(ids)).await?.into_iter();
    Ok(users.filter(|user| user.standing.value != Standing::Active).map(|user| user.id).collect())
}
