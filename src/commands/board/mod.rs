mod explain;
mod scores;

use std::io::{Write, stdout};

use anyhow::Result;
use upthread_proto::{
    json,
    v1::{self, board_service_client::BoardServiceClient},
};

use crate::{
    client::{Channel, Client, first_items, printable, refusal},
    table,
};

#[derive(clap::Args)]
pub struct Board {
    /// Its name in boards.toml. Without one, lists the boards
    name: Option<String>,
    /// Such as 2026-03-08, 2026-W53 or 2026-03 [default: the current one]
    #[arg(long, env = "UPTHREAD_PERIOD")]
    period: Option<String>,
    /// Only this channel [default: the whole site]
    #[arg(long, env = "UPTHREAD_CHANNEL", value_name = "NAME")]
    channel: Option<String>,
    /// Centre it on this user or topic
    #[arg(long, env = "UPTHREAD_AROUND", value_name = "ID")]
    around: Option<String>,
    /// See it as this reader does, who may be in an experiment between hot lists
    #[arg(long, env = "UPTHREAD_USER", value_name = "ID")]
    user: Option<String>,
    /// The site's id for their browser, which decides the experiment arm
    #[arg(long, env = "UPTHREAD_VISITOR", value_name = "ID")]
    visitor: Option<String>,
    /// Say why this topic stands where it does on a hot list, or why it is not on it
    #[arg(
        long,
        env = "UPTHREAD_EXPLAIN",
        value_name = "TOPIC",
        requires = "name",
        conflicts_with = "around"
    )]
    explain: Option<String>,
    /// Also print each user's level and badges
    #[arg(long)]
    badges: bool,
    /// How many to print
    #[arg(long, env = "UPTHREAD_LIMIT", default_value_t = 20, value_parser = clap::value_parser!(i32).range(1..))]
    limit: i32,
    #[command(flatten)]
    client: Client,
}

impl Board {
    pub async fn run(self) -> Result<()> {
        let mut boards = BoardServiceClient::new(self.client.connect().await?);
        let Some(name) = self.name else { return list(boards, self.client.json).await };
        let mut request = v1::ListEntriesRequest {
            board: name,
            period: self.period.unwrap_or_default(),
            channel: self.channel.unwrap_or_default(),
            around_id: self.around.unwrap_or_default(),
            user_id: self.user.unwrap_or_default(),
            visitor_id: self.visitor.unwrap_or_default(),
            include_badges: self.badges,
            ..Default::default()
        };
        if let Some(topic) = self.explain {
            return explain::run(boards, request, topic, self.client.json).await;
        }
        let fetch = async |page_size, page_token| {
            (request.page_size, request.page_token) = (page_size, page_token);
            boards.list_entries(request.clone()).await
        };
        let limit = self.limit as usize;
        let list =
            first_items(limit, fetch, |page| (&mut page.entries, &page.next_page_token)).await?;
        if self.client.json {
            return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
        }

        let name = list_name(&list.board, &request.channel, &list.period, list.closed);
        let (shown, arm) = (list.entries.len(), arm(list.assignment.as_ref()));
        writeln!(stdout(), "{name}: {shown} of {}{arm}", list.total_size)?;
        print_entries(&list.entries)
    }
}

/// Such as "weekly in news (2026-W10, closed)".
fn list_name(board: &str, channel: &str, period: &str, closed: bool) -> String {
    let channel = if channel.is_empty() { String::new() } else { format!(" in {channel}") };
    printable(&format!("{board}{channel} ({period}{})", if closed { ", closed" } else { "" }))
}

fn arm(assignment: Option<&v1::Assignment>) -> String {
    let describe = |v1::Assignment { experiment, arm, bucket, .. }: &v1::Assignment| {
        format!(" (experiment {}, arm {arm}, bucket {bucket})", printable(experiment))
    };
    assignment.map(describe).unwrap_or_default()
}

fn print_entries(entries: &[v1::BoardEntry]) -> Result<()> {
    let is_whole = |entry: &v1::BoardEntry| entry.decay.is_none() && entry.score.fract() == 0.0;
    let decimals = if entries.iter().all(is_whole) { 0 } else { 2 };
    let row = |entry: &v1::BoardEntry| {
        [
            format!("{}.", entry.rank),
            scores::faded(entry.score, entry.decay.as_ref(), decimals),
            printable(&entry.member_id),
            super::account::with_badges(entry),
        ]
    };
    if entries.iter().all(|entry| entry.decay.is_none()) {
        return table::print(&Vec::from_iter(entries.iter().map(row)), "rrl");
    }
    let mut rows = vec![["", "score", "unfaded", "age", "id", "title"].map(String::from)];
    for entry in entries {
        let ([rank, score, id, title], decay) = (row(entry), entry.decay.unwrap_or_default());
        let unfaded = scores::faded(decay.undecayed_score, None, decimals);
        rows.push([rank, score, unfaded, scores::span(decay.age_hours), id, title]);
    }
    table::print(&rows, "rrrrl")
}

async fn list(mut boards: BoardServiceClient<Channel>, as_json: bool) -> Result<()> {
    let list = boards.list_boards(v1::ListBoardsRequest {}).await.map_err(refusal)?.into_inner();
    if as_json {
        return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
    }
    if list.boards.is_empty() {
        let advice = "There are no boards. Add them to boards.toml in the policy folder.";
        return Ok(writeln!(stdout(), "{advice}")?);
    }
    let row = |board: v1::Board| {
        let current = board.periods.into_iter().next().unwrap_or_default();
        [board.name, board.of, current, printable(&board.description)]
    };
    table::print(&Vec::from_iter(list.boards.into_iter().map(row)), "lll")
}
