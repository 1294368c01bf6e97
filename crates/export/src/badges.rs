//! Announces badges and levels in the change feed. An export has them as rows.

use std::collections::HashMap;

use upthread_boards::{BadgeKey, BoardStore, Holding};
use upthread_db::Result;
use upthread_domain::{FactKey, Standing, board::MemberKind};
use upthread_policy::boards::{Boards, LEVEL};
use upthread_proto::v1::{self, event::Kind};
use upthread_store::Store;

use crate::{events::event, facts::Facts};

pub(crate) struct Holdings(HashMap<BadgeKey, Holding>);

impl Holdings {
    pub async fn load(store: &Store, keys: &[FactKey]) -> Result<Self> {
        let keys = Vec::from_iter(keys.iter().filter_map(badge_key));
        let found = BoardStore::new(store.clone()).holdings(&keys).await?;
        Ok(Self(found.into_iter().map(|held| (held.key.clone(), held)).collect()))
    }

    /// `None` for any other fact, and for an erased user.
    pub fn event(
        &self,
        key: &FactKey,
        facts: &Facts,
        boards: Option<&Boards>,
    ) -> Option<v1::Event> {
        let Holding { key: BadgeKey { user, badge, period }, rank, changed } =
            self.0.get(&badge_key(key)?)?;
        let standing = facts.standing(Some(user));
        let is_hidden = boards.is_some_and(|boards| boards.hides(MemberKind::Users, user.as_str()));
        let title = boards.and_then(|Boards { badges, .. }| match badge.as_str() {
            LEVEL => badges.level(*rank).map(|level| level.title.clone()),
            name => badges.named(name).map(|badge| badge.title.clone()),
        });
        let announcement = v1::BadgeEvent {
            user_id: user.to_string(),
            name: badge.clone(),
            title: title.unwrap_or_default(),
            period: period.to_string(),
            rank: if period.is_empty() { 0 } else { *rank as i32 },
            level: if badge == LEVEL { *rank as i32 } else { 0 },
            lost: *rank == 0,
            unlisted: is_hidden || standing == Standing::Banned,
        };
        (standing != Standing::Erased).then(|| event(*changed, Kind::Badge(announcement)))
    }
}

fn badge_key(key: &FactKey) -> Option<BadgeKey> {
    let FactKey::Badge(user, badge, period) = key else { return None };
    Some(BadgeKey { user: user.clone(), badge: badge.clone(), period: period.clone() })
}
