//! Views that are yet to be judged, and what each of the others has added.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use upthread_db::{Cell, DbError, Result, Row, Statement, Value, now, update};
use upthread_domain::{EventId, Time, TopicId, UserId, board::PeriodLabel, event::View};

use super::Work;
use crate::{Activity, BoardStore, OriginGroup, Partition, Partitions};

/// The two queues of views, each in the order in which it is taken.
pub(super) const UNCOUNTED: &str = "views WHERE counted = 0 ORDER BY received_at";
pub(super) const WAITING_RECHECKS: &str =
    "views WHERE recheck_at > 0 AND counted = 1 ORDER BY recheck_at";

/// How far a worker looks into a queue that it shares.
const SHARED_WINDOW: u32 = 5000;

pub(super) const VIEW_KEY: &str = "received_at, event_id";
pub(super) const VIEW_COLUMNS: &str =
    "received_at, event_id, at, network, topic_id, user_id, session,
    dwell_millis, scroll_permille, recheck_at, erased, status, local_hour, visitor, added_dwell";

// Conditions that match the partial indexes. A view that waits for a recheck holds no place in its
// session or burst, since it will be judged as if it were new.
pub(super) const OF_SESSION: &str = "status >= 3 AND length(session) > 0 AND recheck_at = 0
    AND topic_id = column1 AND session = column2";
pub(super) const OF_BURST: &str = "status >= 2 AND network <> 0 AND recheck_at = 0
    AND topic_id = column1 AND network = column2 AND at >= column3 AND at < column4";
pub(super) const OF_HOUR: &str = "status >= 3 AND local_hour <> ''";

/// Whether a view's user is banned or erased.
pub(super) const IS_SANCTIONED: &str =
    "((SELECT 1 FROM sanctions WHERE sanctions.user_id = views.user_id) IS NOT NULL)";

/// A visitor's hash is stored with these low bits first, so that those of one register of a
/// HyperLogLog are a range of the index.
pub const REGISTER_BITS: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViewStatus {
    /// Too short, or not judged yet.
    #[default]
    Ignored = 0,
    /// Its user is banned or erased.
    Withheld = 1,
    /// Its network was past the limit.
    Throttled = 2,
    /// Adds its visitor and dwell, but no view, since its session or its user already has one.
    Repeat = 3,
    Counted = 4,
}

/// What a view has added to its topic's activity, so that exactly that can be taken back.
#[derive(Clone, Debug, Default)]
pub struct Credit {
    pub status: ViewStatus,
    /// The label of its hour, in the time zone that was set. Empty if it added nothing.
    pub hour: PeriodLabel,
    pub visitor: Option<u64>,
    pub dwell_millis: Option<u64>,
}

pub struct StoredView {
    pub(super) key: ViewKey,
    /// When it came or, if later, was queued for a recheck.
    pub due: Time,
    pub at: Time,
    pub network: i64,
    pub view: View,
    /// It names nobody. Once its credit is taken back it stays, blank, so that an import of an
    /// earlier export can't have that taken back again.
    pub is_erased: bool,
    pub credit: Credit,
}

pub type ViewKey = (Time, EventId);

/// A topic, a network and a minute since 1970.
pub type Burst = (TopicId, i64, i64);

impl StoredView {
    /// What it has added to each of its periods, but for its visitor.
    pub fn totals(&self) -> Activity {
        Activity {
            views: (self.credit.status == ViewStatus::Counted).into(),
            dwell_millis: self.credit.dwell_millis.unwrap_or(0),
            dwells: self.credit.dwell_millis.is_some().into(),
            first: self.at,
            ..Activity::default()
        }
    }

    pub fn session(&self) -> Option<(TopicId, String)> {
        let View { topic, session, .. } = &self.view;
        (!session.is_empty()).then(|| (topic.clone(), session.clone()))
    }

    pub fn burst(&self) -> Option<Burst> {
        (self.network != 0)
            .then(|| (self.view.topic.clone(), self.network, OriginGroup::minute(self.at)))
    }
}

impl BoardStore {
    /// The views that have not been judged, in order of arrival.
    pub async fn uncounted_views(&self, held: Partitions, limit: u32) -> Result<Vec<StoredView>> {
        self.first_views(UNCOUNTED, held, limit, read_view).await
    }

    /// The views that have waited longest to be judged again.
    pub async fn views_to_recheck(&self, held: Partitions, limit: u32) -> Result<Vec<StoredView>> {
        self.first_views(WAITING_RECHECKS, held, limit, read_view).await
    }

    /// Reads the first of a queue's views that are in these partitions. SQL can't tell which those are.
    pub(super) async fn first_views<T: Send>(
        &self,
        queue: &str,
        held: Partitions,
        limit: u32,
        read: impl Fn(&mut Row<'_>) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let window = if held == Partitions::ALL { limit } else { SHARED_WINDOW };
        let (sql, mut found) =
            (format!("SELECT topic_id, {VIEW_COLUMNS} FROM {queue} LIMIT $1"), Vec::new());
        let take = |row: &mut Row<'_>| {
            let partition = Partition::of(&String::from_utf8_lossy(row.bytes()?));
            if found.len() < limit as usize && held.contains(partition) {
                found.push(read(row)?);
            }
            Ok(())
        };
        self.database.select(Statement::new(sql, [window.value()]), take).await?;
        Ok(found)
    }

    /// For each topic, user and range of time, the times of the user's views that count in it.
    pub async fn counted_views_of(
        &self,
        readers: &[(&TopicId, &UserId, Range<Time>)],
    ) -> Result<Vec<(TopicId, UserId, Time)>> {
        let counted = "status = 4 AND user_id > '' AND topic_id = column1 AND user_id = column2
            AND at >= column3 AND at < column4 AND recheck_at = 0";
        let sql = self.database.lookup("topic_id, user_id, at", "views", counted);
        let rows = readers.iter().map(|(topic, user, times)| {
            vec![topic.value(), user.value(), times.start.value(), times.end.value()]
        });
        let read = |row: &mut Row<'_>| Ok((row.get()?, row.get()?, row.get()?));
        self.database.select(Statement::batch(sql, rows), read).await
    }

    /// Which of these sessions already have a counted view.
    pub async fn counted_sessions(
        &self,
        sessions: &BTreeSet<(TopicId, String)>,
    ) -> Result<Vec<(TopicId, String)>> {
        let counted = format!("{OF_SESSION} AND status = 4");
        let sql = self.database.lookup("topic_id, session", "views", &counted);
        let rows = sessions.iter().map(|(topic, session)| vec![topic.value(), session.value()]);
        self.database.select(Statement::batch(sql, rows), |row| Ok((row.get()?, row.get()?))).await
    }

    /// How many views count in each burst.
    pub async fn burst_sizes(&self, bursts: &BTreeSet<Burst>) -> Result<Vec<(Burst, u64)>> {
        let sql = format!(
            "SELECT column1, column2, column3,
               (SELECT count(*) FROM views WHERE {OF_BURST} AND status IN (3, 4)) FROM {{batch}}"
        );
        let read = |row: &mut Row<'_>| {
            Ok(((row.get()?, row.get()?, OriginGroup::minute(row.get()?)), row.get()?))
        };
        self.database.select(Statement::batch(sql, bursts.iter().map(burst_values)), read).await
    }
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 3] {
    let erased = work.counted.iter().filter(|stored| stored.is_erased);
    // A standing may have changed since it was read, and its job found nothing to queue.
    let recheck_at = format!(
        "CASE WHEN column3 > 0 AND (column3 = 1) <> {IS_SANCTIONED} THEN column7 ELSE 0 END"
    );
    [
        save_credits(&work.counted, &recheck_at),
        Statement::batch(
            update("views", VIEW_KEY, "topic_id = '', at = 0"),
            erased.map(|stored| key_values(&stored.key)),
        ),
        super::rechecks::queue(&work.rechecks),
    ]
}

/// `recheck_at` is SQL, in which `column3` is the new status and `column7` is the time.
pub(super) fn save_credits<'a>(views: &'a [StoredView], recheck_at: &str) -> Statement<'a> {
    let set = format!(
        "counted = 1, failures = 0, status = column3, local_hour = column4, visitor = column5,
         added_dwell = column6, recheck_at = {recheck_at}"
    );
    let sql = update("views", VIEW_KEY, set);
    let now = now();
    let row = |StoredView { key, credit, .. }: &'a StoredView| {
        key_values(key).into_iter().chain(credit.values()).chain([now.0.into()]).collect()
    };
    Statement::batch(sql, views.iter().map(row))
}

impl Credit {
    pub(super) fn values(&self) -> [Value<'_>; 4] {
        [
            (self.status as i64).into(),
            self.hour.value(),
            self.visitor.map_or(0, stored_visitor).into(),
            self.dwell_millis.map_or(-1, u64::cast_signed).into(),
        ]
    }
}

pub(super) fn stored_visitor(hash: u64) -> i64 {
    hash.rotate_right(REGISTER_BITS).cast_signed()
}

pub(super) fn read_visitor(row: &mut Row<'_>) -> Result<Option<u64>> {
    Ok(Some(row.int()?.cast_unsigned().rotate_left(REGISTER_BITS)).filter(|hash| *hash != 0))
}

pub(super) fn key_values((received, id): &ViewKey) -> Vec<Value<'_>> {
    vec![received.value(), id.value()]
}

pub(super) fn burst_values((topic, network, minute): &Burst) -> Vec<Value<'_>> {
    let times = OriginGroup::times(*minute);
    vec![topic.value(), network.value(), times.start.0.into(), times.end.0.into()]
}

pub(super) fn read_view(row: &mut Row<'_>) -> Result<StoredView> {
    use ViewStatus::{Counted, Ignored, Repeat, Throttled, Withheld};
    let status = |number| {
        let known = [Ignored, Withheld, Throttled, Repeat, Counted];
        let status = known.into_iter().find(|status| *status as i64 == number);
        status.ok_or_else(|| DbError::corrupt(format!("{number} as a view's status")))
    };
    let key: ViewKey = (row.get()?, row.get()?);
    Ok(StoredView {
        at: row.get()?,
        network: row.get()?,
        view: View {
            topic: row.get()?,
            user: row.get()?,
            session: row.get()?,
            dwell: Duration::from_millis(row.get()?),
            scroll_permille: row.get()?,
            treatment: None,
        },
        due: key.0.max(row.get()?),
        is_erased: row.get()?,
        credit: Credit {
            status: status(row.int()?)?,
            hour: row.get()?,
            visitor: read_visitor(row)?,
            dwell_millis: u64::try_from(row.int()?).ok(),
        },
        key,
    })
}
