//! The finished periods in which places are given, and when each is compared with its list again.

use std::{collections::BTreeMap, time::Duration};

use upthread_db::{Cell, Result, Row, Statement, Value, insert, now};
use upthread_domain::{Standing, Time, UserId, board::PeriodLabel};

use super::badges::{self, set_ranks};
use crate::{BadgeKey, BoardStore};

/// How long a period waits if the process that claimed it dies.
const LEASE: Duration = Duration::from_secs(300);

/// A list seldom changes once it has stood for a while, and reading an old one may mean building it.
/// So each wait is a share of the time since the first comparison.
const ROUTINE_SHARE: u32 = 2;
const DOUBTED_SHARE: u32 = 200;
const SHORTEST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 86_400);

/// Has a period compared at once and then often, and voids a comparison that is under way.
const AFRESH: &str = "first_at = -1, due_at = 0, soonest_at = 0, claim = 0";

/// When a period is due while its badge is not given in it. Its row stays, so that a badge which is
/// put back reaches as far back as it did.
const PARKED: i64 = Time::END.0;

/// Each user's place.
pub type Places = BTreeMap<UserId, u32>;

/// One badge's period, which this process is to compare with its list.
pub struct PeriodClaim {
    pub badge: String,
    pub period: PeriodLabel,
    ended: Time,
    first: Time,
    claim: i64,
}

impl BoardStore {
    /// When the earliest period that a badge is given in ended.
    pub async fn first_badge_period(&self, badge: &str) -> Result<Option<Time>> {
        let sql = "SELECT ended_at FROM badge_periods WHERE badge = $1 ORDER BY ended_at LIMIT 1";
        Ok(self.database.select(Statement::new(sql, [badge.into()]), |row| row.get()).await?.pop())
    }

    /// Adds those that are new or parked, each with its end.
    pub async fn add_badge_periods(
        &self,
        badge: &str,
        periods: &[(PeriodLabel, Time)],
        version: i64,
    ) -> Result<()> {
        let sql = insert("badge_periods", "badge, period", "ended_at, version")
            + &format!(
                " WHERE true ON CONFLICT (badge, period) DO UPDATE SET {AFRESH} WHERE badge_periods.due_at = {PARKED}"
            );
        // In one order, so that two processes never deadlock.
        let mut periods = Vec::from_iter(periods);
        periods.sort();
        let rows = periods
            .into_iter()
            .map(|(period, end)| vec![badge.into(), period.value(), end.value(), version.into()]);
        let statement = Statement::batch(sql, rows);
        self.database.writer().await?.execute(statement).await.map(drop)
    }

    /// Brings forward all periods that were last compared under other settings.
    pub async fn adopt_place_version(&self, version: i64) -> Result<()> {
        let outdated = Statement::new(
            "SELECT version FROM badge_periods WHERE version <> $1 LIMIT 1",
            [version.into()],
        );
        if self.database.select(outdated, |_| Ok(())).await?.is_empty() {
            return Ok(());
        }
        let sql = format!("UPDATE badge_periods SET {AFRESH}, version = $1 WHERE version <> $1");
        self.database.writer().await?.execute(Statement::new(sql, [version.into()])).await.map(drop)
    }

    /// Brings one period forward, because its list has been worked out again.
    pub async fn recheck_badge_period(&self, badge: &str, period: &PeriodLabel) -> Result<()> {
        let sql = format!("UPDATE badge_periods SET {AFRESH} WHERE badge = $1 AND period = $2");
        let statement = Statement::new(sql, [badge.into(), period.value()]);
        self.database.writer().await?.execute(statement).await.map(drop)
    }

    pub(crate) async fn doubt_places_of(&self, user: &UserId) -> Result<()> {
        self.database.writer().await?.execute(doubt(&[user])).await.map(drop)
    }

    /// Takes some periods that are due, and that no other process has.
    pub async fn claim_badge_periods(&self, limit: u32) -> Result<Vec<PeriodClaim>> {
        let (now, claim) = (now(), fastrand::i64(1..));
        let sql = "SELECT badge, period FROM badge_periods WHERE due_at <= $1 ORDER BY due_at, ended_at DESC LIMIT $2";
        let read = |row: &mut Row<'_>| Ok((row.get::<String>()?, row.get::<PeriodLabel>()?));
        let due =
            self.database.select(Statement::new(sql, [now.value(), limit.value()]), read).await?;

        // One at a time, so that this holds no row while it waits for another.
        let sql = "UPDATE badge_periods SET claim = $3, doubted = 0, due_at = $4, soonest_at = $4
            WHERE badge = $1 AND period = $2 AND due_at <= $5 RETURNING ended_at, first_at";
        let mut claims = Vec::new();
        for (badge, period) in due {
            let values = [
                badge.as_str().into(),
                period.value(),
                claim.into(),
                Value::Int((now + LEASE).0),
                now.value(),
            ];
            let read = |row: &mut Row<'_>| Ok((row.get::<Time>()?, row.get::<Time>()?));
            let taken =
                self.database.writer().await?.all(Statement::new(sql, values), read).await?.pop();
            claims.extend(taken.map(|(ended, first)| PeriodClaim {
                badge,
                period,
                ended,
                first: first.or_earlier(now),
                claim,
            }));
        }
        Ok(claims)
    }

    /// Those of users who are not banned.
    pub async fn places_in(&self, claim: &PeriodClaim) -> Result<Places> {
        let holders = self.database.select(holders(claim, true), badges::read).await?;
        Ok(holders.into_iter().map(|held| (held.key.user, held.rank)).collect())
    }

    /// Makes these the period's only places, and plans its next comparison. With `None` the badge
    /// is no longer given in that period. Does nothing if the claim has been lost.
    pub async fn save_places(&self, claim: &PeriodClaim, places: Option<&Places>) -> Result<()> {
        let (now, mut transaction) = (now(), self.database.transaction().await?);
        let after = |share| {
            Value::Int((now + ((now - claim.first) / share).clamp(SHORTEST_WAIT, LONGEST_WAIT)).0)
        };
        let claimed = "badge = $1 AND period = $2 AND claim = $3 RETURNING claim";
        let mut values =
            vec![claim.badge.as_str().into(), claim.period.value(), claim.claim.value()];
        let sql = if places.is_some() {
            values.extend([claim.first.value(), after(DOUBTED_SHARE), after(ROUTINE_SHARE)]);
            format!(
                "UPDATE badge_periods SET first_at = $4, soonest_at = $5,
                   due_at = CASE WHEN doubted = 1 THEN $5 ELSE $6 END WHERE {claimed}"
            )
        } else {
            format!(
                "UPDATE badge_periods SET due_at = {PARKED}, soonest_at = {PARKED} WHERE {claimed}"
            )
        };
        if !transaction.execute(Statement::new(sql, values)).await? {
            return Ok(());
        }

        let held = transaction.all(holders(claim, places.is_some()), badges::read).await?;
        let mut ranks = Places::from_iter(held.into_iter().map(|held| (held.key.user, 0)));
        ranks.extend(places.cloned().unwrap_or_default());
        let key =
            |user| BadgeKey { user, badge: claim.badge.clone(), period: claim.period.clone() };
        let ranks = Vec::from_iter(ranks.into_iter().map(|(user, rank)| (key(user), rank)));
        set_ranks(&mut transaction, &ranks, claim.ended).await?;
        transaction.commit().await
    }

    /// Gives a claim up, for a period whose list could not be read or is still changing.
    pub async fn put_off_badge_period(&self, claim: &PeriodClaim, wait: Duration) -> Result<()> {
        let sql = "UPDATE badge_periods SET due_at = $4, soonest_at = $4 WHERE badge = $1 AND period = $2 AND claim = $3";
        let values = [
            claim.badge.as_str().into(),
            claim.period.value(),
            claim.claim.value(),
            Value::Int((now() + wait).0),
        ];
        self.database.writer().await?.execute(Statement::new(sql, values)).await.map(drop)
    }
}

/// Brings forward the periods in which these users have, or once had, a place. It is an insert
/// because that locks rows in a given order, so two workers can't deadlock.
pub(super) fn doubt<'a>(users: &[&'a UserId]) -> Statement<'a> {
    let sql = "INSERT INTO badge_periods (badge, period, ended_at)
        SELECT badge, period, ended_at FROM badge_periods WHERE doubted = 0 AND (badge, period) IN
          (SELECT badge, period FROM badges WHERE user_id IN (SELECT column1 FROM {batch}) AND period <> '')
        ORDER BY badge, period
        ON CONFLICT (badge, period) DO UPDATE SET doubted = 1, due_at = badge_periods.soonest_at";
    Statement::batch(sql, users.iter().map(|&user| vec![user.value()]))
}

/// A banned user is on no list, but losing a place would show them their ban. With `spares_banned`
/// they are left out here, and so keep theirs beside whoever moves up.
fn holders(claim: &PeriodClaim, spares_banned: bool) -> Statement<'_> {
    let sql = format!(
        "SELECT {} FROM badges WHERE badge = $1 AND period = $2 AND period <> '' AND rank > 0
           AND (SELECT 1 FROM sanctions WHERE sanctions.user_id = badges.user_id AND standing = $3) IS NULL",
        badges::COLUMNS
    );
    let spared = if spares_banned { Standing::Banned as i64 } else { -1 };
    Statement::new(sql, [claim.badge.as_str().into(), claim.period.value(), spared.into()])
}
