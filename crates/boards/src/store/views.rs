//! Views that are yet to be judged, what each of the others has added, and the totals.

use std::{collections::BTreeSet, time::Duration};

use upthread_db::{Cell, DbError, Result, Row, Statement, Value, delete, now, upsert};
use upthread_domain::{EventId, Time, TopicId, board::PeriodLabel, event::View};

use super::Work;
use crate::{Activity, BoardStore, OriginGroup};

pub(super) const ACTIVITY_KEY: &str = "topic_id, unit, period";
const TOTALS: &str = "views, visitors, dwell_millis, dwells, first_at";

pub(super) const VIEW_KEY: &str = "received_at, event_id";
pub(super) const VIEW_COLUMNS: &str =
    "received_at, event_id, at, network, topic_id, user_id, session,
    dwell_millis, recheck_at, erased, status, local_hour, visitor, added_dwell";

// Conditions that match the partial indexes. A view that waits for a recheck holds no place in its
// session or burst, since it will be judged as if it were new.
pub(super) const OF_SESSION: &str = "status >= 3 AND length(session) > 0 AND recheck_at = 0
    AND topic_id = column1 AND session = column2";
pub(super) const OF_BURST: &str = "status >= 2 AND network <> 0 AND recheck_at = 0
    AND topic_id = column1 AND network = column2 AND at >= column3 AND at < column4";
pub(super) const OF_HOUR: &str = "status >= 3 AND local_hour <> ''";

/// Whether a view's user is banned or erased.
pub(super) const IS_SANCTIONED: &str =
    "((SELECT 1 FROM users WHERE users.user_id = views.user_id AND standing <> 1) IS NOT NULL)";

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
    /// Adds its visitor and dwell, but no view, since its session already has one.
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
    /// It is deleted once its credit has been taken back.
    pub is_erased: bool,
    pub credit: Credit,
}

pub type ViewKey = (Time, EventId);

/// A topic, a network and a minute since 1970.
pub type Burst = (TopicId, i64, i64);

/// A topic, the name of a unit, and a period's label.
pub type ActivityKey = (TopicId, &'static str, PeriodLabel);

/// As [`ActivityKey`], with the first label and the last.
pub type ActivityRange<'a> = (&'a TopicId, &'static str, PeriodLabel, PeriodLabel);

impl StoredView {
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
    pub async fn uncounted_views(&self, limit: u32) -> Result<Vec<StoredView>> {
        let sql = format!(
            "SELECT {VIEW_COLUMNS} FROM views WHERE counted = 0 ORDER BY received_at LIMIT $1"
        );
        self.database.select(Statement::new(sql, [limit.value()]), read_view).await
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

    /// Calls `take` with the index of a range, and the label and activity of each period in it.
    /// They are not collected, since together they may be large.
    pub async fn activity(
        &self,
        ranges: &[ActivityRange<'_>],
        with_sketch: impl Fn(usize) -> bool,

        mut take: impl FnMut(usize, PeriodLabel, Activity) + Send,
    ) -> Result<()> {
        let sql = self.database.lookup(
            &format!("column1, period, {TOTALS}, CASE WHEN column6 = 1 THEN sketch ELSE '' END"),
            "activity",
            "topic_id = column2 AND unit = column3 AND period >= column4 AND period <= column5",
        );
        let rows = ranges.iter().enumerate().map(|(at, (topic, unit, first, last))| {
            let (at, with_sketch) = (Value::Int(at as i64), Value::Int(with_sketch(at).into()));
            vec![at, topic.value(), (*unit).into(), first.value(), last.value(), with_sketch]
        });
        let read = |row: &mut Row<'_>| {
            let (at, label) = (row.int()? as usize, row.get()?);
            let [views, visitors, dwell_millis, dwells] =
                [row.get()?, row.get()?, row.get()?, row.get()?];
            let (first, sketch) = (row.get()?, row.bytes()?.to_vec());
            take(at, label, Activity { views, visitors, dwell_millis, dwells, first, sketch });
            Ok(())
        };
        self.database.select(Statement::batch(sql, rows), read).await.map(drop)
    }
}

pub(super) fn statements(work: &Work) -> [Statement<'_>; 6] {
    fn key((topic, unit, period): &ActivityKey) -> Vec<Value<'_>> {
        vec![topic.value(), (*unit).into(), period.value()]
    }
    let (emptied, kept): (Vec<_>, Vec<_>) =
        work.activity.iter().partition(|(_, one)| [one.views, one.visitors, one.dwells] == [0; 3]);
    let kept = kept.into_iter().map(|(place, one)| {
        let totals = [&one.views, &one.visitors, &one.dwell_millis, &one.dwells].map(Cell::value);
        let rest = [one.first.value(), one.sketch[..].into()];
        key(place).into_iter().chain(totals).chain(rest).collect()
    });
    let erased = work.counted.iter().filter(|stored| stored.is_erased);
    let emptied = emptied.into_iter().map(|(place, _)| key(place));
    // A standing may have changed since it was read, and its job found nothing to queue.
    let recheck_at = format!(
        "CASE WHEN column3 > 0 AND (column3 = 1) <> {IS_SANCTIONED} THEN column7 ELSE 0 END"
    );
    [
        save_credits(&work.counted, &recheck_at),
        Statement::batch(delete("views", VIEW_KEY), erased.map(|stored| key_values(&stored.key))),
        super::rechecks::queue(&work.rechecks),
        work.visitor_keys.save(),
        Statement::batch(delete("activity", ACTIVITY_KEY), emptied),
        Statement::batch(upsert("activity", ACTIVITY_KEY, &format!("{TOTALS}, sketch")), kept),
    ]
}

/// `recheck_at` is SQL, in which `column3` is the new status and `column7` is the time.
pub(super) fn save_credits<'a>(views: &'a [StoredView], recheck_at: &str) -> Statement<'a> {
    let sql = format!(
        "UPDATE views SET counted = 1, failures = 0, status = column3, local_hour = column4, visitor = column5,
           added_dwell = column6, recheck_at = {recheck_at}
         FROM {{batch}} WHERE received_at = column1 AND event_id = column2"
    );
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
