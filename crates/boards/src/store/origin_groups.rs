//! Devices and networks that too many accounts or actions have come from.

use std::collections::BTreeMap;

use upthread_db::{Cell, Result, Row, Statement, Value};
use upthread_domain::Time;

use super::actions::{columns, more_than, read};
use crate::{Action, BoardStore, OriginGroup};

/// Banned users count in no group. Their own holds are never lifted, or the ban would show.
const IS_ACTIVE: &str = "coalesce((SELECT standing FROM sanctions WHERE sanctions.user_id = device_users.user_id), 1) = 1";

impl BoardStore {
    /// Takes groups, each with its limit of accounts or actions. Returns the groups in which some
    /// action's flag is wrong, each with whether it is past its limit.
    pub async fn misjudged(
        &self,
        groups: &[(OriginGroup, Option<u32>)],
    ) -> Result<Vec<(OriginGroup, bool)>> {
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        for (at, (group, most)) in (0..).zip(groups) {
            let (condition, flag, values) = members(*group);
            let row = values.into_iter().chain([at]).map(Value::Int).collect();
            batches.entry((condition, flag, *most)).or_default().push(row);
        }
        let mut found = Vec::new();
        for ((condition, flag, most), rows) in batches {
            let is_past = match (most, flag) {
                (None, _) => "false".to_owned(),
                (Some(most), "shared_device") => {
                    more_than(most, "device_users", &format!("device = column1 AND {IS_ACTIVE}"))
                }
                (Some(most), _) => {
                    let counted = format!("{condition} AND {flag} IN (0, 1) AND actor_banned = 0");
                    more_than(most, "deeds", &counted)
                }
            };
            let is_past = format!("CAST(CASE WHEN {is_past} THEN 1 ELSE 0 END AS BIGINT)");
            let wrong =
                format!("{condition} AND {flag} = 1 - is_past AND {flag} * actor_banned = 0");
            let is_wrong = more_than(0, "deeds", &wrong);
            let sql = format!(
                "SELECT column4, is_past FROM (SELECT *, {is_past} AS is_past FROM {{batch}}) AS judged WHERE {is_wrong}"
            );
            let read = |row: &mut Row<'_>| Ok((groups[row.int()? as usize].0, row.get()?));
            found.extend(self.database.select(Statement::batch(sql, rows), read).await?);
        }
        Ok(found)
    }

    /// Up to `limit` of a group's actions whose flag equals `flagged`.
    pub async fn actions_in(
        &self,
        group: OriginGroup,
        flagged: bool,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let (condition, flag, values) = members(group);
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

/// The SQL condition for a group's actions, the column of its flag, and the condition's values.
fn members(group: OriginGroup) -> (&'static str, &'static str, [i64; 3]) {
    match group {
        OriginGroup::Device(device) => (
            "device <> 0 AND device = column1 AND sighted_at >= column2 AND sighted_at <= column3",
            "shared_device",
            [device, 0, Time::END.0],
        ),
        OriginGroup::Burst(network, minute) => {
            let times = OriginGroup::times(minute);
            (
                "network <> 0 AND network = column1 AND sighted_at >= column2 AND sighted_at < column3",
                "network_burst",
                [network, times.start.0, times.end.0],
            )
        }
    }
}
