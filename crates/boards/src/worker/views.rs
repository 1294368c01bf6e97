//! Adds each view, once, to its topic's activity in the periods of its time, and takes it back
//! while its user is banned.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use upthread_api::Result;
use upthread_domain::{
    Time, TopicId,
    calendar::{Period, Unit},
};

use super::Step;
use crate::{
    Activity, ActivityKey, ViewStatus, Visit,
    credit::{Pass, judge},
    visitors::{Visitors, labels_within},
};

const VIEWS_PER_STEP: u32 = 5000;
const RECHECKS_PER_STEP: u32 = 1000;

/// Each has five sketches of up to 64 KiB.
const TOPIC_HOURS_PER_STEP: usize = 200;

/// Each also reads the sketches of its day's hours, its month's days and all months.
const RECHECKED_HOURS_PER_STEP: usize = 25;

/// The unit of the one period that is all time.
pub(super) const ALL_TIME: &str = "all";

/// Shortest first, each with the unit that it is made of. `None` is all time.
const LEVELS: [(Option<Unit>, Option<Unit>); 5] = [
    (Some(Unit::Hour), None),
    (Some(Unit::Day), Some(Unit::Hour)),
    (Some(Unit::Week), Some(Unit::Day)),
    (Some(Unit::Month), Some(Unit::Day)),
    (None, Some(Unit::Month)),
];

/// What a step does to a topic's activity in one period.
struct Change {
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
struct Changes {
    periods: BTreeMap<ActivityKey, Change>,
    /// By topic and hour, since when its scores have been out of date.
    stale: BTreeMap<(TopicId, Time), Time>,
}

impl Step<'_> {
    pub async fn count_views(&mut self) -> Result<()> {
        let limit = RECHECKS_PER_STEP.min(self.limit);
        let rechecks = self.store.views_to_recheck(limit).await?;
        let mut visits = self.limit_hours(rechecks, limit, RECHECKED_HOURS_PER_STEP);
        let limit = VIEWS_PER_STEP.min(self.limit.saturating_sub(visits.len() as u32));
        let new = self.store.uncounted_views(limit).await?;
        visits.extend(self.limit_hours(new, limit, TOPIC_HOURS_PER_STEP));
        if visits.is_empty() {
            return Ok(());
        }
        // Of a session or a burst, the earliest are those that count.
        visits.sort_by_key(|visit| visit.at);

        let mut changes = Changes::default();
        let before: Vec<_> = visits.iter().map(|visit| visit.credit.status).collect();
        visits.iter().for_each(|visit| self.note(&mut changes, visit, |change| &mut change.lost));
        self.work.visitor_keys = judge(self.store, self.boards, &mut visits, Pass::Live).await?;
        visits.iter().for_each(|visit| self.note(&mut changes, visit, |change| &mut change.gained));

        let moved: Vec<_> = (visits.iter().zip(before))
            .filter(|(visit, was)| *was >= ViewStatus::Throttled && *was != visit.credit.status)
            .map(|(visit, _)| visit)
            .collect();
        if let Some(due) = moved.iter().map(|visit| visit.due).min() {
            self.work.rechecks = self.store.views_next_in_line(&moved, due).await?;
            self.has_more |= !self.work.rechecks.is_empty();
        }
        for (unit, parts) in LEVELS {
            let name = unit.map_or(ALL_TIME, Unit::name);
            let level = changes.periods.extract_if(.., |key, _| key.1 == name).collect();
            self.apply(level, parts).await?;
        }

        // Each hour has its own time, so that a ban does not reach a period that closed before it.
        // Of two requests for one score the later stands, so the earliest time goes last.
        let mut stale = Vec::from_iter(changes.stale);
        stale.sort_by_key(|(_, since)| Reverse(*since));
        for ((topic, hour), since) in stale {
            self.as_of = since;
            self.ask_scores(&topic, None, hour);
        }
        self.work.counted = visits;
        Ok(())
    }

    /// Keeps those of the first so many topics' hours. `asked` is how many were asked for.
    fn limit_hours(&mut self, mut visits: Vec<Visit>, asked: u32, most: usize) -> Vec<Visit> {
        let (waiting, mut hours) = (visits.len(), HashSet::new());
        visits.retain(|visit| {
            let hour =
                (visit.view.topic.clone(), self.boards.calendar.period(Unit::Hour, visit.at).start);
            hours.contains(&hour) || (hours.len() < most && hours.insert(hour))
        });
        self.has_more |= visits.len() < waiting || waiting == asked as usize;
        visits
    }

    /// Puts a view's credit on one side of the change to each of its periods.
    fn note(&self, changes: &mut Changes, visit: &Visit, side: fn(&mut Change) -> &mut Views) {
        let Visit { view, credit, .. } = visit;
        let Some(hour) = Unit::Hour.parse(&credit.hour) else { return };
        let totals = Activity {
            views: (credit.status == ViewStatus::Counted).into(),
            dwell_millis: credit.dwell_millis.unwrap_or(0),
            dwells: credit.dwell_millis.is_some().into(),
            first: visit.at,
            ..Activity::default()
        };
        for (unit, _) in LEVELS {
            let period = unit.map_or_else(Period::all, |unit| unit.at(hour.start));
            let key = (view.topic.clone(), unit.map_or(ALL_TIME, Unit::name), period.label.clone());
            let (gained, lost) = Default::default();
            let views = side(changes.periods.entry(key).or_insert(Change { period, gained, lost }));
            views.totals.add(&totals);
            views.visitors.extend(credit.visitor);
        }
        let start = self.boards.calendar.times(&hour).start;
        let since = changes.stale.entry((view.topic.clone(), start)).or_insert(visit.due);
        *since = visit.due.min(*since);
    }

    /// Works out the new activity of periods of one unit. Their `parts` are worked out already.
    async fn apply(
        &mut self,
        changes: Vec<(ActivityKey, Change)>,
        parts: Option<Unit>,
    ) -> Result<()> {
        let ranges: Vec<_> = changes
            .iter()
            .map(|((topic, unit, period), _)| (topic, *unit, period.clone(), period.clone()))
            .collect();
        let mut stored = vec![Activity::default(); ranges.len()];
        self.store.activity(&ranges, |_| true, |at, known| stored[at] = known).await?;

        for ((key, Change { period, gained, lost }), mut activity) in
            changes.into_iter().zip(stored)
        {
            let mut visitors = Visitors::from_bytes(std::mem::take(&mut activity.sketch));
            if lost.totals.first.has_happened() {
                let (rest, first) = self.rest(&key.0, &period, parts, &lost.visitors).await?;
                visitors.remove(&lost.visitors, &rest);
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
                visitors.merge(Visitors::Few(gained.visitors));
            }
            (activity.visitors, activity.sketch) = (visitors.count(), visitors.to_bytes());
            self.work.activity.insert(key, activity);
        }
        Ok(())
    }

    /// A period's visitors and first view without those that have left. Neither can be subtracted,
    /// so they come from its parts or, for an hour, from its views.
    async fn rest(
        &self,
        topic: &TopicId,
        period: &Period,
        parts: Option<Unit>,
        left: &BTreeSet<u64>,
    ) -> Result<(Visitors, Time)> {
        let Some(unit) = parts else {
            let (visitors, first) = self.store.rest_of_hour(topic, &period.label, left).await?;
            return Ok((Visitors::Few(visitors), first));
        };
        let (from, to) = labels_within(period, unit);
        let (mut visitors, mut first) = (Visitors::default(), Time::NEVER);
        let mut add = |part: Activity| {
            if [part.views, part.visitors, part.dwells] != [0; 3] {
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
        self.store
            .labelled_activity(&[(topic, unit.name(), from, to)], |_| true, unchanged)
            .await?;
        Ok((visitors, first))
    }
}
