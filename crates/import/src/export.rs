//! What `upthread export` writes: events, between a header and an end, and rows that are not events.

use serde_json::value::RawValue;
use upthread_proto::{
    json::deserialize,
    v1::{ExportLine, export_line::Kind},
};

use crate::{
    Item, events,
    input::Input,
    json::{self, Object},
    sink::{Halt, Sink},
};

/// The keys of the lines that are not events.
const KINDS: [&str; 3] = ["export", "row", "end"];

pub(crate) fn is_header(object: &Object<'_>) -> bool {
    let header = object.get("export").filter(|_| object.len() == 1);
    header.is_some_and(|header| keys(header).contains_key("format"))
}

pub(crate) fn read(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    // The line of the header that has had no end yet.
    let mut open = None;
    let cut_short = |sink: &Sink<'_>, header| {
        sink.stop(
            header,
            "this export was cut short: it has no last line {\"end\":{}}. Export again",
        )
    };
    json::each_value(input, &mut |line, value| {
        let value = match value {
            Ok(value) if keys(value).keys().any(|key| KINDS.contains(&&**key)) => value,
            other => return sink.row(line, other.and_then(events::event)),
        };
        sink.row_bytes.reset();
        let read: Result<ExportLine, _> = deserialize(value);
        match read.map_err(|error| sink.stop(line, json::cause(&error)))?.kind {
            Some(Kind::Export(header)) => {
                if let Some(earlier) = open.replace(line) {
                    return Err(cut_short(sink, earlier));
                }
                if sink.options.topic.is_some() && header.topic_id.is_empty() {
                    return Err(sink.stop(line, "--topic needs the export of one topic"));
                }
                sink.give(Item::ExportHeader(Box::new(header)))
            }
            Some(Kind::Row(_)) if open.is_none() => {
                Err(sink.stop(line, "a row needs the first line of its export before it"))
            }
            Some(Kind::Row(row)) => sink.give(Item::ExportRow(row)),
            Some(Kind::End(_) | Kind::Event(_)) | None => {
                open = None;
                Ok(())
            }
        }
    })?;
    open.map_or(Ok(()), |header| Err(cut_short(sink, header)))
}

fn keys(value: &RawValue) -> Object<'_> {
    serde_json::from_str(value.get()).unwrap_or_default()
}
