use std::io::{Write, stdout};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{ListRevisionsRequest, policy_service_client::PolicyServiceClient},
};

use crate::{
    client::{Client, LARGEST_ANSWER, printable, refusal},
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
        let mut request = ListRevisionsRequest { page_size: self.limit, page_token: String::new() };
        let mut list = policy.list_revisions(request.clone()).await.map_err(refusal)?.into_inner();
        while !list.next_page_token.is_empty() && list.revisions.len() < self.limit as usize {
            request = ListRevisionsRequest {
                page_size: self.limit - list.revisions.len() as i32,
                page_token: list.next_page_token,
            };
            let page = policy.list_revisions(request).await.map_err(refusal)?.into_inner();
            list.revisions.extend(page.revisions);
            list.next_page_token = page.next_page_token;
        }
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
        }

        let mut out = stdout().lock();
        for revision in list.revisions {
            let author = if revision.author.is_empty() {
                String::new()
            } else {
                format!(", by {}", revision.author)
            };
            let note = if revision.note.is_empty() {
                String::new()
            } else {
                format!(": {}", revision.note)
            };
            let heading = format!(
                "Revision {}, {}{author}{note}",
                revision.revision,
                table::time(revision.accept_time)
            );
            writeln!(out, "{}", printable(&heading))?;
            for difference in revision.differences {
                writeln!(out, "  {}", printable(&difference.path))?;
                difference
                    .diff
                    .lines()
                    .try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
