//! Adds each view, once, to its topic's activity in the periods of its time, and takes it back
//! while its user is banned.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use upthread_api::Result;
use upthread_domain::{
    Time, TopicId,
    calendar::{Period, Schedule, Unit},
};

use super::Step;
use crate::{
    ALL_TIME, Activity, ActivityKey, Partition, StoredView, ViewStatus,
    credit::{Pass, judge},
    visitors::{Visitors, labels_within},
};

const VIEWS_PER_STEP: u32 = 5000;
const RECHECKS_PER_STEP: u32 = 1000;

/// Each topic's hour reads up to five sketches of up to 64 KiB.
const TOPIC_HOURS_PER_STEP: usize = 600;

/// Each rechecked hour also reads the sketches of all its topic's days.
const RECHECKED_HOURS_PER_STEP: usize = 25;

/// A sketch is written again once this many bytes of hashes have been added to its end.
const MOST_APPENDED: usize = 512;

/// Shortest first. `None` is all time.
const UNITS: [Option<Unit>; 5] =
    [Some(Unit::Hour), Some(Unit::Day), Some(Unit::Week), Some(Unit::Month), None];

/// What a step does to a topic's activity in one period.
struct ActivityDelta {
    period: Period,
    gained: Views,
    lost: Views,
}

#[derive(Default)]
struct Views {
    totals: Activity,
    visitors: BTreeSet<u64>,
}

#[derive(Default)]
struct ActivityDeltas {
    periods: BTreeMap<ActivityKey, ActivityDelta>,
    /// By topic and hour, since when its scores have been out of date.
    stale: BTreeMap<(TopicId, Time), Time>,
}

impl Step<'_> {
    pub async fn count_views(&mut self) -> Result<()> {
        let limit = RECHECKS_PER_STEP.min(self.limit);
        let rechecks = self.store.views_to_recheck(self.held, limit).await?;
        let mut views = self.limit_hours(rechecks, limit, RECHECKED_HOURS_PER_STEP);
        let limit = VIEWS_PER_STEP.min(self.limit.saturating_sub(views.len() as u32));
        let new = self.store.uncounted_views(self.held, limit).await?;
        views.extend(self.limit_hours(new, limit, TOPIC_HOURS_PER_STEP));
        if views.is_empty() {
            return Ok(());
        }
        self.keep_to(views.iter().map(|stored| Partition::of(stored.view.topic.as_str())));
        // Of a session or a burst, the earliest are those that count.
        views.sort_by_key(|stored| stored.at);

        let mut deltas = ActivityDeltas::default();
        let before: Vec<_> = views.iter().map(|stored| stored.credit.status).collect();
        // Rows that no board reads any more get no new views, but bans still reach them.
        let kept = Vec::from_iter(UNITS.into_iter().filter(|unit| self.keeps(*unit)));
        let units = |was| if was == ViewStatus::Ignored { &kept[..] } else { &UNITS };
        for (view, was) in views.iter().zip(&before) {
            self.add_credit(&mut deltas, view, units(*was), |delta| &mut delta.lost);
        }
        self.work.visitor_keys = judge(self.store, self.boards, &mut views, Pass::Live).await?;
        for (view, was) in views.iter().zip(&before) {
            self.add_credit(&mut deltas, view, units(*was), |delta| &mut delta.gained);
        }

        let moved: Vec<_> = (views.iter().zip(before))
            .filter(|(stored, was)| *was >= ViewStatus::Throttled && *was != stored.credit.status)
            .map(|(stored, _)| stored)
            .collect();
        if let Some(due) = moved.iter().map(|stored| stored.due).min() {
            self.work.rechecks = self.store.views_next_in_line(&moved, due).await?;
            self.has_more |= !self.work.rechecks.is_empty();
        }
        for unit in UNITS {
            let name = unit.map_or(ALL_TIME, Unit::name);
            let level = deltas.periods.extract_if(.., |key, _| key.1 == name).collect();
            self.apply(level, unit).await?;
        }

        // Each hour has its own time, so that a ban does not reach a period that closed before it.
        // Of two requests for one score the later stands, so the earliest time goes last.
        let mut stale = Vec::from_iter(deltas.stale);
        stale.sort_by_key(|(_, since)| Reverse(*since));
        for ((topic, hour), since) in stale {
            self.as_of = since;
            self.ask_scores(&topic, None, hour);
        }
        self.work.counted = views;
        Ok(())
    }

    /// Whether some hot list reads activity by this unit.
    pub fn reads(&self, unit: Unit) -> bool {
        self.hot_lists().any(|board| match board.schedule {
            Schedule::All => false,
            Schedule::Every(own) => own == unit,
            Schedule::Seasons(_) => unit == Unit::Day,
            Schedule::Window(_) => unit == Unit::Hour,
        })
    }

    /// All time is always kept, and days are needed to take a visitor out of it.
    fn keeps(&self, unit: Option<Unit>) -> bool {
        unit.is_none_or(|unit| unit == Unit::Day || self.reads(unit))
    }

    /// Keeps the views of the first `most` pairs of topic and hour. `asked` is the query's limit.
    fn limit_hours(
        &mut self,
        mut views: Vec<StoredView>,
        asked: u32,
        most: usize,
    ) -> Vec<StoredView> {
        let (waiting, mut hours) = (views.len(), HashSet::new());
        views.retain(|stored| {
            let start = self.boards.calendar.period(Unit::Hour, stored.at).start;
            let hour = (stored.view.topic.clone(), start);
            hours.contains(&hour) || (hours.len() < most && hours.insert(hour))
        });
        self.has_more |= views.len() < waiting || waiting == asked as usize;
        views
    }

    /// Adds a view's credit to the gains or the losses of each period that holds it.
    fn add_credit(
        &self,
        deltas: &mut ActivityDeltas,
        stored: &StoredView,
        units: &[Option<Unit>],
        side: fn(&mut ActivityDelta) -> &mut Views,
    ) {
        let StoredView { view, credit, .. } = stored;
        let Some(hour) = Unit::Hour.parse(&credit.hour) else { return };
        let totals = stored.totals();
        for unit in units {
            let period = unit.map_or_else(Period::all, |unit| unit.at(hour.start));
            let key = (view.topic.clone(), unit.map_or(ALL_TIME, Unit::name), period.label.clone());
            let (gained, lost) = Default::default();
            let views =
                side(deltas.periods.entry(key).or_insert(ActivityDelta { period, gained, lost }));
            views.totals.add(&totals);
            views.visitors.extend(credit.visitor);
        }
        let start = self.boards.calendar.times(&hour).start;
        let since = deltas.stale.entry((view.topic.clone(), start)).or_insert(stored.due);
        *since = stored.due.min(*since);
    }

    /// Works out the new activity of periods of one unit. Shorter ones are worked out already.
    async fn apply(
        &mut self,
        deltas: Vec<(ActivityKey, ActivityDelta)>,
        unit: Option<Unit>,
    ) -> Result<()> {
        let ranges: Vec<_> = deltas
            .iter()
            .map(|((topic, unit, period), _)| (topic, *unit, period.clone(), period.clone()))
            .collect();
        let mut stored = vec![Activity::default(); ranges.len()];
        self.store.activity(&ranges, |_| true, |at, _, known| stored[at] = known).await?;

        for ((key, ActivityDelta { period, gained, lost }), mut activity) in
            deltas.into_iter().zip(stored)
        {
            if activity.is_empty() && !self.keeps(unit) {
                continue;
            }
            let mut visitors = Visitors::from_bytes(activity.sketch.clone());
            if lost.totals.first.has_happened() {
                let (rest, first) = self.rest(&key.0, &period, unit, &lost.visitors).await?;
                visitors.remove(&lost.visitors, &rest);
                activity.appended = None;
                activity.views = activity.views.saturating_sub(lost.totals.views);
                activity.dwells = activity.dwells.saturating_sub(lost.totals.dwells);
                activity.dwell_millis =
                    activity.dwell_millis.saturating_sub(lost.totals.dwell_millis);
                if lost.totals.first <= activity.first && first.has_happened() {
                    activity.first = first;
                }
            }
            if gained.totals.first.has_happened() {
                activity.add(&gained.totals);
            }
            // A sketch may be 64 KiB, and a database writes all of a value that changes.
            let new = gained.visitors.into_iter().filter(|hash| !visitors.may_contain(*hash));
            let new = Visitors::Few(new.collect());
            let bytes = new.to_bytes();
            visitors.merge(new);
            activity.appended = activity
                .appended
                .map(|known| known + bytes.len())
                .filter(|all| *all <= MOST_APPENDED);
            match activity.appended {
                Some(_) => activity.sketch.extend(&bytes),
                None => activity.sketch = visitors.to_bytes(),
            }
            if activity.appended.is_none() || !bytes.is_empty() {
                activity.visitors = visitors.count();
            }
            self.work.activity.insert(key, activity);
        }
        Ok(())
    }

    /// A period's visitors and first view without those that have left. Neither can be subtracted,
    /// so they come from its days or, for a day or an hour, from its views.
    async fn rest(
        &self,
        topic: &TopicId,
        period: &Period,
        unit: Option<Unit>,
        left: &BTreeSet<u64>,
    ) -> Result<(Visitors, Time)> {
        if matches!(unit, Some(Unit::Hour | Unit::Day)) {
            let hours = Vec::from_iter(Unit::Hour.overlapping(period).map(|hour| hour.label));
            let (visitors, first) = self.store.rest_of_hours(topic, &hours, left).await?;
            return Ok((Visitors::Few(visitors), first));
        }
        let unit = Unit::Day;
        let (from, to) = labels_within(period, unit);
        let (mut visitors, mut first) = (Visitors::default(), Time::NEVER);
        let mut add = |part: Activity| {
            if !part.is_empty() {
                first = first.or_earlier(part.first);
                visitors.merge(Visitors::from_bytes(part.sketch));
            }
        };
        let changed = &self.work.activity;
        for ((of, name, label), part) in changed {
            if (of, *name) == (topic, unit.name()) && (&from..=&to).contains(&label) {
                add(part.clone());
            }
        }
        let unchanged = |_, label, part| {
            if !changed.contains_key(&(topic.clone(), unit.name(), label)) {
                add(part);
            }
        };
        self.store.activity(&[(topic, unit.name(), from, to)], |_| true, unchanged).await?;
        Ok((visitors, first))
    }
}
