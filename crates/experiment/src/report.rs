//! Turns a phase's totals into a report, with its verdict in plain words.

use tonic::Status;
use upthread_api::{Error, invalid, show};
use upthread_db::now;
use upthread_domain::experiment::{
    Design, Phase,
    metric::{CREDITS, LIKES},
};
use upthread_proto::v1::{self, verdict::Kind};

use crate::{ALPHA, Estimate, ExperimentStore, Totals, Verdict, history::History};

const PER_USER: &str = "_per_user";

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
            after = readers.get(READERS_PER_READ as usize - 1).map(|last| last.user.clone());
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
    v1::Phase {
        number: phase.number as i32,
        start_time: show::time(phase.started),
        end_time: show::time(phase.ended),
        interleaved: phase.design.interleaved,
        arms: arms.collect(),
    }
}

fn write(phase: &Phase, history: History, asked: &str) -> Result<v1::GetReportResponse, Status> {
    let design = &phase.design;
    let Some((_, totals)) = history.snapshots.last() else { return Ok(Default::default()) };
    let metrics: Vec<_> = if design.interleaved { vec![LIKES] } else { totals.metrics().collect() };
    let is_asked = |metric: &&str| asked == *metric || asked.strip_suffix(PER_USER) == Some(metric);
    let metric =
        if asked.is_empty() { Some(LIKES) } else { metrics.iter().copied().find(is_asked) };
    let metric = metric.ok_or_else(|| {
        let known = metrics.join(&format!("{PER_USER}, "));
        invalid("metric")(format!("must be one of {known:.1000}{PER_USER}"))
    })?;

    let weights: Vec<_> = design.arms.iter().map(|arm| arm.weight).collect();
    let verdict = if design.interleaved {
        totals.interleaved_verdict()
    } else {
        totals.verdict(metric, &weights)
    };
    let (kind, winner) = match verdict {
        Verdict::TooFewReaders { .. } => (Kind::TooFewReaders, 0),
        Verdict::Undecided => (Kind::Undecided, 0),
        Verdict::Winner(arm) => (Kind::Winner, arm as i32),
        Verdict::BrokenSplit => (Kind::BrokenSplit, 0),
    };
    let history = history.snapshots.iter().map(|(time, totals)| v1::Snapshot {
        time: show::time(*time),
        arms: arms(design, totals, &[metric]),
        preference: preference(design, totals),
    });
    Ok(v1::GetReportResponse {
        arms: arms(design, totals, &metrics),
        sample_ratio_p: totals.sample_ratio_p(&weights),
        phase: phase.number as i32,
        details: Some(present_phase(phase)),
        verdict: Some(v1::Verdict {
            kind: kind.into(),
            winner,
            summary: summary(design, totals, metric, verdict),
        }),
        preference: preference(design, totals),
        history: history.collect(),
        metric: format!("{metric}{PER_USER}"),
    })
}

fn arms(design: &Design, totals: &Totals, metrics: &[&str]) -> Vec<v1::ArmReport> {
    let report = |arm: usize, metric: &str| {
        if design.interleaved {
            let mean = CREDITS.get(arm).map_or(0.0, |credits| totals.sample(credits, 0).mean());
            return v1::MetricReport { mean, ..Default::default() };
        }
        let mean = totals.sample(metric, arm).mean();
        let Some(lift) = lift(totals, metric, arm) else {
            return v1::MetricReport { mean, ..Default::default() };
        };
        let (any_time, single_look) = (lift.any_time(ALPHA), lift.single_look(ALPHA));
        v1::MetricReport {
            mean,
            lift: lift.value,
            // No metric can fall below nothing.
            lift_low: any_time.low.max(-1.0),
            lift_high: any_time.high,
            has_lift: true,
            single_look_low: single_look.low.max(-1.0),
            single_look_high: single_look.high,
        }
    };
    // With interleaving, both arms have all the readers.
    let arms = design.arms.iter().zip(totals.readers.iter().cycle()).enumerate();
    let named = |at, metric: &str| (format!("{metric}{PER_USER}"), report(at, metric));
    arms.map(|(at, (arm, readers))| v1::ArmReport {
        strategy: arm.strategy.clone(),
        users: *readers as i32,
        metrics: metrics.iter().map(|metric| named(at, metric)).collect(),
    })
    .collect()
}

fn lift(totals: &Totals, metric: &str, arm: usize) -> Option<Estimate> {
    Estimate::lift(totals.sample(metric, 0), totals.sample(metric, arm)).filter(|_| arm > 0)
}

fn preference(design: &Design, totals: &Totals) -> Option<v1::Preference> {
    let preference = design.interleaved.then(|| totals.preference())?;
    Some(v1::Preference {
        for_control: preference.favouring[0] as i32,
        for_challenger: preference.favouring[1] as i32,
        share: preference.share,
        share_low: preference.interval.low,
        share_high: preference.interval.high,
    })
}

fn summary(design: &Design, totals: &Totals, metric: &str, verdict: Verdict) -> String {
    let name = |arm: usize| design.arms.get(arm).map_or("", |arm| &arm.strategy);
    let measure = format!("{} per reader", metric.replace('_', " "));
    match (verdict, design.interleaved) {
        (Verdict::BrokenSplit, _) => "The split is broken: the arms' sizes don't match their weights, so nothing here can be trusted. Check that the site sends exposures for every arm alike.".into(),
        (Verdict::TooFewReaders { needed }, true) => format!("Too early to tell: it takes at least {needed} readers."),
        (Verdict::TooFewReaders { needed }, false) => format!("Too early to tell: it takes at least {needed} readers in each arm."),
        (Verdict::Undecided, true) => "No clear preference so far.".into(),
        (Verdict::Undecided, false) => format!("No clear winner on {measure} so far."),
        (Verdict::Winner(side), true) => {
            let share = totals.preference().share;
            let share = 100.0 * share.max(1.0 - share);
            format!("Readers prefer {}: of those who favoured either side, {share:.0}% liked more of its picks.", name(side))
        }
        (Verdict::Winner(0), false) => format!("Keep {}: the control has more {measure} than any other arm.", name(0)),
        (Verdict::Winner(arm), false) => {
            let gain = lift(totals, metric, arm).map(|lift| format!("{:.1}% ", 100.0 * lift.value));
            format!("{} wins, with {}more {measure} than {}.", name(arm), gain.unwrap_or_default(), name(0))
        }
    }
}
