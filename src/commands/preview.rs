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
    /// Also sum up the edit over the ten busiest topics
    #[arg(long, env = "UPTHREAD_BUSIEST", conflicts_with = "json", value_parser = clap::builder::BoolishValueParser::new())]
    busiest: bool,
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
        let preview = fetch(&self.client, request.clone()).await?;
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&preview)?)?);
        }
        print(&preview)?;
        if !self.busiest {
            return Ok(());
        }
        let v1::PreviewStrategyRequest { edits, strategy, baseline, .. } = request;
        let request = v1::PreviewBusiestTopicsRequest { edits, strategy, baseline };
        let mut policy = PolicyServiceClient::new(self.client.connect().await?);
        print_busiest(policy.preview_busiest_topics(request).await.map_err(refusal)?.get_ref())
    }
}

pub(super) async fn fetch(
    client: &Client,
    request: v1::PreviewStrategyRequest,
) -> Result<v1::PreviewStrategyResponse> {
    let mut policy = PolicyServiceClient::new(client.connect().await?);
    let preview = policy.preview_strategy(request).await.map_err(refusal)?.into_inner();
    refuse(&preview.faults)?;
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
    table::print(&rows, "rrrrrl")?;
    warn(&preview.warnings)
}

fn print_busiest(preview: &v1::PreviewBusiestTopicsResponse) -> Result<()> {
    refuse(&preview.faults)?;
    let row = |topic: &v1::TopicPreview| {
        [
            topic.total_size.to_string(),
            topic.moved.to_string(),
            format!("{:.1}", topic.mean_shift),
            topic.new_on_first_page.to_string(),
            if topic.new_leader { "new" } else { "same" }.into(),
            printable(&topic.topic_id),
        ]
    };
    let head = ["comments", "move", "by places", "new in first 20", "leader", "topic"];
    let mut rows = vec![head.map(String::from)];
    rows.extend(preview.topics.iter().map(row));
    writeln!(stdout(), "\nIn the busiest topics:")?;
    table::print(&rows, "rrrrl")?;
    if preview.skipped > 0 {
        writeln!(stdout(), "Left out for lack of time: {}.", preview.skipped)?;
    }
    warn(&preview.warnings)
}

fn refuse(faults: &[v1::PolicyFault]) -> Result<()> {
    let faults: Vec<_> = faults.iter().map(fault).collect();
    ensure!(faults.is_empty(), "the edit would be refused:\n{}", faults.join("\n"));
    Ok(())
}

fn warn(warnings: &[v1::PolicyFault]) -> Result<()> {
    Ok(warnings.iter().try_for_each(|warning| writeln!(stdout(), "note: {}", fault(warning)))?)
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
        if entry.non_finite { "not finite".into() } else { table::score(entry.score) },
        entry.likes.to_string(),
        entry.dislikes.to_string(),
        printable(&entry.comment_id),
        printable(&entry.text),
    ]
}
