//! Disqus's XML export: all its threads, and then all its posts.

use std::collections::HashMap;

use upthread_proto::v1::{Event, TopicEvent, event::Kind};

use crate::{
    cell::{self, TimeRules},
    comment::event,
    input::Input,
    sink::{Halt, Sink},
    table::{Schema, Table, presets},
    xml::{Elements, Record},
};

/// What a post's row gets of its thread, as `thread.link` and so on.
const OF_THREAD: [&str; 4] = ["dsq:id", "id", "link", "isDeleted"];

struct Thread {
    values: [String; OF_THREAD.len()],
    /// Sent with its first post, since most threads of an export have none.
    about: Vec<Event>,
}

pub(crate) fn read(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let mut table = Table::sparse(Schema::new(sink.options, Some(&presets::DISQUS)));
    let mut xml = Elements::open(input)?;
    // A post names its thread by Disqus's number, or else by the site's own identifier.
    let (mut threads, mut by_number, mut by_identifier) =
        (Vec::new(), HashMap::new(), HashMap::new());
    while let Some(element) = xml.next_child()? {
        let mut record = xml.record(&element)?;
        if element.name == "thread" {
            for (index, name) in [(&mut by_number, "dsq:id"), (&mut by_identifier, "id")] {
                if !record.get(name).is_empty() {
                    index.insert(record.get(name).to_owned(), threads.len());
                }
            }
            threads.push(thread(&record));
        } else if element.name == "post" {
            let place = by_number.get(record.get("thread.dsq:id"));
            let place = place.or_else(|| by_identifier.get(record.get("thread")));
            let Some(thread) = place.and_then(|place| threads.get_mut(*place)) else {
                sink.row(element.line, Err("its thread is not in the file".into()))?;
                continue;
            };
            for (name, value) in
                OF_THREAD.map(|name| format!("thread.{name}")).iter().zip(&thread.values)
            {
                if !record.names.contains(name) {
                    record.push(name, value);
                }
            }
            // A guest may type any name.
            if record.get("author.isAnonymous") != "true" {
                record.push("account", record.get("author.username").to_owned());
            }
            table.read_xml(sink, element.line, &record, &mut thread.about)?;
        }
    }
    table.finish(sink)
}

fn thread(record: &Record) -> Thread {
    let time = cell::time(record.get("createdAt"), TimeRules::default()).ok().flatten();
    let title = Some(record.get("title").to_owned()).filter(|title| !title.is_empty());
    let about = title.map(|title| TopicEvent { title: Some(title), ..TopicEvent::default() });
    Thread {
        values: OF_THREAD.map(|name| record.get(name).to_owned()),
        about: about.map(|about| event("", time, Kind::Topic(about))).into_iter().collect(),
    }
}
