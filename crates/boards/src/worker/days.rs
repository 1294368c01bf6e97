//! Keeps a topic's activity to the periods that boards read: it works out those that a new board
//! needs from what remains, and drops a day once its views have expired.

use std::collections::{BTreeMap, BTreeSet};

use upthread_api::Result;
use upthread_db::now;
use upthread_domain::{
    TopicId,
    board::PeriodLabel,
    calendar::{Period, Schedule, Unit},
};

use super::Step;
use crate::{
    Activity, BoardTask, BoardTaskKind, DayKey,
    visitors::{Visitors, labels_within},
};

const DAYS_PER_STEP: u32 = 50;

/// The label of the one row into which a topic's retired days are merged.
const RETIRED: &str = "";

#[derive(Default)]
struct Sum {
    totals: Activity,
    visitors: Visitors,
}

impl Sum {
    fn add(&mut self, part: Activity) {
        self.totals.add(&part);
        self.visitors.merge(Visitors::from_bytes(part.sketch));
    }

    fn into_activity(self) -> Activity {
        Activity {
            visitors: self.visitors.count(),
            sketch: self.visitors.to_bytes(),
            ..self.totals
        }
    }
}

impl Step<'_> {
    pub async fn tend_days(&mut self) -> Result<()> {
        let due = self.claim(BoardTaskKind::Day, DAYS_PER_STEP).await?;
        let (mut retiring, mut filled) = (Vec::new(), BTreeSet::new());
        for due in &due {
            self.finish(due);
            match &due.task {
                BoardTask::Retire(key) => retiring.push(key),
                BoardTask::Fill(key) => self.fill(key, &mut filled).await?,
                _ => {}
            }
        }
        let mut by_topic = BTreeMap::<_, Vec<_>>::new();
        for DayKey { topic, day } in self.store.days_without_views(&retiring).await? {
            by_topic.entry(topic).or_default().extend(Unit::Day.parse(&day));
        }
        for (topic, days) in by_topic {
            self.retire(&topic, &days).await?;
        }
        Ok(())
    }

    /// The units that boards read, and that are not kept in any case.
    pub fn units_to_fill(&self) -> impl Iterator<Item = Unit> {
        [Unit::Hour, Unit::Week, Unit::Month].into_iter().filter(|unit| self.reads(*unit))
    }

    /// Hours come from the day's views, and weeks and months from their days. A row that has more
    /// than those can show is left as it is. `filled` has the periods that the step has done.
    async fn fill<'k>(
        &mut self,
        key: &'k DayKey,
        filled: &mut BTreeSet<(&'k TopicId, PeriodLabel)>,
    ) -> Result<()> {
        let (topic, Some(day)) = (&key.topic, Unit::Day.parse(&key.day)) else { return Ok(()) };
        for unit in Vec::from_iter(self.units_to_fill()) {
            let (mut sums, period) = (BTreeMap::<_, Sum>::new(), unit.at(day.start));
            if unit == Unit::Hour {
                let views = self.store.views_on(key, |view| {
                    let sum = sums.entry(view.credit.hour.clone()).or_default();
                    sum.totals.add(&view.totals());
                    view.credit.visitor.into_iter().for_each(|hash| sum.visitors.add(hash));
                });
                views.await?;
            } else if filled.insert((topic, period.label.clone())) {
                let sum = sums.entry(period.label.clone()).or_default();
                let (first, last) = labels_within(&period, Unit::Day);
                let days = [(topic, Unit::Day.name(), first, last)];
                self.store.activity(&days, |_| true, |_, _, part| sum.add(part)).await?;
            }

            let (first, last) = labels_within(&day, unit);
            let known = |_, label, known: Activity| {
                let amount = |one: &Activity| (one.views, one.dwells);
                sums.retain(|own, sum| *own != label || amount(&sum.totals) > amount(&known));
            };
            self.store.activity(&[(topic, unit.name(), first, last)], |_| false, known).await?;
            if !sums.is_empty() {
                self.ask_scores_within(topic, None, &day);
            }
            for (label, sum) in sums {
                self.work.activity.insert((topic.clone(), unit.name(), label), sum.into_activity());
            }
        }
        Ok(())
    }

    /// Their visitors are still needed, to tell who remains when another is taken out of all time.
    async fn retire(&mut self, topic: &TopicId, days: &[Period]) -> Result<()> {
        let mut ranges = Vec::new();
        if ![Unit::Day, Unit::Week, Unit::Month].into_iter().any(|unit| self.reads(unit)) {
            let labels = days.iter().map(|day| day.label.clone()).chain([RETIRED.into()]);
            ranges.extend(labels.map(|label| (topic, Unit::Day.name(), label.clone(), label)));
        }
        for day in days.iter().filter(|day| !self.reads_hours_of(day)) {
            let (first, last) = labels_within(day, Unit::Hour);
            ranges.push((topic, Unit::Hour.name(), first, last));
        }

        let (mut retired, is_day) = (None, |at: usize| ranges[at].1 == Unit::Day.name());
        let take = |at: usize, label, part| {
            self.work.activity.insert((topic.clone(), ranges[at].1, label), Activity::default());
            if is_day(at) {
                retired.get_or_insert_with(Sum::default).add(part);
            }
        };
        self.store.activity(&ranges, is_day, take).await?;
        let key = (topic.clone(), Unit::Day.name(), RETIRED.into());
        self.work.activity.extend(retired.map(|sum| (key, sum.into_activity())));
        Ok(())
    }

    fn reads_hours_of(&self, day: &Period) -> bool {
        self.hot_lists().any(|board| match &board.schedule {
            Schedule::Every(unit) => *unit == Unit::Hour,
            window @ Schedule::Window(_) => {
                !window.overlapping(day, &self.boards.calendar, now()).is_empty()
            }
            Schedule::All | Schedule::Seasons(_) => false,
        })
    }
}
