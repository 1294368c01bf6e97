//! A user's row, relations and awards.

use upthread_domain::{Award, FactKey, Relation, Standing, User};
use upthread_proto::v1::{self, Event, event::Kind};

use super::{Description, Detail, event, signals};
use crate::facts::{Facts, award_key};

/// Of an erased user there is only the erasure, which whoever keeps a copy must learn of.
pub(super) fn described(user: &User, key: &FactKey, detail: Detail) -> Vec<Event> {
    let kind = |fields| Kind::User(v1::UserEvent { user_id: user.id.to_string(), ..fields });
    let standing = v1::UserEvent { standing: user.standing.value as i32, ..Default::default() };
    let standing = user.standing.at.has_happened().then(|| event(user.standing.at, kind(standing)));
    if matches!(key, FactKey::Standing(_)) {
        return Vec::from_iter(standing);
    }
    let mut events = Vec::new();
    if user.standing.value != Standing::Erased {
        let mut all = Description::<v1::UserEvent>::since(user.joined);
        all.set(user.name.at, |one| one.name = Some(user.name.value.clone()));
        let with = |signals| kind(v1::UserEvent { signals, ..Default::default() });
        events = [all.events(kind), signals(&user.signals, with)].concat();
    }
    events.extend(standing.filter(|_| detail == Detail::Row));
    events
}

pub(super) fn relation(facts: &Facts, key: &FactKey) -> Option<Event> {
    let FactKey::Relation(user, kind, other) = key.clone() else { return None };
    let (user_id, other_id) = (user.to_string(), other.to_string());
    let holds = facts.relations.get(&Relation { user, kind, other })?;
    let kind = v1::RelationEvent { user_id, other_id, kind: kind as i32, ended: !holds.value };
    Some(event(holds.at, Kind::Relation(kind)))
}

/// It counts at its first grant, so that comes too if it is not the latest event.
pub(super) fn award(facts: &Facts, key: &FactKey) -> Option<Vec<Event>> {
    let key = award_key(key)?;
    let Award { earned, latest } = facts.awards.get(&key)?;
    let grant = |at, revoked| {
        let kind = v1::AwardEvent {
            user_id: key.user.to_string(),
            action: key.action.as_str().into(),
            source_id: key.source.clone(),
            signals: latest.value.signals.iter().cloned().collect(),
            revoked,
        };
        event(at, Kind::Award(kind))
    };
    let is_apart = earned.has_happened() && (*earned != latest.at || latest.value.revoked);
    let first = is_apart.then(|| grant(*earned, false));
    Some(first.into_iter().chain([grant(latest.at, latest.value.revoked)]).collect())
}
