use std::{fs, ops::ControlFlow};

use upthread_import::{Import, Item, Options};
use upthread_proto::{
    json,
    v1::{Event, Status, event::Kind},
};

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub events: Vec<Event>,
    /// By line.
    pub skipped: Vec<(u64, String)>,
    /// Without the folder that they name.
    pub notes: String,
    pub error: String,
}

/// Imports the first file. The others lie beside it.
pub fn import_all(files: &[(&str, &[u8])], options: Options) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut outcome = Outcome::default();
    let result =
        Import::new(&[folder.path().join(files[0].0)], options).unwrap().run(&mut |item| {
            match item {
                Item::Row { events, .. } => outcome.events.extend(events),
                Item::Skipped { origin, reason } => outcome.skipped.push((origin.line, reason)),
                Item::Note(note) => {
                    outcome.notes += &note.replace(folder.path().to_str().unwrap(), "")
                }
                Item::Layout(_) | Item::ExportHeader(_) | Item::ExportRow(_) => {}
            }
            ControlFlow::Continue(())
        });
    outcome.error = result.err().map(|error| error.to_string()).unwrap_or_default();
    outcome
}

pub fn import(bytes: impl AsRef<[u8]>) -> Outcome {
    import_with(bytes, "")
}

/// `flags` are as on the command line, each as `--name` or `--name=value`.
pub fn import_with(bytes: impl AsRef<[u8]>, flags: &str) -> Outcome {
    let mut options = Options::default();
    for flag in flags.split_whitespace() {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        match name {
            "--map" => options.columns.push(value.parse().unwrap()),
            "--format" => options.format = Some(value.parse().unwrap()),
            "--escapes" => options.escapes = Some(value.parse().unwrap()),
            "--delimiter" => options.delimiter = Some(value.parse().unwrap()),
            "--time-zone" => options.time_zone = Some(value.parse().unwrap()),
            "--date-order" => options.date_order = Some(value.parse().unwrap()),
            "--topic" => options.topic = Some(value.into()),
            "--rows" => options.rows = Some(value.into()),
            "--ignore" => options.ignore.push(value.into()),
            "--top-level" => options.top_level.push(value.into()),
            "--guest" => options.guests.push(value.into()),
            "--make-ids" => options.make_ids = true,
            "--missing-parents" => options.missing_parents = true,
            _ => panic!("no such flag: {name}"),
        }
    }
    import_all(&[("export", bytes.as_ref())], options)
}

pub fn as_json(outcome: &Outcome) -> Vec<String> {
    assert_eq!((&outcome.skipped, &*outcome.error), (&vec![], ""));
    outcome.events.iter().map(|event| json::to_string(event).unwrap().replace('"', "")).collect()
}

impl Outcome {
    /// Each as `topic id <parent @author 10:00 +likes -dislikes status pinned: text`, with only the
    /// parts that it has.
    #[track_caller]
    pub fn comments(&self) -> Vec<String> {
        assert_eq!((&self.skipped, &*self.error), (&vec![], ""));
        let (mut comments, mut facts) = (Vec::new(), String::new());
        let part = |mark, value: &str| match value {
            "" | "0" => String::new(),
            _ => format!(" {mark}{value}"),
        };
        for event in &self.events {
            match event.kind.as_ref().unwrap() {
                Kind::Tally(tally) if !tally.comment_id.is_empty() => {
                    facts += &part("+", &tally.likes.to_string());
                    facts += &part("-", &tally.dislikes.to_string());
                }
                Kind::Status(status) if !status.comment_id.is_empty() => match status.status() {
                    Status::Pending => facts += " pending",
                    Status::Deleted => facts += " deleted",
                    _ => {}
                },
                Kind::Pin(pin) if pin.pinned => facts += " pinned",
                Kind::Comment(post) => {
                    let clock = event.time.map(|time| time.to_string()[11..16].to_owned());
                    let author = Some(&post.author_id).filter(|author| !author.is_empty());
                    comments.push(format!(
                        "{} {}{}{}{}{}: {}",
                        event.topic_id,
                        post.comment_id,
                        part("<", &post.parent_id),
                        author.map(|author| format!(" @{author}")).unwrap_or_default(),
                        part("", &clock.unwrap_or_default()),
                        std::mem::take(&mut facts),
                        post.text
                    ));
                }
                _ => {}
            }
        }
        comments
    }

    /// Asserts that it stopped with this advice, before it gave out anything.
    #[track_caller]
    pub fn stops_at(&self, advice: &str) {
        assert!(self.error.contains(advice) && self.events.is_empty(), "{self:#?}");
    }
}
