//! WordPress's own export, WXR: an RSS feed whose items hold their comments.

use std::collections::HashMap;

use upthread_proto::v1::{Event, Status, StatusEvent, TopicEvent, event::Kind};

use crate::{
    cell::{self, TimeRules},
    comment::{backfill, event},
    input::Input,
    sink::{Halt, Sink},
    table::{Schema, Table, presets},
    xml::{Elements, Record},
};

/// What a comment's row gets of its post, as `post.link` and so on.
const OF_POST: [&str; 4] = ["post_id", "link", "post_name", "guid"];
const OF_TOPIC: [&str; 4] = ["title", "creator", "post_date_gmt", "status"];

/// Users' ids by their logins. A post names its author by login, and a comment by id.
type Authors = HashMap<String, String>;

pub(crate) fn read(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let mut table = Table::sparse(Schema::new(sink.options, Some(&presets::WORDPRESS)));
    let (mut xml, mut authors, mut comments) = (Elements::open(input)?, Authors::new(), 0);
    while let Some(_channel) = xml.next_child()? {
        while let Some(element) = xml.next_child()? {
            if element.name == "item" {
                comments += read_item(&mut xml, sink, &mut table, &authors)?;
                continue;
            }
            let record = xml.record(&element)?;
            if element.name == "author" {
                authors.insert(record.get("author_login").into(), record.get("author_id").into());
            }
        }
    }
    if comments == 0 {
        sink.note("it holds no comments; WordPress exports them under Tools > Export")?;
    }
    table.finish(sink)
}

/// Returns how many comments it holds. They follow all else that is said of the post.
fn read_item(
    xml: &mut Elements<'_, '_>,
    sink: &mut Sink<'_>,
    table: &mut Table<'_>,
    authors: &Authors,
) -> Result<u64, Halt> {
    let (mut post, mut about, mut comments) = (Record::default(), None, 0);
    while let Some(element) = xml.next_child()? {
        let (mut record, name) = (xml.record(&element)?, element.name.as_str());
        if name == "comment" {
            for name in OF_POST {
                record.push(format!("post.{name}"), post.get(name));
            }
            let about = about.get_or_insert_with(|| topic(&post, authors));
            table.read_xml(sink, element.line, &record, about)?;
            comments += 1;
        } else if (OF_POST.contains(&name) || OF_TOPIC.contains(&name))
            && !post.names.contains(&element.name)
        {
            post.push(name, record.get(""));
        }
    }
    Ok(comments)
}

fn topic(post: &Record, authors: &Authors) -> Vec<Event> {
    let time = cell::time(post.get("post_date_gmt"), TimeRules::default()).ok().flatten();
    let about = TopicEvent {
        title: Some(post.get("title").to_owned()).filter(|title| !title.is_empty()),
        author_id: authors.get(post.get("creator")).filter(|id| !id.is_empty()).cloned(),
        ..TopicEvent::default()
    };
    let status = match post.get("status") {
        // An attachment inherits its post's status.
        "" | "publish" | "inherit" => Status::Visible,
        "trash" => Status::Deleted,
        _ => Status::Pending,
    };
    let status = StatusEvent { status: status.into(), ..StatusEvent::default() };
    vec![backfill("", time, Kind::Status(status)), event("", time, Kind::Topic(about))]
}
