//! Adds each view, once, to its topic's activity in the periods of its time.

use std::collections::{BTreeMap, HashSet};

use upthread_domain::{
    board::{Activity, Crowd, Period, Unit},
    event::View,
};
use upthread_scoring::Result;
use upthread_store::boards::{ActivityKey, Visit};
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use crate::visitors::Visitors;

const VIEWS_PER_STEP: u32 = 5000;

/// Each has five sketches of up to 64 KiB.
const TOPIC_HOURS_PER_STEP: usize = 200;

/// The unit of the one period that is all time.
pub(super) const ALL_TIME: &str = "all";

impl Step<'_> {
    pub async fn count_views(&mut self) -> Result<()> {
        let (calendar, limits) = (&self.boards.calendar, self.boards.visits);
        let mut visits = self.store.uncounted_views(VIEWS_PER_STEP.min(self.limit)).await?;
        let (waiting, mut hours) = (visits.len(), HashSet::new());
        visits.retain(|visit| {
            let hour = (visit.view.topic.clone(), calendar.period(Unit::Hour, visit.at).start);
            hours.contains(&hour) || (hours.len() < TOPIC_HOURS_PER_STEP && hours.insert(hour))
        });
        self.has_more = visits.len() < waiting || waiting == VIEWS_PER_STEP as usize;
        self.as_of = visits.first().map_or(self.as_of, |first| first.received);

        // Of a session or a burst, the earliest are those that count.
        visits.sort_by_key(|visit| visit.at);

        let long_enough = || visits.iter().filter(|visit| visit.view.dwell >= limits.min_visit);
        let marks: Vec<_> = long_enough()
            .flat_map(|visit| {
                [self.burst_mark(visit).map(|(mark, _)| mark), session_mark(&visit.view)]
            })
            .flatten()
            .collect();
        self.work.marks = self.store.view_marks(&marks).await?;
        let mut gains = BTreeMap::<ActivityKey, (Activity, Visitors)>::new();
        for visit @ Visit { view, at, .. } in long_enough() {
            if self.burst_mark(visit).is_some_and(|(mark, most)| self.count(mark) > most) {
                continue;
            }
            let is_page_view = session_mark(view).is_none_or(|mark| self.count(mark) == 1);
            let dwell = (view.dwell >= limits.min_dwell)
                .then(|| view.dwell.min(limits.max_dwell).as_millis() as u64);
            let gain = Activity {
                views: is_page_view.into(),
                dwell_millis: dwell.unwrap_or(0),
                dwells: dwell.is_some().into(),
                first: *at,
                ..Activity::default()
            };
            let periods = Unit::ALL.map(|unit| (unit.name(), calendar.period(unit, *at)));
            for (unit, period) in periods.into_iter().chain([(ALL_TIME, Period::all())]) {
                let (activity, visitors) =
                    gains.entry((view.topic.clone(), unit, period.label)).or_default();
                activity.add(&gain);
                visitor(view).into_iter().for_each(|hash| visitors.add(hash));
            }
            self.ask_scores(&view.topic, None, *at);
        }

        let (keys, mut totals): (Vec<_>, Vec<_>) = gains.into_iter().unzip();
        let ranges: Vec<_> = keys
            .iter()
            .map(|(topic, unit, period)| (topic, *unit, period.clone(), period.clone()))
            .collect();
        self.store
            .activity(
                &ranges,
                |_| true,
                |at, known| {
                    totals[at].0.add(&known);
                    totals[at].1.merge(Visitors::from_bytes(known.sketch));
                },
            )
            .await?;
        let totals = totals.into_iter().map(|(activity, visitors)| Activity {
            visitors: visitors.count(),
            sketch: visitors.to_bytes(),
            ..activity
        });
        (self.work.activity, self.work.counted) = (keys.into_iter().zip(totals).collect(), visits);
        Ok(())
    }

    /// Returns how many there have been, with this one.
    fn count(&mut self, mark: i64) -> u32 {
        let count = self.work.marks.entry(mark).or_default();
        *count = count.saturating_add(1);
        *count
    }

    /// With the most views that it may have.
    fn burst_mark(&self, Visit { network, view, at, .. }: &Visit) -> Option<(i64, u32)> {
        let fair_play = &self.boards.fair_play;
        let most = fair_play
            .network_views_per_minute
            .filter(|_| *network != 0 && !fair_play.allowed_networks.contains(network))?;
        Some((
            hash(&format!("burst\0{}\0{network}\0{}", view.topic, Crowd::minute(*at)))
                .cast_signed(),
            most,
        ))
    }
}

fn session_mark(view: &View) -> Option<i64> {
    (!view.session.is_empty())
        .then(|| hash(&format!("session\0{}\0{}", view.topic, view.session)).cast_signed())
}

fn visitor(view: &View) -> Option<u64> {
    let anonymous = || (!view.session.is_empty()).then(|| hash(&format!("\0{}", view.session)));
    view.user.as_ref().map(|user| hash(user.as_str())).or_else(anonymous)
}

fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}
