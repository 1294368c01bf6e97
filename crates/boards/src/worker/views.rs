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
    Activity, ActivityKey, StoredView, ViewStatus,
    credit::{Pass, judge},
    visitors::{Visitors, labels_within},
};

const VIEWS_PER_STEP: u32 = 5000;
const RECHECKS_PER_STEP: u32 = 1000;

/// Each topic's hour touches five sketches of up to 64 KiB.
const TOPIC_HOURS_PER_STEP: usize = 200;

/// Each rechecked hour also reads the sketches of its day's hours, its month's days and all months.
const RECHECKED_HOURS_PER_STEP: usize = 25;

/// The unit of the one period that is all time.
pub(crate) const ALL_TIME: &str = "all";

/// Shortest first, each with the unit that it is made of. `None` is all time.
const LEVELS: [(Option<Unit>, Option<Unit>); 5] = [
    (Some(Unit::Hour), None),
    (Some(Unit::Day), Some(Unit::Hour)),
    (Some(Unit::Week), Some(Unit::Day)),
    (Some(Unit::Month), Some(Unit::Day)),
    (None, Some(Unit::Month)),
];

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
        let rechecks = self.store.views_to_recheck(limit).await?;
        let mut views = self.limit_hours(rechecks, limit, RECHECKED_HOURS_PER_STEP);
        let limit = VIEWS_PER_STEP.min(self.limit.saturating_sub(views.len() as u32));
        let new = self.store.uncounted_views(limit).await?;
        views.extend(self.limit_hours(new, limit, TOPIC_HOURS_PER_STEP));
        if views.is_empty() {
            return Ok(());
        }
        // Of a session or a burst, the earliest are those that count.
        views.sort_by_key(|stored| stored.at);

        let mut deltas = ActivityDeltas::default();
        let before: Vec<_> = views.iter().map(|stored| stored.credit.status).collect();
        views.iter().for_each(|one| self.add_credit(&mut deltas, one, |delta| &mut delta.lost));
        self.work.visitor_keys = judge(self.store, self.boards, &mut views, Pass::Live).await?;
        views.iter().for_each(|one| self.add_credit(&mut deltas, one, |delta| &mut delta.gained));

        let moved: Vec<_> = (views.iter().zip(before))
            .filter(|(stored, was)| *was >= ViewStatus::Throttled && *was != stored.credit.status)
            .map(|(stored, _)| stored)
            .collect();
        if let Some(due) = moved.iter().map(|stored| stored.due).min() {
            self.work.rechecks = self.store.views_next_in_line(&moved, due).await?;
            self.has_more |= !self.work.rechecks.is_empty();
        }
        for (unit, parts) in LEVELS {
            let name = unit.map_or(ALL_TIME, Unit::name);
            let level = deltas.periods.extract_if(.., |key, _| key.1 == name).collect();
            self.apply(level, parts).await?;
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
        side: fn(&mut ActivityDelta) -> &mut Views,
    ) {
        let StoredView { view, credit, .. } = stored;
        let Some(hour) = Unit::Hour.parse(&credit.hour) else { return };
        let totals = Activity {
            views: (credit.status == ViewStatus::Counted).into(),
            dwell_millis: credit.dwell_millis.unwrap_or(0),
            dwells: credit.dwell_millis.is_some().into(),
            first: stored.at,
            ..Activity::default()
        };
        for (unit, _) in LEVELS {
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

    /// Works out the new activity of periods of one unit. Their `parts` are worked out already.
    async fn apply(
        &mut self,
        deltas: Vec<(ActivityKey, ActivityDelta)>,
        parts: Option<Unit>,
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
        self.store.activity(&[(topic, unit.name(), from, to)], |_| true, unchanged).await?;
        Ok((visitors, first))
    }
}
