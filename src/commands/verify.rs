use std::{
    io::{Write, stdout},
    process::ExitCode,
};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{VerifyIndexesRequest, VerifyIndexesResponse, resort_service_client::ResortServiceClient},
};

use crate::client::{Client, each_page, refusal};

#[derive(clap::Args)]
pub struct Verify {
    /// Rebuild each index that differs
    #[arg(long, env = "UPTHREAD_REPAIR", value_parser = clap::builder::BoolishValueParser::new())]
    repair: bool,
    #[command(flatten)]
    client: Client,
}

impl Verify {
    pub async fn run(self) -> Result<ExitCode> {
        let mut resort = ResortServiceClient::new(self.client.connect().await?);
        let mut total = VerifyIndexesResponse::default();
        each_page(async |page_token| {
            let request = VerifyIndexesRequest { repair: self.repair, page_token };
            let part = resort.verify_indexes(request).await.map_err(refusal)?.into_inner();
            total.checked += part.checked;
            total.differences.extend(part.differences);
            total.skipped.extend(part.skipped);
            total.comments_awaiting_jobs += part.comments_awaiting_jobs;
            total.retired += part.retired;
            Ok(part.next_page_token)
        })
        .await?;
        // The exit code is the answer, even if nobody reads the output.
        _ = self.print(&total);
        let all_right = total.checked > 0
            && total.skipped.is_empty()
            && total.differences.iter().all(|difference| difference.repaired);
        Ok(if all_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn print(&self, total: &VerifyIndexesResponse) -> Result<()> {
        let mut out = stdout().lock();
        if self.client.json {
            return Ok(writeln!(out, "{}", json::to_string(total)?)?);
        }
        for index in &total.differences {
            let name = name(&index.topic_id, &index.parent_id, &index.strategy);
            writeln!(out, "{name}: {}", index.detail)?;
        }
        for index in &total.skipped {
            let name = name(&index.topic_id, &index.parent_id, &index.strategy);
            writeln!(out, "{name}: skipped, because {}", index.reason)?;
        }
        for (count, what) in [
            (total.comments_awaiting_jobs, "Comments left out until their authors' jobs finish"),
            (total.retired, "Indexes of retired formulas, which are never served again"),
        ] {
            if count > 0 {
                writeln!(out, "{what}: {count}.")?;
            }
        }

        write!(out, "Live indexes checked: {}.", total.checked)?;
        match (total.differences.len(), self.repair) {
            (0, _) if !total.skipped.is_empty() => {}
            (0, _) if total.checked == 0 => write!(
                out,
                " Nothing was verified. Read a list first, as with `upthread list TOPIC`. \
                 Without Redis, each process has indexes of its own."
            )?,
            (0, _) => write!(out, " All equal a recompute from SQL.")?,
            (count, true) => write!(out, " Repaired: {count}.")?,
            (count, false) => write!(out, " Different: {count}. Rebuild them with --repair.")?,
        }
        if !total.skipped.is_empty() {
            write!(out, " Skipped: {}. Run it again to check those.", total.skipped.len())?;
        }
        Ok(writeln!(out)?)
    }
}

fn name(topic: &str, parent: &str, strategy: &str) -> String {
    match parent {
        "" => format!("topic {topic:?}, top level, {strategy}"),
        _ => format!("topic {topic:?}, replies to {parent:?}, {strategy}"),
    }
}
