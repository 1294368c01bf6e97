//! Turns a phase's totals into a report.

use tonic::Status;
use upthread_api::{Error, invalid, show};
use upthread_db::now;
use upthread_domain::experiment::{
    Design, Phase,
    metric::{BY_SIDE, GUARDRAILS, LIKES},
};
use upthread_proto::v1::{self, metric_report};

use crate::{
    ALPHA, Estimate, ExperimentStore, Interval, Totals, history::History, verdict::Finding,
};

pub(crate) const PER_USER: &str = "_per_user";

const READERS_PER_READ: u32 = 1000;

impl ExperimentStore {
    /// Reads what each of the phase's readers did, a part at a time, and keeps only sums.
    pub async fn report(
        &self,
        phase: &Phase,
        metric: &str,
    ) -> Result<v1::GetReportResponse, Status> {
        let (mut history, mut after) = (History::new(phase, now()), None);
        loop {
            let readers = self.enrolled(phase, history.slots(), &after, READERS_PER_READ);
            let readers = readers.await.map_err(Error::from)?;
            after = readers.get(READERS_PER_READ as usize - 1).map(|last| last.id.clone());
            readers.into_iter().for_each(|reader| history.add(reader));
            if after.is_none() {
                return write(phase, history, metric);
            }
        }
    }
}

pub fn present_phase(phase: &Phase) -> v1::Phase {
    let arms = phase.design.arms.iter().map(|arm| v1::PhaseArm {
        strategy: arm.strategy.clone(),
        strategy_version: arm.version.clone(),
        weight: arm.weight,
    });
    let shared_edits = phase.shared_edits.iter().map(|edit| v1::SharedEdit {
        time: show::time(edit.at),
        revision: edit.revision as i32,
        sources: edit.sources.clone(),
    });
    v1::Phase {
        number: phase.number as i32,
        start_time: show::time(phase.started),
        end_time: show::time(phase.ended),
        interleaved: phase.design.interleaved,
        of_hot_lists: phase.design.of_hot_lists,
        arms: arms.collect(),
        shared_edits: shared_edits.collect(),
    }
}

fn write(phase: &Phase, history: History, asked: &str) -> Result<v1::GetReportResponse, Status> {
    let design = &phase.design;
    let Some((_, totals)) = history.snapshots.last() else { return Ok(Default::default()) };
    let mut metrics: Vec<_> =
        if design.interleaved { vec![LIKES] } else { totals.metrics().collect() };
    let is_asked = |metric: &&str| asked == *metric || asked.strip_suffix(PER_USER) == Some(metric);
    let metric =
        if asked.is_empty() { Some(LIKES) } else { metrics.iter().copied().find(is_asked) };
    let metric = metric.ok_or_else(|| {
        let known = metrics.join(&format!("{PER_USER}, "));
        invalid("metric")(format!("must be one of {known:.1000}{PER_USER}"))
    })?;
    if design.interleaved {
        metrics.extend(GUARDRAILS);
    }

    let history = history.snapshots.iter().map(|(time, totals)| {
        let results = Results::new(design, totals);
        let (arms, preference) = (results.arms(&[metric]), results.preference());
        v1::Snapshot { time: show::time(*time), arms, preference }
    });
    let results = Results::new(design, totals);
    Ok(v1::GetReportResponse {
        arms: results.arms(&metrics),
        sample_ratio_p: totals.sample_ratio_p(&results.weights),
        phase: phase.number as i32,
        details: Some(present_phase(phase)),
        verdict: Some(results.verdict(metric)),
        preference: results.preference(),
        history: history.collect(),
        metric: format!("{metric}{PER_USER}"),
    })
}

/// A phase's totals at one time.
pub(crate) struct Results<'a> {
    pub design: &'a Design,
    pub totals: &'a Totals,
    pub weights: Vec<f64>,
}

impl<'a> Results<'a> {
    pub fn new(design: &'a Design, totals: &'a Totals) -> Self {
        Self { design, totals, weights: design.arms.iter().map(|arm| arm.weight).collect() }
    }

    pub fn finding(&self, metric: &str, arm: usize) -> Option<Finding> {
        match self.design.interleaved {
            true => self.totals.compare_sides(metric).filter(|_| arm == 1),
            false => self.totals.compare(metric, arm, &self.weights).map(|(finding, _)| finding),
        }
    }

    pub fn lift(&self, metric: &str, arm: usize) -> Option<Estimate> {
        let (control, challenger) =
            (self.totals.sample(metric, 0), self.totals.sample(metric, arm));
        Estimate::lift(control, challenger).filter(|_| arm > 0 && !self.design.interleaved)
    }

    fn arms(&self, metrics: &[&str]) -> Vec<v1::ArmReport> {
        // With interleaving, both arms have all the readers.
        let arms = self.design.arms.iter().zip(self.totals.readers.iter().cycle()).enumerate();
        let named = |at, metric: &str| (format!("{metric}{PER_USER}"), self.metric(metric, at));
        arms.map(|(at, (arm, readers))| v1::ArmReport {
            strategy: arm.strategy.clone(),
            users: *readers as i32,
            metrics: metrics.iter().map(|metric| named(at, metric)).collect(),
        })
        .collect()
    }

    pub fn metric(&self, metric: &str, arm: usize) -> v1::MetricReport {
        let finding = match self.finding(metric, arm) {
            None => metric_report::Finding::Unspecified,
            Some(Finding::Unclear) => metric_report::Finding::Unclear,
            Some(Finding::Better) => metric_report::Finding::Better,
            Some(Finding::Worse) => metric_report::Finding::Worse,
        };
        let report = v1::MetricReport {
            mean: self.mean(metric, arm),
            finding: finding.into(),
            guardrail: GUARDRAILS.contains(&metric),
            ..Default::default()
        };
        let Some(lift) = self.lift(metric, arm) else { return report };
        let base = self.mean(metric, 0);
        let any_time = match self.totals.compare(metric, arm, &self.weights) {
            Some((_, Interval { low, high })) => Interval { low: low / base, high: high / base },
            None => lift.any_time(ALPHA),
        };
        let single_look = lift.single_look(ALPHA);
        v1::MetricReport {
            lift: lift.value,
            // No metric can fall below nothing.
            lift_low: any_time.low.max(-1.0),
            lift_high: any_time.high,
            has_lift: true,
            single_look_low: single_look.low.max(-1.0),
            single_look_high: single_look.high,
            ..report
        }
    }

    fn mean(&self, metric: &str, arm: usize) -> f64 {
        if !self.design.interleaved {
            return self.totals.sample(metric, arm).mean();
        }
        let sides = BY_SIDE.iter().find(|(name, _)| *name == metric);
        let credit = sides.and_then(|(_, sides)| sides.get(arm).copied());
        self.totals.sample(credit.unwrap_or(metric), 0).mean()
    }

    fn preference(&self) -> Option<v1::Preference> {
        let preference = self.design.interleaved.then(|| self.totals.preference(LIKES))?;
        Some(v1::Preference {
            for_control: preference.favouring[0] as i32,
            for_challenger: preference.favouring[1] as i32,
            share: preference.share,
            share_low: preference.interval.low,
            share_high: preference.interval.high,
        })
    }
}
