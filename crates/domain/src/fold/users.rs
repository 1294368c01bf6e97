//! Folds the events that are about users, and not about a topic.

use std::collections::{HashMap, HashSet};

use super::draft::changed;
use crate::{
    EventTime, Fact, Relation, Standing, Standings, Time, User, UserId,
    event::{Outcome, UserKind},
};

#[derive(Debug, Default)]
pub struct UserChanges {
    pub users: Vec<User>,
    /// True while the relation holds.
    pub relations: Vec<(Relation, Fact<bool>)>,
    /// Users whose signals changed, with the signals' names. That may change their comments' scores.
    pub signalled: Vec<(UserId, Vec<String>)>,
    /// Users whose standing changed, which reaches their comments, votes and relations.
    pub standing_changed: Vec<UserId>,
    /// One for each event.
    pub outcomes: Vec<Outcome>,
}

/// Takes every user and relation that the events name and that exists. `standings` covers the
/// other end of each relation.
pub fn fold_users(
    loaded: &HashMap<UserId, User>,
    known: &HashMap<Relation, Fact<bool>>,
    standings: &Standings,
    events: &[(EventTime, &UserId, &UserKind)],
    now: Time,
) -> UserChanges {
    let (mut users, mut relations) = (loaded.clone(), known.clone());
    let mut changes = UserChanges::default();
    for &(time, id, kind) in events {
        let user = users.entry(id.clone()).or_insert_with(|| User::unknown(id.clone()));
        let is_erased = user.standing.value == Standing::Erased;
        changes.outcomes.push(match kind {
            UserKind::Describe { standing: Some(Standing::Erased), .. } => {
                // Whatever its time: a later event must not bring a user back.
                if !is_erased {
                    let standing = Fact { value: Standing::Erased, at: time.at() };
                    *user = User { version: user.version, standing, ..User::unknown(id.clone()) };
                }
                Outcome::Applied
            }
            _ if is_erased => Outcome::Superseded,
            UserKind::Describe { name, signals, standing } => {
                match user.signals.set(signals, time, "user.signals") {
                    Err(rejection) => Outcome::Rejected(rejection),
                    Ok(signals_hold) => {
                        user.joined = user.joined.or_earlier(time.capped());
                        let name_holds = name.clone().is_none_or(|name| user.name.set(name, time));
                        let standing_holds = standing.is_none_or(|to| match to {
                            Standing::Active => user.standing.set(to, time),
                            Standing::Banned | Standing::Erased => user.standing.insist(to, time),
                        });
                        Outcome::applied_if(signals_hold && name_holds && standing_holds)
                    }
                }
            }
            UserKind::Award(..) => Outcome::Applied,
            UserKind::Relate { other, .. } if standings.of(other) == Standing::Erased => {
                Outcome::Superseded
            }
            UserKind::Relate { kind, other, ended } => {
                let relation = Relation { user: id.clone(), kind: *kind, other: other.clone() };
                Outcome::applied_if(relations.entry(relation).or_default().set(!ended, time))
            }
        });
    }

    changes.relations = changed(relations, known, None);
    let related: HashSet<_> =
        changes.relations.iter().map(|(relation, _)| &relation.user).collect();
    for (id, mut user) in users {
        let unknown = User::unknown(id.clone());
        let old = loaded.get(&id).unwrap_or(&unknown);
        if user == *old && !related.contains(&id) {
            continue;
        }
        let signals: Vec<_> = user.signals.differences(&old.signals).cloned().collect();
        if user.standing.value != old.standing.value {
            changes.standing_changed.push(id);
        } else if !signals.is_empty() {
            changes.signalled.push((id, signals));
        }
        user.version = old.version.next(now);
        changes.users.push(user);
    }
    changes
}
