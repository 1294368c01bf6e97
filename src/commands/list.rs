use std::io::{Write, stdout};

use anyhow::Result;

use upthread_proto::{
    json,
    v1::{
        Assignment, ListCommentsRequest, ListCommentsResponse, RankedComment, Status,
        rerank_service_client::RerankServiceClient,
    },
};

use crate::{
    client::{Channel, Client, first_items, printable},
    table,
};

const REPLIES_SHOWN: i32 = 2;

#[derive(clap::Args)]
pub struct List {
    topic: String,
    /// Sort by this strategy, whatever the traffic rules say
    #[arg(long, env = "UPTHREAD_STRATEGY", value_name = "NAME")]
    strategy: Option<String>,
    /// See it as this reader does
    #[arg(long, env = "UPTHREAD_VIEWER", value_name = "ID")]
    viewer: Option<String>,
    /// The site's id for their browser, which decides the experiment arm
    #[arg(long, env = "UPTHREAD_VISITOR", value_name = "ID")]
    visitor: Option<String>,
    /// List the replies to this comment
    #[arg(long, env = "UPTHREAD_PARENT", value_name = "ID")]
    parent: Option<String>,
    /// How many comments to print
    #[arg(long, env = "UPTHREAD_LIMIT", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    client: Client,
}

impl List {
    pub async fn run(self) -> Result<()> {
        let channel = self.client.connect().await?;
        let request = ListCommentsRequest {
            topic_id: self.topic,
            parent_id: self.parent.unwrap_or_default(),
            viewer_id: self.viewer.unwrap_or_default(),
            visitor_id: self.visitor.unwrap_or_default(),
            strategy: self.strategy.unwrap_or_default(),
            ..Default::default()
        };
        if self.client.json {
            let list = fetch(&channel, request, self.limit).await?;
            return Ok(writeln!(stdout(), "{}", json::to_string(&list)?)?);
        }
        print_thread(&channel, request, self.limit).await
    }
}

/// The first `limit` comments, as if they were one page.
async fn fetch(
    channel: &Channel,
    request: ListCommentsRequest,
    limit: u32,
) -> Result<ListCommentsResponse> {
    let mut rerank = RerankServiceClient::new(channel.clone());
    let request = ListCommentsRequest { include_text: true, fresh: true, ..request };
    let fetch = async |page_size, page_token| {
        rerank.list_comments(ListCommentsRequest { page_size, page_token, ..request.clone() }).await
    };
    first_items(limit as usize, fetch, |page| (&mut page.comments, &page.next_page_token)).await
}

pub(super) async fn print_thread(
    channel: &Channel,
    request: ListCommentsRequest,
    limit: u32,
) -> Result<()> {
    let request = ListCommentsRequest { reply_preview: REPLIES_SHOWN, ..request };
    let list = fetch(channel, request.clone(), limit).await?;
    writeln!(stdout(), "{}", heading(&request.topic_id, &list))?;

    let mut rows = Vec::new();
    for (place, comment) in (1..).zip(list.comments) {
        rows.push(row(format!("{place}."), &comment, ""));
        rows.extend(comment.replies.iter().map(|reply| row(String::new(), reply, "  ↳ ")));
    }
    if !rows.is_empty() {
        let titles = ["", "score", "likes", "dislikes", "replies", "id", "text"];
        rows.insert(0, titles.map(String::from));
    }
    table::print(&rows, "rrrrrl")
}

fn heading(topic: &str, list: &ListCommentsResponse) -> String {
    let ListCommentsResponse { comments, total_size, strategy, .. } = list;
    let mut heading = format!("{topic}: {} of {total_size}, by {strategy}", comments.len());
    if let Some(Assignment { experiment, arm, bucket, interleaved_with, .. }) = &list.assignment {
        heading += &match interleaved_with.as_str() {
            "" => format!(" (experiment {experiment}, arm {arm}, bucket {bucket})"),
            rival => {
                format!(" interleaved with {rival} (experiment {experiment}, bucket {bucket})")
            }
        };
    }
    if !list.degraded.is_empty() {
        heading += &format!(", served without: {}", list.degraded.join(", "));
    }
    if let Some(reason) = why_hidden(list.topic_status()) {
        heading += &format!(". {reason}");
    }
    printable(&heading)
}

pub(super) fn why_hidden(topic_status: Status) -> Option<&'static str> {
    match topic_status {
        Status::Deleted => Some("The topic is deleted, so its comments are listed for nobody."),
        Status::Pending => {
            Some("The topic is pending, so its comments are listed for its author alone.")
        }
        Status::Unspecified | Status::Visible => None,
    }
}

fn row(place: String, comment: &RankedComment, indent: &str) -> [String; 7] {
    let mark = match comment {
        RankedComment { placeholder: true, .. } => "[not shown]",
        RankedComment { pending: true, .. } => "[pending] ",
        RankedComment { pinned: true, .. } => "[pinned] ",
        _ => "",
    };
    [
        place,
        table::score(comment.score),
        comment.likes.to_string(),
        comment.dislikes.to_string(),
        comment.reply_count.to_string(),
        printable(&comment.comment_id),
        format!("{indent}{mark}{}", printable(&comment.text)),
    ]
}
