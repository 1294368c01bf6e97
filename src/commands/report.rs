use std::{
    fs::File,
    io::{Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use upthread_domain::experiment::metric;
use upthread_proto::{
    json,
    v1::{self, experiment_service_client::ExperimentServiceClient},
};

use crate::{
    client::{Channel, Client, LARGEST_ANSWER, each_page, printable, refusal},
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
    table::print(&rows, "lrll")
}

fn print(experiment: &str, report: v1::GetReportResponse) -> Result<()> {
    let phase = report.details.unwrap_or_default();
    let end = if phase.end_time.is_some() { table::time(phase.end_time) } else { "now".into() };
    let (name, start) = (printable(experiment), table::time(phase.start_time));
    writeln!(stdout(), "{name}, phase {}, from {start} to {end}", phase.number)?;
    writeln!(stdout(), "{}\n", report.verdict.unwrap_or_default().summary)?;

    let percent = |share: f64| format!("{:+.1}%", 100.0 * share);
    let mut rows =
        vec![["metric", "strategy", "readers", "mean", "lift", "95% interval"].map(String::from)];
    for name in report.arms.iter().take(1).flat_map(|control| control.metrics.keys()) {
        for (arm, metric) in
            report.arms.iter().filter_map(|arm| Some((arm, arm.metrics.get(name)?)))
        {
            let (lift, interval) = match metric.has_lift {
                true => (
                    percent(metric.lift),
                    format!("{} to {}", percent(metric.lift_low), percent(metric.lift_high)),
                ),
                false => Default::default(),
            };
            rows.push([
                name.clone(),
                arm.strategy.clone(),
                arm.users.to_string(),
                format!("{:.3}", metric.mean),
                lift,
                interval,
            ]);
        }
    }
    table::print(&rows, "llrrr")?;
    let (Some(preference), Some(challenger)) = (report.preference, report.arms.last()) else {
        return Ok(writeln!(
            stdout(),
            "\nSample ratio: p = {:.4}. Below 0.001 the split is broken.",
            report.sample_ratio_p
        )?);
    };
    let [share, low, high] =
        [preference.share, preference.share_low, preference.share_high].map(|share| 100.0 * share);
    Ok(writeln!(
        stdout(),
        "\nOf the {} readers who favoured a side, {share:.1}% favoured {} (95% interval: {low:.1}% to {high:.1}%).",
        preference.for_control + preference.for_challenger,
        challenger.strategy,
    )?)
}

async fn export(
    mut experiments: Experiments,
    experiment: &str,
    report: &v1::GetReportResponse,
    path: &Path,
) -> Result<()> {
    let out: Box<dyn Write + Send> = match path.to_str() {
        Some("-") => Box::new(stdout()),
        _ => Box::new(File::create(path).with_context(|| format!("--export {}", path.display()))?),
    };
    let interleaved = report.preference.is_some();
    let metrics = report.arms.iter().take(1).flat_map(|arm| arm.metrics.keys());
    let metrics: Vec<_> = match interleaved {
        true => metric::CREDITS.into(),
        false => metrics.filter_map(|name| name.strip_suffix("_per_user")).collect(),
    };
    let mut csv = csv::Writer::from_writer(out);
    // Awards get a prefix, since one may have the same name as another column.
    let heading = |name: &&str| {
        if interleaved || metric::BUILT_IN.contains(name) {
            name.to_string()
        } else {
            format!("award_{name}")
        }
    };
    let columns = ["experiment", "phase", "user_id", "arm", "strategy", "first_exposure_time"];
    csv.write_record(columns.map(String::from).into_iter().chain(metrics.iter().map(heading)))?;

    each_page(async |page_token| {
        let phase = report.phase;
        let request = v1::ListReadersRequest { experiment: experiment.into(), phase, page_token };
        let page = experiments.list_readers(request).await.map_err(refusal)?.into_inner();
        for reader in page.readers {
            let arm = report.arms.get(reader.arm as usize).filter(|_| !interleaved);
            let strategy = arm.map_or("", |arm| &arm.strategy);
            let cells = [
                table::inert(experiment),
                report.phase.to_string().into(),
                table::inert(&reader.user_id),
                reader.arm.to_string().into(),
                table::inert(strategy),
                table::time(reader.first_exposure_time).into(),
            ];
            let outcomes = metrics
                .iter()
                .map(|metric| reader.outcomes.get(*metric).unwrap_or(&0.0).to_string());
            csv.write_record(cells.into_iter().map(String::from).chain(outcomes))?;
        }
        Ok(page.next_page_token)
    })
    .await?;
    Ok(csv.flush()?)
}
