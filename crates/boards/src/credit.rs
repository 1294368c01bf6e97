//! Decides what each view adds to its topic's activity.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use upthread_api::Result;
use upthread_domain::{Standing, Time, TopicId, UserId, calendar::Unit, event::View};
use upthread_policy::boards::Boards;

use crate::{BoardStore, Credit, StoredView, ViewStatus, VisitorKeys, visitor_id};

/// A user's views of a topic that are nearer than this to one that counts are repeats.
const REPEAT_SPAN: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Live,
    /// Works out what an older release added without recording it. That release ignored bans,
    /// and counted each of a user's sessions.
    Replay,
}

/// Sets each view's credit, and returns the keys that its visitor was hashed with. Of a session, a
/// user's views or a burst, the first in the list are those that count.
pub(crate) async fn judge(
    store: &BoardStore,
    boards: &Boards,
    views: &mut [StoredView],
    pass: Pass,
) -> Result<VisitorKeys> {
    let (limits, fair_play) = (boards.visits, &boards.fair_play);
    let sanctioned = match pass {
        Pass::Live => sanctioned_users(store, views).await?,
        Pass::Replay => HashSet::new(),
    };
    let is_scrolled = |view: &View| {
        view.scroll_permille > 0 && f64::from(view.scroll_permille) / 1000.0 >= limits.min_scroll
    };
    let mut candidates = Vec::new();
    for stored in views {
        stored.credit = Credit::default();
        if stored.is_erased || (stored.view.dwell < limits.min_visit && !is_scrolled(&stored.view))
        {
            continue;
        }
        if stored.view.user.as_ref().is_some_and(|user| sanctioned.contains(user)) {
            stored.credit.status = ViewStatus::Withheld;
        } else {
            candidates.push(stored);
        }
    }

    let allowed = keyed(store, &fair_play.allowed_networks);
    let limited = |stored: &StoredView| {
        let most =
            fair_play.network_views_per_minute.filter(|_| !allowed.contains(&stored.network))?;
        Some((stored.burst()?, u64::from(most)))
    };
    let bursts = candidates.iter().filter_map(|stored| Some(limited(stored)?.0)).collect();
    let mut bursts: HashMap<_, _> = store.burst_sizes(&bursts).await?.into_iter().collect();
    let sessions = candidates.iter().filter_map(|stored| stored.session()).collect();
    let mut sessions: HashSet<_> = store.counted_sessions(&sessions).await?.into_iter().collect();
    let mut readers = Readers::load(store, &candidates).await?;
    // An old sketch does not say which of its hashes are users', so its sessions get keys too.
    let wanted = candidates.iter().filter_map(|StoredView { view, .. }| {
        Some((visitor_id(view)?, view.user.is_some() || pass == Pass::Replay))
    });
    let keys = store.visitor_keys(&wanted.collect()).await?;

    for stored in candidates {
        if let Some((burst, most)) = limited(stored) {
            let size = bursts.entry(burst).or_default();
            if *size >= most {
                stored.credit.status = ViewStatus::Throttled;
                continue;
            }
            *size += 1;
        }
        let (view, session) = (&stored.view, stored.session());
        let is_first = session.as_ref().is_none_or(|one| !sessions.contains(one))
            && (pass == Pass::Replay || readers.admit(stored));
        sessions.extend(session.filter(|_| is_first));
        stored.credit = Credit {
            status: if is_first { ViewStatus::Counted } else { ViewStatus::Repeat },
            hour: boards.calendar.period(Unit::Hour, stored.at).label,
            visitor: visitor_id(view).and_then(|id| keys.hash(id, &view.topic)),
            dwell_millis: (view.dwell >= limits.min_dwell || is_scrolled(view))
                .then(|| view.dwell.min(limits.max_dwell).as_millis() as u64),
        };
    }
    Ok(keys)
}

/// When users' views of topics have counted.
struct Readers(BTreeSet<(TopicId, UserId, Time)>);

impl Readers {
    async fn load(store: &BoardStore, views: &[&mut StoredView]) -> Result<Self> {
        let wanted = views.iter().filter_map(|StoredView { view, at, .. }| {
            Some((&view.topic, view.user.as_ref()?, *at - REPEAT_SPAN..*at + REPEAT_SPAN))
        });
        Ok(Self(store.counted_views_of(&Vec::from_iter(wanted)).await?.into_iter().collect()))
    }

    /// Counts the view, unless it repeats one of its user's.
    fn admit(&mut self, StoredView { view, at, .. }: &StoredView) -> bool {
        let Some(user) = &view.user else { return true };
        let key = |at| (view.topic.clone(), user.clone(), at);
        let mut near = self.0.range(key(*at - REPEAT_SPAN)..=key(*at + REPEAT_SPAN));
        let is_repeat = near.any(|(.., other)| (*at - *other).max(*other - *at) < REPEAT_SPAN);
        !is_repeat && self.0.insert(key(*at))
    }
}

/// Turns the policy's plain hashes of devices or networks into the keyed ones that are stored.
pub(crate) fn keyed(store: &BoardStore, plain: &BTreeSet<i64>) -> HashSet<i64> {
    plain.iter().map(|plain| store.database().hash_key().hash(*plain)).collect()
}

async fn sanctioned_users(store: &BoardStore, views: &[StoredView]) -> Result<HashSet<UserId>> {
    let ids: BTreeSet<_> = views.iter().filter_map(|stored| stored.view.user.clone()).collect();
    let users = store.facts.users(&Vec::from_iter(ids)).await?.into_iter();
    Ok(users.filter(|user| user.standing.value != Standing::Active).map(|user| user.id).collect())
}
