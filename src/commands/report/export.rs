//! A phase's readers as CSV.

use std::{
    fs::File,
    io::{Write, stdout},
    path::Path,
};

use anyhow::{Context, Result};
use upthread_domain::experiment::metric;
use upthread_proto::v1;

use super::Experiments;
use crate::{
    client::{each_page, refusal},
    table,
};

pub(super) async fn export(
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
    let mut metrics: Vec<_> = match interleaved {
        true => {
            metric::BY_SIDE.iter().flat_map(|(_, sides)| *sides).chain([metric::REMOVED]).collect()
        }
        false => metrics.filter_map(|name| name.strip_suffix("_per_user")).collect(),
    };
    metrics.sort_by_key(|name| metric::GUARDRAILS.contains(name));
    let mut csv = csv::Writer::from_writer(out);
    // Awards get a prefix, since one may have the same name as another column.
    let heading = |name: &&str| {
        if interleaved || metric::BUILT_IN.contains(name) || metric::is_like_a_guardrail(name) {
            name.to_string()
        } else {
            format!("{}{name}", metric::AWARD)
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
