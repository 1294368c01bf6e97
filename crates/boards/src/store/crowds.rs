//! Devices and networks that too many accounts or actions have come from.

use std::collections::BTreeMap;

use upthread_db::{Cell, Result, Statement, Value};
use upthread_domain::Time;

use super::deeds::{columns, more_than, read};
use crate::{BoardStore, Crowd, Deed};

/// Banned users add to no crowd. Their own holds are never lifted, or the ban would show.
const IS_ACTIVE: &str =
    "coalesce((SELECT standing FROM users WHERE users.user_id = device_users.user_id), 1) = 1";

impl BoardStore {
    /// Takes each crowd with the most accounts or deeds that it may have. Gives those in which some
    /// deed's flag is wrong, with whether they are past that.
    pub async fn misjudged(&self, crowds: &[(Crowd, Option<u32>)]) -> Result<Vec<(Crowd, bool)>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (at, (crowd, most)) in (0..).zip(crowds) {
            let (condition, flag, values) = members(*crowd);
            groups
                .entry((condition, flag, *most))
                .or_default()
                .push(values.into_iter().chain([at]).map(Value::Int).collect());
        }
        let mut found = Vec::new();
        for ((condition, flag, most), rows) in groups {
            let is_past = match (most, flag) {
                (None, _) => "false".to_owned(),
                (Some(most), "shared_device") => {
                    more_than(most, "device_users", &format!("device = column1 AND {IS_ACTIVE}"))
                }
                (Some(most), _) => more_than(
                    most,
                    "deeds",
                    &format!("{condition} AND {flag} IN (0, 1) AND actor_banned = 0"),
                ),
            };
            let is_past = format!("CAST(CASE WHEN {is_past} THEN 1 ELSE 0 END AS BIGINT)");
            let is_wrong = more_than(
                0,
                "deeds",
                &format!("{condition} AND {flag} = 1 - is_past AND {flag} * actor_banned = 0"),
            );
            let sql = format!(
                "SELECT column4, is_past FROM (SELECT *, {is_past} AS is_past FROM {{batch}}) AS judged WHERE {is_wrong}"
            );
            found.extend(
                self.database
                    .select(Statement::batch(sql, rows), |row| {
                        Ok((crowds[row.int()? as usize].0, row.get()?))
                    })
                    .await?,
            );
        }
        Ok(found)
    }

    /// Some of a crowd's deeds whose flag is this.
    pub async fn deeds_in(&self, crowd: Crowd, flagged: bool, limit: u32) -> Result<Vec<Deed>> {
        let (condition, flag, values) = members(crowd);
        let sql = format!(
            "SELECT {} FROM deeds WHERE {} AND {flag} = $4 AND {flag} * actor_banned = 0 LIMIT $5",
            columns(),
            condition.replace("column", "$")
        );
        let values: Vec<_> =
            values.map(Value::Int).into_iter().chain([flagged.value(), limit.value()]).collect();
        self.database.select(Statement::new(sql, values), read).await
    }
}

/// A condition on three values, the crowd's flag, and the values.
fn members(crowd: Crowd) -> (&'static str, &'static str, [i64; 3]) {
    match crowd {
        Crowd::Device(device) => (
            "device <> 0 AND device = column1 AND sighted_at >= column2 AND sighted_at <= column3",
            "shared_device",
            [device, 0, Time::END.0],
        ),
        Crowd::Burst(network, minute) => {
            let times = Crowd::times(minute);
            (
                "network <> 0 AND network = column1 AND sighted_at >= column2 AND sighted_at < column3",
                "network_burst",
                [network, times.start.0, times.end.0],
            )
        }
    }
}
