//! Reddit's API listings, and Pushshift's dumps of the same objects.

use serde_json::{Value, value::RawValue};
use upthread_proto::v1::{Event, Status, TopicEvent, event::Kind};

use crate::{
    Options,
    cell::{self, TimeRules},
    comment::{Counts, Exported, backfill, event},
    input::Input,
    json,
    sink::{Halt, Problem, Sink},
};

/// What Reddit puts in place of a text that is gone.
const GONE: [&str; 4] =
    ["[deleted]", "[removed]", "[ Removed by Reddit ]", "[ Removed by moderator ]"];

pub(crate) fn read(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let mut things = Things::default();
    json::each_value(input, &mut |line, value| match value {
        Ok(value) => things.read(sink, line, value),
        Err(problem) => sink.row(line, Err(problem)),
    })?;
    things.finish(sink)
}

#[derive(Default)]
struct Things {
    /// Links to comments that the listing left out.
    stubs: u64,
}

impl Things {
    fn read(&mut self, sink: &mut Sink<'_>, line: u64, value: &RawValue) -> Result<(), Halt> {
        let root: Value = match serde_json::from_str(value.get()) {
            Ok(root) => root,
            Err(error) => return sink.row(line, Err(json::cause(&error).into())),
        };
        let mut pending = vec![&root];
        while let Some(thing) = pending.pop() {
            let data = thing.get("data").unwrap_or(thing);
            let children = thing.as_array().or(data["children"].as_array());
            if thing["kind"] == "more" {
                self.stubs += 1;
            } else if let Some(children) = children {
                pending.extend(children.iter().rev());
            } else {
                let read = if data.get("title").is_some() { submission } else { comment };
                sink.row(line, read(data, sink.options))?;
                pending.extend(data.get("replies").filter(|replies| replies.is_object()));
            }
        }
        Ok(())
    }

    fn finish(self, sink: &mut Sink<'_>) -> Result<(), Halt> {
        match self.stubs {
            0 => Ok(()),
            stubs => sink
                .note(format!("{stubs} `more` stubs stand for comments that are not in the file")),
        }
    }
}

fn comment(data: &Value, options: &Options) -> Result<Vec<Event>, Problem> {
    let (body, meta) = (text(data, "body"), &data["_meta"]);
    let is_gone = GONE.contains(&body.trim()) || body.starts_with("[ Removed by Reddit ");
    // Newer dumps fetch each comment twice, and keep the first text of one that has gone since.
    let is_deleted = is_gone || meta["was_deleted_later"] == true;
    let is_withdrawn = is_deleted && meta["removal_type"] == "deleted";
    let parent = text(data, "parent_id");
    let exported = Exported {
        id: id(data, "id")?,
        topic: options.topic.clone().map_or_else(|| id(data, "link_id"), Ok)?,
        time: time(data, options)?,
        parent: data.get("parent_id").map(|_| match parent.starts_with("t3_") {
            true => String::new(),
            false => unprefixed(&parent),
        }),
        author: Some(author(data)).filter(|author| !author.is_empty()),
        text: if is_gone || is_withdrawn { String::new() } else { body },
        counts: counts(data)?,
        status: Some(if is_deleted { Status::Deleted } else { Status::Visible }),
        pinned: data["stickied"].as_bool(),
        ..Exported::default()
    };
    Ok(exported.events())
}

fn submission(data: &Value, options: &Options) -> Result<Vec<Event>, Problem> {
    let (topic, time) = (id(data, "id")?, time(data, options)?);
    let about = TopicEvent {
        author_id: Some(author(data)),
        title: Some(text(data, "title")),
        channel: Some(text(data, "subreddit")),
        ..TopicEvent::default()
    };
    let tally = counts(data)?.tally(String::new()).map(|tally| backfill(&topic, time, tally));
    Ok([event(&topic, time, Kind::Topic(about))].into_iter().chain(tally).collect())
}

/// Reddit stopped publishing `downs` in 2014, and since then `ups` is the net score.
fn counts(data: &Value) -> Result<Counts, Problem> {
    let number = |key| match &*text(data, key) {
        "" => Ok(None),
        value => value
            .parse::<f64>()
            .map(Some)
            .map_err(|_| Problem::from("is not a number").of(key, value)),
    };
    let (ups, downs) = (number("ups")?.unwrap_or(0.0), number("downs")?.unwrap_or(0.0));
    let net = number("score")?.unwrap_or(ups);
    Ok(match downs > 0.0 {
        true => Counts { likes: Some(ups as u32), dislikes: Some(downs as u32) },
        false => Counts::of_score(net as i64),
    })
}

fn time(data: &Value, options: &Options) -> Result<Option<prost_types::Timestamp>, Problem> {
    let value = text(data, "created_utc");
    cell::time(&value, TimeRules::of(options)).map_err(|problem| problem.of("created_utc", &value))
}

fn author(data: &Value) -> String {
    Some(text(data, "author")).filter(|name| name != "[deleted]").unwrap_or_default()
}

fn id(data: &Value, key: &str) -> Result<String, Problem> {
    let id = Some(unprefixed(&text(data, key))).filter(|id| !id.is_empty());
    id.ok_or_else(|| format!("not a Reddit comment: it has no `{key}`").into())
}

fn unprefixed(id: &str) -> String {
    id.strip_prefix("t1_").or(id.strip_prefix("t3_")).unwrap_or(id).to_owned()
}

/// Reddit's JSON escapes these three characters as HTML does.
fn text(data: &Value, key: &str) -> String {
    match &data[key] {
        Value::String(text) => text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
