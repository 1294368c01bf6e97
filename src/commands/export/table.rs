//! Comments with their counts, as CSV. The columns that `import` knows have its names.

use std::{borrow::Cow, io::stdout};

use anyhow::Result;
use upthread_proto::v1;

use super::Source;
use crate::{
    client::{each_page, refusal},
    table::inert,
};

const COLUMNS: [&str; 16] = [
    "topic_id",
    "comment_id",
    "parent_id",
    "author_id",
    "time",
    "edit_time",
    "status",
    "topic_status",
    "author_banned",
    "pinned",
    "likes",
    "dislikes",
    "reply_count",
    "reports",
    "impressions",
    "text",
];

pub(super) async fn print(source: &Source, of: v1::ExportRequest, is_verbatim: bool) -> Result<()> {
    let mut csv = csv::Writer::from_writer(stdout());
    csv.write_record(COLUMNS)?;
    each_page(async |page_token| {
        let (topic_id, user_id) = (of.topic_id.clone(), of.user_id.clone());
        let request = &v1::ListCommentRowsRequest { topic_id, user_id, page_token };
        let page = source
            .call(|mut server| async move { server.list_comment_rows(request.clone()).await });
        let page = page.await.map_err(refusal)?;
        for row in page.rows {
            let cells = cells(row);
            let cells =
                cells.iter().map(|cell| if is_verbatim { Cow::from(cell) } else { inert(cell) });
            csv.write_record(cells.map(|cell| loadable(&cell)))?;
        }
        Ok(page.next_page_token)
    })
    .await?;
    Ok(csv.flush()?)
}

/// One NUL, or one line of only `\.`, would make `psql` refuse the whole file.
fn loadable(cell: &str) -> String {
    let lines = cell.split_inclusive('\n').map(|line| match line {
        "\\.\n" | "\\.\r\n" => line.replace('.', ". "),
        _ => line.replace('\0', "\u{fffd}"),
    });
    lines.collect()
}

fn cells(row: v1::CommentRow) -> [String; COLUMNS.len()] {
    let time =
        |time: Option<prost_types::Timestamp>| time.map(|at| at.to_string()).unwrap_or_default();
    let name =
        |status: v1::Status| status.as_str_name().trim_start_matches("STATUS_").to_lowercase();
    let (status, topic_status) = (name(row.status()), name(row.topic_status()));
    [
        row.topic_id,
        row.comment_id,
        row.parent_id,
        row.author_id,
        time(row.create_time),
        time(row.edit_time),
        status,
        topic_status,
        row.author_banned.to_string(),
        row.pinned.to_string(),
        row.likes.to_string(),
        row.dislikes.to_string(),
        row.replies.to_string(),
        row.reports.to_string(),
        row.impressions.to_string(),
        row.text,
    ]
}
