//! Shows what an import would send.

use std::{
    collections::BTreeMap,
    io::{Write, stdout},
};

use anyhow::Result;
use serde_json::{Value, json};
use upthread_import::Layout;
use upthread_proto::v1::{Status, event::Kind};

use super::{Row, Totals};
use crate::{client::printable, table};

const ROWS_SHOWN: usize = 10;

#[derive(Default)]
pub struct DryRun {
    pub layouts: Vec<Layout>,
    first: Vec<Row>,
    counts: Counts,
}

#[derive(Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    comments: u64,
    replies: u64,
    pending: u64,
    deleted: u64,
    without_author: u64,
    without_time: u64,
}

impl DryRun {
    pub fn add(&mut self, row: Row, totals: &mut Totals) {
        totals.rows += 1;
        totals.events += row.events.len() as u64;
        let counts = &mut self.counts;
        for event in &row.events {
            match &event.kind {
                Some(Kind::Comment(post)) => {
                    counts.comments += 1;
                    counts.replies += u64::from(!post.parent_id.is_empty());
                    counts.pending += u64::from(post.pending);
                    counts.without_author += u64::from(post.author_id.is_empty());
                    counts.without_time += u64::from(event.time.is_none());
                }
                Some(Kind::Status(status)) if !status.comment_id.is_empty() => {
                    counts.pending += u64::from(status.status() == Status::Pending);
                    counts.deleted += u64::from(status.status() == Status::Deleted);
                }
                _ => {}
            }
        }
        if self.first.len() < ROWS_SHOWN {
            self.first.push(row);
        }
    }

    pub fn print(&self, totals: &Totals, as_json: bool) -> Result<()> {
        if as_json {
            return Ok(writeln!(stdout(), "{}", self.to_json(totals)?)?);
        }
        for layout in &self.layouts {
            let title = format!("{}: {}", layout.path.display(), layout.format);
            writeln!(stdout(), "{}", printable(&title))?;
            for (field, columns) in mapping(layout) {
                writeln!(stdout(), "  {field:<10} = {}", printable(&columns.join(", ")))?;
            }
        }
        let header = ["TOPIC", "COMMENT", "PARENT", "AUTHOR", "TIME", "LIKES", "STATUS", "TEXT"];
        let mut rows = vec![header.map(String::from)];
        for row in &self.first {
            rows.push(cells(row)?);
        }
        writeln!(stdout())?;
        table::print(&rows, "lllllrl")?;

        let Totals { rows, events, skipped, .. } = totals;
        let Counts { comments, replies, pending, deleted, without_author, without_time } =
            self.counts;
        Ok(writeln!(
            stdout(),
            "\nComments: {comments} (replies: {replies}, pending: {pending}, deleted: {deleted}, \
             with no author: {without_author}, with no time: {without_time}).\n\
             Rows read: {rows} (events: {events}). Rows skipped: {skipped}. Nothing was sent."
        )?)
    }

    fn to_json(&self, totals: &Totals) -> Result<Value> {
        let file = |layout: &Layout| {
            let (path, format) = (layout.path.to_string_lossy(), layout.format.to_string());
            json!({"path": path, "format": format, "mapping": mapping(layout)})
        };
        let mut first_events = Vec::<Value>::new();
        for event in self.first.iter().flat_map(|row| &row.events) {
            first_events.push(serde_json::from_str(&upthread_proto::json::to_string(event)?)?);
        }
        Ok(json!({
            "rows": totals.rows,
            "events": totals.events,
            "skipped": totals.skipped,
            "counts": self.counts,
            "files": self.layouts.iter().map(file).collect::<Vec<_>>(),
            "firstEvents": first_events,
        }))
    }
}

fn mapping(layout: &Layout) -> BTreeMap<&str, Vec<&str>> {
    let mut mapping = BTreeMap::<_, Vec<_>>::new();
    for (field, column) in &layout.columns {
        mapping.entry(*field).or_default().push(column.as_str());
    }
    mapping
}

/// A row that is about no comment has its event in place of a text.
fn cells(row: &Row) -> Result<[String; 8]> {
    let mut cells = <[String; 8]>::default();
    let [topic, comment, parent, author, time, likes, status, text] = &mut cells;
    let mut is_pinned = false;
    for event in &row.events {
        (*topic, *time) = (event.topic_id.clone(), table::time(event.time));
        match &event.kind {
            Some(Kind::Comment(post)) => {
                (*comment, *parent) = (post.comment_id.clone(), post.parent_id.clone());
                (*author, *text) = (post.author_id.clone(), post.text.replace('\n', "↵"));
            }
            Some(Kind::Tally(tally)) => {
                (*comment, *likes) = (tally.comment_id.clone(), tally.likes.to_string());
                if tally.dislikes > 0 {
                    *likes += &format!(" -{}", tally.dislikes);
                }
            }
            Some(Kind::Status(event)) if event.comment_id.is_empty() && row.events.len() > 1 => {}
            Some(Kind::Status(event)) => {
                *comment = event.comment_id.clone();
                *status = event.status().as_str_name().trim_start_matches("STATUS_").to_lowercase();
            }
            Some(Kind::Pin(pin)) => (*comment, is_pinned) = (pin.comment_id.clone(), pin.pinned),
            _ => *text = upthread_proto::json::to_string(event)?,
        }
    }
    if is_pinned {
        *status = format!("{status} pinned").trim().to_owned();
    }
    Ok(cells.map(|cell| printable(&cell)))
}
