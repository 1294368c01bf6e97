use std::{
    io::{Write, stdout},
    process::ExitCode,
};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{VerifyIndexesRequest, VerifyIndexesResponse, resort_service_client::ResortServiceClient},
};

use crate::client::{Client, refusal};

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
        let mut page_token = String::new();
        loop {
            let request = VerifyIndexesRequest { repair: self.repair, page_token };
            let part = resort.verify_indexes(request).await.map_err(refusal)?.into_inner();
            total.checked += part.checked;
            total.differences.extend(part.differences);
            page_token = part.next_page_token;
            if page_token.is_empty() {
                break;
            }
        }
        // The exit code is the answer, even if nobody reads the output.
        _ = self.print(&total);
        let all_right = total.differences.iter().all(|difference| difference.repaired);
        Ok(if all_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn print(&self, total: &VerifyIndexesResponse) -> Result<()> {
        let mut out = stdout().lock();
        if self.client.json {
            return Ok(writeln!(out, "{}", json::to_string(total)?)?);
        }
        for index in &total.differences {
            let list = match index.parent_id.as_str() {
                "" => "top level".to_owned(),
                parent => format!("replies to {parent:?}"),
            };
            writeln!(
                out,
                "topic {:?}, {list}, {}: {}",
                index.topic_id, index.strategy, index.detail
            )?;
        }
        let outcome = match (total.differences.len(), self.repair) {
            (0, _) if total.checked == 0 => {
                "There are none until a list is read, and without Redis each process has its own."
                    .to_owned()
            }
            (0, _) => "All equal a recompute from SQL.".to_owned(),
            (count, true) => format!("Repaired: {count}."),
            (count, false) => format!("Different: {count}. Rebuild them with --repair."),
        };
        Ok(writeln!(out, "Live indexes checked: {}. {outcome}", total.checked)?)
    }
}
