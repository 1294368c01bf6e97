//! Queues views to be judged again when their user's standing changes, and finds what is left
//! without them.

use std::collections::BTreeSet;

use upthread_db::{Cell, Connection, DbError, Result, Row, Statement, Value, insert, now, update};
use upthread_domain::{EventId, Time, TopicId, UserId, board::PeriodLabel};

use super::{
    StoredView, ViewKey, ViewStatus,
    state::{interrupt, lock},
    views::{
        IS_SANCTIONED, OF_BURST, OF_HOUR, OF_SESSION, REGISTER_BITS, VIEW_COLUMNS, VIEW_KEY,
        burst_values, key_values, read_view, read_visitor, stored_visitor,
    },
    visitors::delete_key,
};
use crate::{BoardStore, Partitions};

const AT_ONCE: usize = 2000;

/// The views that wait to be judged again. One that fails is set aside like a new view, and its old
/// credit is taken back when it is retried.
pub(super) const RECHECKS: &str = "views WHERE recheck_at > 0 AND counted = 1";

const OF_USER: &str = "user_id <> '' AND user_id = $1";

impl BoardStore {
    /// Queues the user's views that were judged under another standing.
    pub async fn recheck_views(&self, user: &UserId) -> Result<()> {
        let sql = format!(
            "UPDATE views SET recheck_at = $3 WHERE ({VIEW_KEY}) IN
               (SELECT {VIEW_KEY} FROM views WHERE {OF_USER} AND at >= $2 AND recheck_at = 0
                  AND status > 0 AND (status = 1) <> {IS_SANCTIONED} ORDER BY at LIMIT {AT_ONCE})
             RETURNING at"
        );
        let mut from = self.has_views(user).await?.then_some(Time(0));
        while let Some(at) = from {
            let mut transaction = self.database.brief_transaction().await?;
            // Waits for a commit of the boards that is under way. A later one sees the new
            // standing.
            lock(&mut transaction, Partitions::ALL).await?;
            let some = Statement::new(&sql, [user.value(), at.value(), now().0.into()]);
            let times: Vec<Time> = transaction.all(some, |row| row.get()).await?;
            transaction.commit().await?;
            from = times.iter().max().copied().filter(|_| times.len() == AT_ONCE);
        }
        Ok(())
    }

    /// Deletes an erased user's views and key. A view that counted leaves a row that names nobody,
    /// until the boards have taken it back.
    pub(crate) async fn erase_views(&self, user: &UserId) -> Result<()> {
        let sql = format!(
            "DELETE FROM views WHERE ({VIEW_KEY}) IN
               (SELECT {VIEW_KEY} FROM views WHERE {OF_USER} LIMIT {AT_ONCE}) RETURNING {VIEW_COLUMNS}"
        );
        while self.has_views(user).await? {
            let (mut transaction, now) = (self.database.brief_transaction().await?, now());
            // A step of the boards that has read these views must not commit them, or a new key.
            interrupt(&mut transaction).await?;
            // A damaged row is deleted all the same.
            let views = transaction
                .all(Statement::new(&sql, [user.value()]), |row| Ok(read_view(row).ok()));
            let views: Vec<_> = views.await?.into_iter().flatten().collect();
            let next = next_in_line(&mut transaction, &Vec::from_iter(&views), now).await?;
            transaction.execute(queue(&next)).await?;

            let counted = views.iter().filter(|stored| stored.credit.status >= ViewStatus::Repeat);
            let rows = counted.map(|StoredView { view, at, credit, .. }| {
                let id = Value::Text(format!("{:032x}", fastrand::u128(..)).into());
                let nobody = ["".into(), b""[..].into(), 0.into()];
                let row =
                    [now.value(), id, view.topic.value(), at.value()].into_iter().chain(nobody);
                row.chain([1.into(), 1.into(), now.value()]).chain(credit.values()).collect()
            });
            let columns =
                "topic_id, at, user_id, session, dwell_millis, counted, erased, recheck_at,
                status, local_hour, visitor, added_dwell";
            transaction.execute(Statement::batch(insert("views", VIEW_KEY, columns), rows)).await?;
            transaction.commit().await?;
        }
        self.database.writer().await?.execute(delete_key(user.key().0)).await.map(drop)
    }

    /// The views that may count in place of these, with `due` as the time to queue them at.
    pub async fn views_next_in_line(
        &self,
        views: &[&StoredView],
        due: Time,
    ) -> Result<Vec<(ViewKey, Time)>> {
        next_in_line(&mut self.database.reader().await?, views, due).await
    }

    /// Reads the views that still count in some of a topic's hours, which are in order. Returns their
    /// visitors who share a register with one in `left`, and the earliest time. In a busy hour the
    /// time is from a sample.
    pub async fn rest_of_hours(
        &self,
        topic: &TopicId,
        hours: &[PeriodLabel],
        left: &BTreeSet<u64>,
    ) -> Result<(BTreeSet<u64>, Time)> {
        let staying =
            format!("{OF_HOUR} AND recheck_at = 0 AND topic_id = column1 AND local_hour = column2");
        let in_register = format!("{staying} AND visitor >= column3 AND visitor <= column4");
        let sql = self.database.lookup("visitor", "views", &in_register);
        let rest = (u64::MAX >> REGISTER_BITS).cast_signed();
        let registers = left.iter().map(|hash| stored_visitor(*hash)).flat_map(|stored| {
            let (low, high) = (stored & !rest, stored | rest);
            hours.iter().map(move |hour| vec![topic.value(), hour.value(), low.into(), high.into()])
        });
        let mut visitors = BTreeSet::new();
        let add = |row: &mut Row<'_>| read_visitor(row).map(|one| visitors.extend(one));
        self.database.select(Statement::batch(sql, registers), add).await?;

        let sql = format!(
            "SELECT coalesce(min(at), -1) FROM (SELECT at FROM views WHERE {} LIMIT {AT_ONCE}) AS sample",
            staying.replace("column", "$")
        );
        for hour in hours {
            let first = Statement::new(&sql, [topic.value(), hour.value()]);
            let first: Time = self.database.reader().await?.one(first, |row| row.get()).await?;
            if first.has_happened() {
                return Ok((visitors, first));
            }
        }
        Ok((visitors, Time::NEVER))
    }

    async fn has_views(&self, user: &UserId) -> Result<bool> {
        let sql = format!("SELECT at FROM views WHERE {OF_USER} LIMIT 1");
        self.database.reader().await?.execute(Statement::new(sql, [user.value()])).await
    }
}

/// Finds the earliest repeat in each view's session, and the earliest throttled view in its burst.
/// If the status of one of those then changes, the next is queued in turn.
async fn next_in_line(
    connection: &mut Connection,
    views: &[&StoredView],
    due: Time,
) -> Result<Vec<(ViewKey, Time)>> {
    let sessions: BTreeSet<_> = views.iter().filter_map(|stored| stored.session()).collect();
    let bursts: BTreeSet<_> = views.iter().filter_map(|stored| stored.burst()).collect();
    let sessions = sessions.iter().map(|(topic, session)| vec![topic.value(), session.value()]);
    let groups: [(_, _, Vec<_>); 2] = [
        (OF_SESSION, ViewStatus::Repeat, sessions.collect()),
        (OF_BURST, ViewStatus::Throttled, bursts.iter().map(burst_values).collect()),
    ];
    let mut next = BTreeSet::new();
    for (group, status, rows) in groups {
        // As one text, since a subquery gives one column.
        let sql = format!(
            "SELECT coalesce((SELECT CAST(received_at AS TEXT) || ' ' || event_id FROM views
               WHERE {group} AND status = {} ORDER BY at LIMIT 1), '') FROM {{batch}}",
            status as i64
        );
        let found = connection.all(Statement::batch(sql, rows), |row| {
            let Some((received, id)) = row.text()?.split_once(' ') else { return Ok(None) };
            let received = Time(received.parse().map_err(DbError::corrupt)?);
            Ok(Some((received, EventId::new(id).map_err(DbError::corrupt)?)))
        });
        next.extend(found.await?.into_iter().flatten());
    }
    Ok(next.into_iter().map(|key| (key, due)).collect())
}

pub(super) fn queue(views: &[(ViewKey, Time)]) -> Statement<'_> {
    Statement::batch(
        update("views", VIEW_KEY, "recheck_at = column3"),
        views.iter().map(|(key, due)| key_values(key).into_iter().chain([due.value()]).collect()),
    )
}
