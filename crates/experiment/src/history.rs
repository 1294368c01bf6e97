//! A phase's totals as they stood at evenly spaced times.

use std::{collections::BTreeMap, time::Duration};

use upthread_domain::{
    Time,
    experiment::{Phase, metric},
};

use crate::{Enrolled, Slots, Totals};

const MOST_SNAPSHOTS: u32 = 30;

pub(super) struct History {
    started: Time,
    step: Duration,
    /// The last is the present one.
    pub snapshots: Vec<(Time, Totals)>,
}

impl History {
    pub fn new(phase: &Phase, now: Time) -> Self {
        let (started, end) = (phase.started, phase.ended.or_earlier(now));
        let count = (end - started).as_secs().clamp(1, MOST_SNAPSHOTS.into()) as u32;
        let step = (end - started) / count + Duration::from_nanos(1);
        let empty = Totals::new(
            if phase.design.interleaved { 1 } else { phase.design.arms.len() },
            metric::BUILT_IN.into_iter().chain(metric::GUARDRAILS),
        );
        let snapshots = (1..=count).map(|steps| ((started + step * steps).min(end), empty.clone()));
        Self { started, step, snapshots: snapshots.collect() }
    }

    pub fn slots(&self) -> Slots {
        Slots { each: self.step }
    }

    /// What is dated outside the phase counts at its nearer end.
    pub fn add(&mut self, reader: Enrolled) {
        let last = self.snapshots.len() as i64 - 1;
        let first =
            ((reader.first_exposure - self.started).div_duration_f64(self.step) as i64).min(last);
        let (mut gains, mut so_far) = (reader.gains.iter().peekable(), BTreeMap::new());
        for (slot, (_, totals)) in (0..).zip(&mut self.snapshots).skip(first as usize) {
            while let Some(gain) = gains.next_if(|gain| gain.slot.min(last) <= slot) {
                *so_far.entry(gain.metric.as_str()).or_default() += gain.amount;
            }
            totals
                .add(reader.arm as usize, so_far.iter().map(|(metric, amount)| (*metric, *amount)));
        }
    }
}
