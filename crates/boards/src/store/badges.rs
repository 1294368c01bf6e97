//! Who holds which badge. Each change is logged for the change feed.

use std::collections::{BTreeMap, BTreeSet};

use upthread_db::{Cell, Connection, Result, Row, Statement, Value, now};
use upthread_domain::{FactKey, Standing, Time, UserId};
use upthread_store::log_changes;

use super::badge_periods;
use crate::{BadgeCount, BadgeKey, BoardStore, Holding};

pub(super) const COLUMNS: &str = "user_id, badge, period, rank, changed_at";
const NAMED: &str = "user_id = column1 AND badge = column2 AND period = column3";

/// What one step of the worker does to badges.
#[derive(Default)]
pub struct BadgeWork {
    /// Each user's new rank in some totals, counts or their level.
    pub(crate) ranks: BTreeMap<UserId, BTreeMap<String, u32>>,
    /// Users who lost points, and so may have lost a place.
    pub(crate) fallen: BTreeSet<UserId>,
}

impl BadgeWork {
    /// Makes no query if there is nothing to save.
    pub(super) async fn save(&self, transaction: &mut Connection) -> Result<()> {
        let mut ranks = Vec::new();
        for (user, badges) in &self.ranks {
            for (badge, rank) in badges {
                let key = BadgeKey {
                    user: user.clone(),
                    badge: badge.clone(),
                    period: Default::default(),
                };
                ranks.push((key, *rank));
            }
        }
        set_ranks(transaction, &ranks, now()).await?;
        let doubts = badge_periods::doubt(&Vec::from_iter(&self.fallen));
        transaction.execute(doubts).await.map(drop)
    }
}

/// Saves and logs the ranks that differ from what is stored. `earned` is for a first hold on a badge.
pub(super) async fn set_ranks(
    transaction: &mut Connection,
    ranks: &[(BadgeKey, u32)],
    earned: Time,
) -> Result<()> {
    // An erasure's job may have deleted their badges since this work was read.
    let is_kept = format!(
        "(SELECT 1 FROM sanctions WHERE sanctions.user_id = column1 AND standing = {}) IS NULL",
        Standing::Erased as i64
    );
    let give = format!(
        "INSERT INTO badges ({COLUMNS}, earned_at) SELECT * FROM {{batch}} WHERE {is_kept}
         ON CONFLICT (user_id, badge, period) DO UPDATE SET rank = excluded.rank, changed_at = excluded.changed_at
         WHERE badges.rank <> excluded.rank RETURNING user_id, badge, period"
    );
    let take = format!(
        "UPDATE badges SET rank = 0, changed_at = column5 FROM {{batch}}
         WHERE {NAMED} AND rank > 0 AND {is_kept} RETURNING user_id, badge, period"
    );
    let (now, mut changed) = (now(), Vec::new());
    for (sql, is_held) in [(take, false), (give, true)] {
        let mut rows = Vec::new();
        for (key, rank) in ranks.iter().filter(|(_, rank)| (*rank > 0) == is_held) {
            rows.push(
                [key_values(key), vec![rank.value(), now.0.into(), earned.0.into()]].concat(),
            );
        }
        let read =
            |row: &mut Row<'_>| Ok(FactKey::Badge(row.get()?, row.text()?.into(), row.get()?));
        changed.extend(transaction.all(Statement::batch(sql, rows), read).await?);
    }
    log_changes(transaction, &changed, &[]).await
}

impl BoardStore {
    /// Leaves out keys that were never held.
    pub async fn holdings(&self, keys: &[BadgeKey]) -> Result<Vec<Holding>> {
        let sql = self.database.lookup(COLUMNS, "badges", NAMED);
        self.database.select(Statement::batch(sql, keys.iter().map(key_values)), read).await
    }

    /// The badges that these users hold, with their levels.
    pub async fn badge_counts(&self, users: &[UserId]) -> Result<Vec<BadgeCount>> {
        let held = self.database.lookup(
            "user_id, badge, rank, earned_at",
            "badges",
            "user_id = column1 AND rank > 0",
        );
        let sql = format!(
            "SELECT user_id, badge, count(*), min(rank), min(earned_at) FROM ({held}) AS held GROUP BY user_id, badge"
        );
        let read = |row: &mut Row<'_>| {
            let (user, badge) = (row.get()?, row.text()?.into());
            Ok(BadgeCount {
                user,
                badge,
                count: row.get()?,
                best_rank: row.get()?,
                first_earned: row.get()?,
            })
        };
        self.database
            .select(Statement::batch(sql, users.iter().map(|user| vec![user.value()])), read)
            .await
    }

    /// The places that a user holds, latest first.
    pub async fn places_of(&self, user: &UserId, limit: u32) -> Result<Vec<Holding>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM badges WHERE user_id = $1 AND period <> '' AND rank + 0 > 0
             ORDER BY earned_at DESC, badge LIMIT $2"
        );
        self.database.select(Statement::new(sql, [user.value(), limit.value()]), read).await
    }

    /// The totals, counts and levels that these users hold.
    pub(crate) async fn threshold_badges(&self, users: &[&UserId]) -> Result<Vec<Holding>> {
        let sql = self.database.lookup(
            COLUMNS,
            "badges",
            "user_id = column1 AND period = '' AND rank > 0",
        );
        self.database
            .select(Statement::batch(sql, users.iter().map(|user| vec![user.value()])), read)
            .await
    }
}

fn key_values(key: &BadgeKey) -> Vec<Value<'_>> {
    vec![key.user.value(), key.badge.as_str().into(), key.period.value()]
}

pub(super) fn read(row: &mut Row<'_>) -> Result<Holding> {
    let key = BadgeKey { user: row.get()?, badge: row.text()?.into(), period: row.get()? };
    Ok(Holding { key, rank: row.get()?, changed: row.get()? })
}
