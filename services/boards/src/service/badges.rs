//! Shows users' badges and levels, in accounts and on a board's entries.

use std::collections::HashMap;

use upthread_api::{Result, show};
use upthread_boards::{BadgeCount, BoardPeriod};
use upthread_domain::{UserId, board::MemberKind};
use upthread_policy::boards::{Badge, Badges, Boards, LEVEL};
use upthread_proto::v1;

use crate::BoardKeeper;

const PLACES_SHOWN: u32 = 100;

impl BoardKeeper {
    pub(super) async fn badges_of(&self, badges: &Badges, user: &UserId) -> Result<Vec<v1::Badge>> {
        let counts = self.store.badge_counts(std::slice::from_ref(user)).await?;
        let places = self.store.places_of(user, PLACES_SHOWN).await?;
        let show = |(badge, held): (&Badge, &BadgeCount)| {
            let places = places.iter().filter(|place| place.key.badge == badge.name);
            let places = places.map(|place| v1::Place {
                period: place.key.period.to_string(),
                rank: place.rank as i32,
            });
            v1::Badge {
                description: badge.description.clone(),
                time: show::time(held.first_earned),
                places: places.collect(),
                ..brief(badge, held)
            }
        };
        Ok(in_order(badges, &counts).map(show).collect())
    }

    /// Fills in a leaderboard's page. If the store fails, the page goes without, and says so.
    pub(super) async fn add_badges(&self, board: &str, page: &mut v1::ListEntriesResponse) {
        let Ok(boards) = self.boards() else { return };
        let badges = &boards.badges;
        let ranks_users = boards.named(board).is_some_and(|board| board.of() == MemberKind::Users);
        if !ranks_users || (badges.all.is_empty() && badges.levels.is_empty()) {
            return;
        }
        let users =
            Vec::from_iter(page.entries.iter().flat_map(|entry| UserId::new(&entry.member_id)));
        // A database that has just failed the list would only keep the reader waiting.
        let counts = match page.degraded.iter().any(|part| part == "store") {
            true => None,
            false => self.store.badge_counts(&users).await.ok(),
        };
        let Some(counts) = counts else {
            return page.degraded.push("badges".into());
        };
        let mut by_user = HashMap::<_, Vec<_>>::new();
        for held in counts {
            by_user.entry(held.user.to_string()).or_default().push(held);
        }
        for entry in &mut page.entries {
            let Some(counts) = by_user.get(&entry.member_id) else { continue };
            entry.badges =
                in_order(badges, counts).map(|(badge, held)| brief(badge, held)).collect();
            let held = counts.iter().find(|held| held.badge == LEVEL);
            entry.level = held.and_then(|held| level(badges, held.best_rank));
        }
    }

    /// Has the places in a recomputed period given again.
    pub(super) async fn recheck_places(&self, boards: &Boards, list: &BoardPeriod) -> Result<()> {
        for (badge, place) in boards.badges.places() {
            if place.board == list.board {
                self.store.recheck_badge_period(badge, &list.period).await?;
            }
        }
        Ok(())
    }
}

pub(super) fn level(badges: &Badges, number: u32) -> Option<v1::Level> {
    let level = badges.level(number)?;
    Some(v1::Level { number: number as i32, title: level.title.clone(), points: level.points })
}

/// One user's badges, as the policy orders them. One that it no longer has is left out.
fn in_order<'a>(
    badges: &'a Badges,
    counts: &'a [BadgeCount],
) -> impl Iterator<Item = (&'a Badge, &'a BadgeCount)> {
    badges
        .all
        .iter()
        .filter_map(|badge| Some((badge, counts.iter().find(|held| held.badge == badge.name)?)))
}

fn brief(badge: &Badge, held: &BadgeCount) -> v1::Badge {
    let (name, title) = (badge.name.clone(), badge.title.clone());
    v1::Badge { name, title, count: held.count as i32, ..Default::default() }
}
