mod export;

use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::Result;
use export::export;
use upthread_proto::{
    json,
    v1::{
        self, experiment_service_client::ExperimentServiceClient, metric_report::Finding,
        verdict::Kind,
    },
};

use crate::{
    client::{Channel, Client, LARGEST_ANSWER, printable, refusal},
    table,
};

#[derive(clap::Args)]
pub struct Report {
    /// Its key in traffic.toml. Without one, lists the experiments
    experiment: Option<String>,
    /// From 1 [default: the latest]
    #[arg(long, env = "UPTHREAD_PHASE", value_name = "N", value_parser = clap::value_parser!(i32).range(1..))]
    phase: Option<i32>,
    /// What the verdict is about [default: likes_per_user]
    #[arg(long, env = "UPTHREAD_METRIC", value_name = "NAME")]
    metric: Option<String>,
    /// Write each reader's arm and outcomes as CSV, to a file or to -
    #[arg(long, env = "UPTHREAD_EXPORT", value_name = "FILE", requires = "experiment")]
    export: Option<PathBuf>,
    #[command(flatten)]
    client: Client,
}

type Experiments = ExperimentServiceClient<Channel>;

impl Report {
    pub async fn run(self) -> Result<()> {
        let mut experiments = Experiments::new(self.client.connect().await?)
            .max_decoding_message_size(LARGEST_ANSWER);
        let Some(experiment) = self.experiment else {
            return list(experiments, self.client.json).await;
        };
        let request = v1::GetReportRequest {
            experiment: experiment.clone(),
            phase: self.phase.unwrap_or(0),
            metric: self.metric.unwrap_or_default(),
        };
        let report = experiments.get_report(request).await.map_err(refusal)?.into_inner();
        match self.export {
            Some(path) => export(experiments, &experiment, &report, &path).await,
            None if self.client.json => Ok(writeln!(stdout(), "{}", json::to_string(&report)?)?),
            None => print(&experiment, report),
        }
    }
}

async fn list(mut experiments: Experiments, as_json: bool) -> Result<()> {
    let request = v1::ListExperimentsRequest {};
    let list = experiments.list_experiments(request).await.map_err(refusal)?.into_inner();
    if as_json {
        return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
    }
    if list.experiments.is_empty() {
        return Ok(writeln!(stdout(), "No experiment has run yet. Add one to traffic.toml.")?);
    }
    let mut rows = vec![["experiment", "phase", "from", "to", "arms"].map(String::from)];
    for experiment in &list.experiments {
        rows.extend(experiment.phases.iter().map(|phase| {
            let arms: Vec<_> = phase.arms.iter().map(|arm| arm.strategy.as_str()).collect();
            let arms = arms.join(if phase.interleaved { " interleaved with " } else { ", " });
            [
                printable(&experiment.key),
                phase.number.to_string(),
                table::time(phase.start_time),
                table::time(phase.end_time),
                arms,
            ]
        }));
    }
    table::print(&rows, "lrll")?;

    let mut gap = "\n";
    for v1::Experiment { key, reach, .. } in &list.experiments {
        for v1::Reach { channels, share, behind, .. } in reach {
            let mut line = format!("{key} gets {:.1}% of readers", 100.0 * share);
            for (words, names) in [(" on ", channels), (", behind ", behind)] {
                if !names.is_empty() {
                    line += &(words.to_owned() + &names.join(", "));
                }
            }
            writeln!(stdout(), "{}{}.", std::mem::take(&mut gap), printable(&line))?;
        }
    }
    Ok(())
}

fn print(experiment: &str, report: v1::GetReportResponse) -> Result<()> {
    let (phase, verdict) = (report.details.unwrap_or_default(), report.verdict.unwrap_or_default());
    let end = if phase.end_time.is_some() { table::time(phase.end_time) } else { "now".into() };
    let (name, start) = (printable(experiment), table::time(phase.start_time));
    writeln!(
        stdout(),
        "{name}, phase {}, from {start} to {end}\n{}",
        phase.number,
        verdict.summary
    )?;
    if !verdict.warning.is_empty() {
        writeln!(stdout(), "Warning: {}", verdict.warning)?;
    }
    writeln!(stdout())?;

    let arm = if phase.of_hot_lists { "hot list" } else { "strategy" };
    let titles = ["metric", arm, "readers", "mean", "lift", "95% interval", "finding"];
    let mut rows = vec![titles.map(String::from)];
    let mut names: Vec<_> =
        report.arms.iter().take(1).flat_map(|control| &control.metrics).collect();
    names.sort_by_key(|(_, metric)| metric.guardrail);
    for (name, _) in names {
        rows.extend(
            report.arms.iter().filter_map(|arm| Some(row(name, arm, arm.metrics.get(name)?))),
        );
    }
    table::print(&rows, "llrrrl")?;
    writeln!(stdout())?;

    match (report.preference, report.arms.last()) {
        (Some(preference), Some(challenger)) => {
            let [share, low, high] =
                [preference.share, preference.share_low, preference.share_high]
                    .map(|share| format!("{:.*}%", digits(share - 0.5), 100.0 * share));
            let interval = match verdict.kind() {
                Kind::TooFewReaders => String::new(),
                _ => format!(" (95% interval: {low} to {high})"),
            };
            let (count, name) =
                (preference.for_control + preference.for_challenger, &challenger.strategy);
            writeln!(
                stdout(),
                "Of the {count} readers who favoured a side, {share} favoured {name}{interval}."
            )?;
        }
        _ => writeln!(
            stdout(),
            "Sample ratio: p = {:.4}. Below 0.001 the split is broken.",
            report.sample_ratio_p
        )?,
    }
    for v1::SharedEdit { time, revision, sources } in phase.shared_edits {
        let (time, sources) = (table::time(time), sources.join(", "));
        writeln!(stdout(), "At {time}, revision {revision} changed {sources} for every arm.")?;
    }
    Ok(())
}

fn row(name: &str, arm: &v1::ArmReport, metric: &v1::MetricReport) -> [String; 7] {
    let percent = |share: f64| format!("{:+.*}%", digits(share), 100.0 * share);
    let finding = match metric.finding() {
        Finding::Unspecified => "",
        Finding::Unclear => "unclear",
        Finding::Better => "better",
        Finding::Worse => "worse",
    };
    // An interval that the verdict can't rely on would seem to contradict it.
    let interval = (metric.has_lift && !finding.is_empty())
        .then(|| format!("{} to {}", percent(metric.lift_low), percent(metric.lift_high)));
    [
        name.to_owned(),
        arm.strategy.clone(),
        arm.users.to_string(),
        format!("{:.3}", metric.mean),
        if metric.has_lift { percent(metric.lift) } else { String::new() },
        interval.unwrap_or_default(),
        finding.to_owned(),
    ]
}

/// Enough decimals of a percentage to show on which side of 0 a share lies.
fn digits(share: f64) -> usize {
    (1..7).find(|digits| share.abs() * 100.0 >= 0.1_f64.powi(*digits)).unwrap_or(1) as usize
}
