use std::io::{Write, stdout};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{ListRevisionsRequest, policy_service_client::PolicyServiceClient},
};

use crate::{
    client::{Client, LARGEST_ANSWER, first_items, printable},
    table,
};

#[derive(clap::Args)]
pub struct Revisions {
    /// How many to print, latest first
    #[arg(long, env = "UPTHREAD_LIMIT", default_value_t = 10, value_parser = clap::value_parser!(i32).range(1..))]
    limit: i32,
    #[command(flatten)]
    client: Client,
}

impl Revisions {
    pub async fn run(self) -> Result<()> {
        let mut policy = PolicyServiceClient::new(self.client.connect().await?)
            .max_decoding_message_size(LARGEST_ANSWER);
        let fetch = async |page_size, page_token| {
            policy.list_revisions(ListRevisionsRequest { page_size, page_token }).await
        };
        let limit = self.limit as usize;
        let list =
            first_items(limit, fetch, |page| (&mut page.revisions, &page.next_page_token)).await?;
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
        }

        let mut out = stdout().lock();
        for revision in list.revisions {
            let time = table::time(revision.accept_time);
            let mut heading = format!("Revision {}, {time}", revision.revision);
            if !revision.author.is_empty() {
                heading += &format!(", by {}", revision.author);
            }
            if !revision.note.is_empty() {
                heading += &format!(": {}", revision.note);
            }
            writeln!(out, "{}", printable(&heading))?;
            for difference in revision.differences {
                writeln!(out, "  {}", printable(&difference.path))?;
                for line in difference.diff.lines() {
                    writeln!(out, "    {}", printable(line))?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
