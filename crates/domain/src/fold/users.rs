//! Folds the events that are about users, and not about a topic.

use std::collections::{HashMap, HashSet};

use super::draft::changed;
use crate::{
    Fact, Relation, Standing, Standings, Time, User, UserId,
    event::{Rejection, UserKind},
    topic::version_after,
};

#[derive(Debug, Default)]
pub struct UserChanges {
    pub users: Vec<User>,
    /// True while the relation holds.
    pub relations: Vec<(Relation, Fact<bool>)>,
    /// Those whose signals changed, which may change the score of each of their comments.
    pub rescored: Vec<UserId>,
    /// Those whose standing changed, which reaches their comments, votes and relations.
    pub judged: Vec<UserId>,
    /// By position among the events.
    pub rejections: Vec<(usize, Rejection)>,
}

/// Takes every user and relation that the events name and that exists. `standings` covers the
/// other end of each relation.
pub fn fold_users(
    loaded: &HashMap<UserId, User>,
    known: &HashMap<Relation, Fact<bool>>,
    standings: &Standings,
    events: &[(Time, &UserId, &UserKind)],
    now: Time,
) -> UserChanges {
    let (mut users, mut relations) = (loaded.clone(), known.clone());
    let mut changes = UserChanges::default();
    for (position, &(at, id, kind)) in events.iter().enumerate() {
        let user = users.entry(id.clone()).or_insert_with(|| User::unknown(id.clone()));
        match kind {
            _ if user.standing.value == Standing::Erased => {}
            // Whatever its time: a later event must not bring a user back.
            UserKind::Describe { standing: Some(Standing::Erased), .. } => {
                let standing = Fact { value: Standing::Erased, at };
                *user = User { version: user.version, standing, ..User::unknown(id.clone()) };
            }
            UserKind::Describe { name, signals, standing, received } => {
                if let Err(rejection) = user.signals.set(signals, at, "user.signals") {
                    changes.rejections.push((position, rejection));
                    continue;
                }
                user.joined = user.joined.or_earlier(at.min(*received));
                if let Some(name) = name {
                    user.name.set(name.clone(), at);
                }
                if let Some(standing) = standing {
                    user.standing.set(*standing, at);
                }
            }
            UserKind::Award(..) => {}
            UserKind::Relate { other, .. } if standings.of(other) == Standing::Erased => {}
            UserKind::Relate { tie, other, ended } => {
                let relation = Relation { user: id.clone(), tie: *tie, other: other.clone() };
                relations.entry(relation).or_default().set(!ended, at);
            }
        }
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
        if user.standing.value != old.standing.value {
            changes.judged.push(id);
        } else if !user.signals.reads_like(&old.signals) {
            changes.rescored.push(id);
        }
        user.version = version_after(old.version, now);
        changes.users.push(user);
    }
    changes
}
