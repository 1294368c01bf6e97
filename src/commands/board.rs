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
            ..Default::default()
        };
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

        let channel = if request.channel.is_empty() {
            String::new()
        } else {
            format!(" in {}", printable(&request.channel))
        };
        let closed = if list.closed { ", closed" } else { "" };
        let (board, period, shown) = (&request.board, &list.period, list.entries.len());
        writeln!(stdout(), "{board}{channel} ({period}{closed}): {shown} of {}", list.total_size)?;
        let decimals =
            if list.entries.iter().all(|entry| entry.score.fract() == 0.0) { 0 } else { 2 };
        let row = |entry: &v1::BoardEntry| {
            [
                format!("{}.", entry.rank),
                format!("{:.decimals$}", entry.score),
                printable(&entry.member_id),
                printable(&entry.title),
            ]
        };
        table::print(&Vec::from_iter(list.entries.iter().map(row)), "rrl")
    }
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
