//! Reddit's API listings, and Pushshift's dumps of the same objects.

use serde_json::{Value, value::RawValue};
use upthread_proto::v1::{CommentEvent, Event, Status, TallyEvent, TopicEvent, event::Kind};

use crate::{
    Options, cell,
    comment::{Exported, event},
    json,
    sink::{Halt, Problem, Sink},
};

#[derive(Default)]
pub(crate) struct Things {
    /// Links to comments that the listing left out.
    stubs: u64,
}

impl Things {
    pub fn read(&mut self, sink: &mut Sink<'_>, line: u64, value: &RawValue) -> Result<(), Halt> {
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

    pub fn finish(self, sink: &mut Sink<'_>) -> Result<(), Halt> {
        match self.stubs {
            0 => Ok(()),
            stubs => sink
                .note(format!("{stubs} `more` stubs stand for comments that are not in the file")),
        }
    }
}

fn comment(data: &Value, options: &Options) -> Result<Vec<Event>, Problem> {
    let comment_id = id(data, "id")?;
    let body = text(data, "body");
    let deleted = matches!(&*body, "[deleted]" | "[removed]");
    let parent = text(data, "parent_id");
    let parent = Some(&*parent).filter(|parent| !parent.starts_with("t3_")).unwrap_or_default();
    let exported = Exported {
        topic: options.topic.clone().map_or_else(|| id(data, "link_id"), Ok)?,
        time: time(data, options)?,
        post: CommentEvent {
            comment_id,
            parent_id: unprefixed(parent),
            author_id: author(data),
            text: if deleted { String::new() } else { body },
            ..CommentEvent::default()
        },
        tally: Some(tally(data)?),
        status: Some(if deleted { Status::Deleted } else { Status::Visible }),
        pinned: data["stickied"].as_bool(),
    };
    Ok(exported.events())
}

fn submission(data: &Value, options: &Options) -> Result<Vec<Event>, Problem> {
    let (topic, time, (likes, dislikes)) = (id(data, "id")?, time(data, options)?, tally(data)?);
    let about = TopicEvent {
        author_id: Some(author(data)),
        title: Some(text(data, "title")),
        channel: Some(text(data, "subreddit")),
        ..TopicEvent::default()
    };
    let tally = TallyEvent { comment_id: String::new(), likes, dislikes, ..Default::default() };
    Ok(vec![event(&topic, time, Kind::Topic(about)), event(&topic, time, Kind::Tally(tally))])
}

/// Reddit stopped publishing `downs` in 2014, and since then `ups` is the net score.
fn tally(data: &Value) -> Result<(u32, u32), Problem> {
    let number = |key| match &*text(data, key) {
        "" => Ok(None),
        value => value
            .parse::<f64>()
            .map(Some)
            .map_err(|_| Problem::from("is not a number").of(key, value)),
    };
    let (ups, downs) = (number("ups")?.unwrap_or(0.0), number("downs")?.unwrap_or(0.0));
    let net = number("score")?.unwrap_or(ups);
    // These casts take a negative number to 0.
    Ok(if downs > 0.0 { (ups as u32, downs as u32) } else { (net as u32, -net as u32) })
}

fn time(data: &Value, options: &Options) -> Result<Option<prost_types::Timestamp>, Problem> {
    let value = text(data, "created_utc");
    cell::time(&value, options).map_err(|problem| problem.of("created_utc", &value))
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
