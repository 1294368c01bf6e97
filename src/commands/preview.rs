use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use upthread_proto::{
    json,
    v1::{self, policy_service_client::PolicyServiceClient},
};

use super::save::edit;
use crate::{
    client::{Client, printable, refusal},
    table,
};

#[derive(clap::Args)]
pub struct Preview {
    topic: String,
    /// A strategy's file, such as hot.toml. Any other file is tried under the topic's default strategy
    file: PathBuf,
    /// Compare with this strategy [default: the one of the same name, or the topic's default]
    #[arg(long, env = "UPTHREAD_BASELINE", value_name = "NAME")]
    baseline: Option<String>,
    /// How many comments to print
    #[arg(long, env = "UPTHREAD_LIMIT", default_value_t = 20, value_parser = clap::value_parser!(i32).range(1..=200))]
    limit: i32,
    #[command(flatten)]
    client: Client,
}

impl Preview {
    pub async fn run(self) -> Result<()> {
        let edit = edit(&self.file)?;
        let strategy =
            edit.path.strip_prefix("strategies/").and_then(|it| it.strip_suffix(".toml"));
        let request = v1::PreviewStrategyRequest {
            topic_id: self.topic,
            strategy: strategy.unwrap_or_default().into(),
            edits: vec![edit],
            baseline: self.baseline.unwrap_or_default(),
            page_size: self.limit,
        };
        let preview = fetch(&self.client, request).await?;
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&preview)?)?);
        }
        print(&preview)
    }
}

pub(super) async fn fetch(
    client: &Client,
    request: v1::PreviewStrategyRequest,
) -> Result<v1::PreviewStrategyResponse> {
    let mut policy = PolicyServiceClient::new(client.connect().await?);
    let preview = policy.preview_strategy(request).await.map_err(refusal)?.into_inner();
    let faults: Vec<_> = preview.faults.iter().map(fault).collect();
    ensure!(faults.is_empty(), "the edit would be refused:\n{}", faults.join("\n"));
    ensure!(preview.total_size > 0, "that topic has no comments to preview it on");
    Ok(preview)
}

pub(super) fn print(preview: &v1::PreviewStrategyResponse) -> Result<()> {
    let v1::PreviewStrategyResponse { baseline, total_size, moved, mean_shift, .. } = preview;
    writeln!(
        stdout(),
        "Against {baseline}, {moved} of {total_size} comments move, by {mean_shift:.1} places on average."
    )?;
    let mut rows = vec![["", "move", "score", "likes", "dislikes", "id", "text"].map(String::from)];
    rows.extend(preview.entries.iter().map(row));
    if !preview.dropped.is_empty() {
        rows.push(["", "", "", "", "", "", "These would leave the page:"].map(String::from));
        rows.extend(preview.dropped.iter().map(row));
    }
    table::print(&rows, "rrrrrl")
}

fn fault(fault: &v1::PolicyFault) -> String {
    let line = if fault.line > 0 { format!(":{}", fault.line) } else { String::new() };
    printable(&format!("{}{line}: {}", fault.path, fault.message))
}

fn row(entry: &v1::PreviewEntry) -> [String; 7] {
    let shift = match entry.baseline_rank - entry.rank {
        0 => String::new(),
        up @ 1.. => format!("↑{up}"),
        down => format!("↓{}", -down),
    };
    [
        format!("{}.", entry.rank),
        shift,
        table::score(entry.score),
        entry.likes.to_string(),
        entry.dislikes.to_string(),
        printable(&entry.comment_id),
        printable(&entry.text),
    ]
}
