//! Stack Exchange's data dumps: `Posts.xml`, `Comments.xml` and `Votes.xml`.

use std::{
    borrow::Cow,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event as Xml},
};
use upthread_proto::v1::{Event, TopicEvent, VoteEvent, event::Kind};

use crate::{
    ImportError, Options,
    cell::{self, TimeRules},
    comment::{Counts, Exported, backfill, event},
    input::Input,
    sink::{Halt, Problem, Sink},
    source::Source,
};

pub(crate) const TABLES: [&str; 3] = ["posts", "comments", "votes"];

/// A question and an answer that newer dumps hold, and that were never on the site.
const FABRICATED: [u32; 2] = [1_000_000_001, 1_000_000_010];

/// Which of [`TABLES`] a file is, by its name.
fn table_of(file: &Path) -> Option<usize> {
    let name = file.file_name()?.to_string_lossy().to_lowercase();
    let table = name.trim_end_matches(".gz").strip_suffix(".xml")?;
    TABLES.iter().position(|known| *known == table)
}

fn is_votes(file: &Path) -> bool {
    table_of(file).is_some_and(|place| TABLES[place] == "votes")
}

/// A dump's files, `Posts.xml` first.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, ImportError> {
    let fail = |cause: &dyn std::fmt::Display| ImportError::new(folder.display(), cause);
    let mut files = [const { None }; TABLES.len()];
    for entry in fs::read_dir(folder).map_err(|error| fail(&error))? {
        let entry = entry.map_err(|error| fail(&error))?;
        if let Some(place) = table_of(&entry.path()) {
            files[place] = Some(entry.path());
        }
    }
    if files[0].is_none() {
        return Err(fail(
            &"this folder is no Stack Exchange dump, as it has no Posts.xml; name the files in it",
        ));
    }
    Ok(files.into_iter().flatten().collect())
}

#[derive(Default)]
pub(crate) struct Dump {
    /// All that are being imported.
    files: Vec<Arc<Path>>,
    folder: Option<PathBuf>,
    /// If the folder has no `Votes.xml`, a post's `Score` stands in for its votes.
    has_votes: bool,
    /// The question of each post in that folder's `Posts.xml`. A question's is itself.
    questions: HashMap<u32, u32>,
    /// How many votes and comments belong to a post that is not in the dump.
    orphans: u64,
}

impl Dump {
    pub fn new(files: Vec<Arc<Path>>) -> Self {
        Self { files, ..Self::default() }
    }

    pub fn read(&mut self, input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
        let folder = sink.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = Some(folder.unwrap_or(Path::new(".")).to_owned());
        if self.folder != folder {
            let beside = folder.as_deref().and_then(|folder| files_in(folder).ok());
            let has_votes = beside.into_iter().flatten().any(|file| is_votes(&file));
            *self = Self { folder, has_votes, ..Self::new(std::mem::take(&mut self.files)) };
            if has_votes && !self.files.iter().any(|file| is_votes(file)) {
                sink.note("posts get their likes from the Votes.xml beside it; import that too")?;
            }
        }
        let (path, options) = (sink.path.clone(), sink.options);
        each_row(input, &path, |table, line, row| {
            if table != "posts" && self.questions.is_empty() {
                self.find_questions(options).map_err(Halt::Failed)?;
            }
            let events = match table {
                "posts" => self.post(row, options),
                "comments" => self.comment(row, options),
                _ => self.vote(row, options),
            };
            sink.row(line, events)
        })?;
        match std::mem::take(&mut self.orphans) {
            0 => Ok(()),
            count => sink.note(format!(
                "{count} rows are left out, since the dump has no such question or answer"
            )),
        }
    }

    /// For comments or votes that are imported without their posts.
    fn find_questions(&mut self, options: &Options) -> Result<(), ImportError> {
        let files = files_in(self.folder.as_deref().unwrap_or(Path::new(".")))?;
        let source = Source::new(&files[0])?;
        let mut input = Input::open(&source, options, Arc::default())?;
        let row_bytes = input.row_bytes.clone();
        let read = each_row(&mut input, &files[0], |_, _, row| {
            row_bytes.reset();
            _ = self.post(row, options);
            Ok(())
        });
        match read {
            Err(Halt::Failed(error)) => Err(input.failure().unwrap_or(error)),
            _ => Ok(()),
        }
    }

    fn post(&mut self, row: &XmlRow<'_>, options: &Options) -> Result<Vec<Event>, Problem> {
        let (id, time) = (row.number("Id")?, row.time(options)?);
        let question = match row.number("PostTypeId")? {
            _ if FABRICATED.contains(&id) => return Ok(Vec::new()),
            1 => id,
            2 => row.number("ParentId")?,
            // Tag wikis and the like.
            _ => return Ok(Vec::new()),
        };
        self.questions.insert(id, question);
        let (topic, author) = (format!("q{question}"), row.text("OwnerUserId")?.into_owned());
        // Zero takes back the score of an earlier import that lacked the votes.
        let counts = Counts::of_score(if self.has_votes { 0 } else { row.score()? });
        if id == question {
            let title = Some(row.text("Title")?.into());
            let about = TopicEvent { author_id: Some(author), title, ..Default::default() };
            let tally = counts.tally(String::new()).map(|tally| backfill(&topic, time, tally));
            return Ok([event(&topic, time, Kind::Topic(about))]
                .into_iter()
                .chain(tally)
                .collect());
        }
        let (id, text, author) = (format!("a{id}"), row.text("Body")?.into(), Some(author));
        Ok(Exported { topic, id, time, author, text, counts, ..Default::default() }.events())
    }

    fn comment(&mut self, row: &XmlRow<'_>, options: &Options) -> Result<Vec<Event>, Problem> {
        let Some((topic, parent)) = self.target(row)? else { return Ok(Vec::new()) };
        let exported = Exported {
            topic,
            id: format!("c{}", row.number("Id")?),
            time: row.time(options)?,
            parent: Some(parent),
            author: Some(row.text("UserId")?.into()),
            text: row.text("Text")?.into(),
            counts: Counts::of_score(row.score()?),
            ..Exported::default()
        };
        Ok(exported.events())
    }

    fn vote(&mut self, row: &XmlRow<'_>, options: &Options) -> Result<Vec<Event>, Problem> {
        let value = match row.number("VoteTypeId")? {
            2 => 1,
            3 => -1,
            _ => return Ok(Vec::new()),
        };
        let Some((topic, comment_id)) = self.target(row)? else { return Ok(Vec::new()) };
        // Dumps don't say who voted.
        let user_id = format!("vote-{}", row.number("Id")?);
        let vote = VoteEvent { comment_id, user_id, value };
        Ok(vec![event(&topic, row.time(options)?, Kind::Vote(vote))])
    }

    /// The topic of the row's post, and the post as a comment id: empty for the question itself.
    fn target(&mut self, row: &XmlRow<'_>) -> Result<Option<(String, String)>, Problem> {
        let post = row.number("PostId")?;
        let question = self.questions.get(&post);
        self.orphans += u64::from(question.is_none());
        let Some(&question) = question else { return Ok(None) };
        let comment = if post == question { String::new() } else { format!("a{post}") };
        Ok(Some((format!("q{question}"), comment)))
    }
}

struct XmlRow<'a>(BytesStart<'a>);

impl XmlRow<'_> {
    /// An attribute's value, which is empty if the row lacks it.
    fn text(&self, name: &str) -> Result<Cow<'_, str>, Problem> {
        let broken =
            |error: &dyn std::fmt::Display| Problem::from(format!("not valid XML: {error}"));
        let Some(attribute) = self.0.try_get_attribute(name).map_err(|error| broken(&error))?
        else {
            return Ok("".into());
        };
        attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| broken(&error))
    }

    fn number(&self, name: &str) -> Result<u32, Problem> {
        let text = self.text(name)?;
        text.trim().parse().map_err(|_| Problem::from("is not a whole number").of(name, &text))
    }

    fn score(&self) -> Result<i64, Problem> {
        let text = self.text("Score")?;
        cell::score(&text).map_err(|problem| problem.of("Score", &text))
    }

    fn time(&self, options: &Options) -> Result<Option<prost_types::Timestamp>, Problem> {
        let text = self.text("CreationDate")?;
        cell::time(&text, TimeRules::of(options))
            .map_err(|problem| problem.of("CreationDate", &text))
    }
}

/// Calls `each` with the table's name, the row's line and the row.
fn each_row(
    input: &mut Input,
    path: &Path,
    mut each: impl FnMut(&str, u64, &XmlRow<'_>) -> Result<(), Halt>,
) -> Result<(), Halt> {
    let line = input.line.clone();
    let stop = |cause: &dyn std::fmt::Display| {
        Halt::Failed(ImportError::new(format!("{}:{}", path.display(), line.get()), cause))
    };
    let foreign =
        || stop(&"this is not the Posts.xml, Comments.xml or Votes.xml of a Stack Exchange dump");
    let (mut xml, mut buffer, mut table) =
        (quick_xml::Reader::from_reader(input), Vec::new(), None);
    loop {
        buffer.clear();
        match (xml.read_event_into(&mut buffer).map_err(|error| stop(&error))?, table) {
            (Xml::Start(root), None) => {
                let known =
                    TABLES.into_iter().find(|name| name.eq_ignore_ascii_case(root.name().0));
                table = Some(known.ok_or_else(foreign)?);
            }
            (Xml::Empty(row) | Xml::Start(row), Some(table)) => {
                each(table, line.get(), &XmlRow(row))?
            }
            (Xml::End(end), Some(table)) if table.eq_ignore_ascii_case(end.name().0) => {
                return Ok(());
            }
            (Xml::Eof, Some(table)) => {
                return Err(stop(&format!("the file is cut short: </{table}> is missing")));
            }
            (Xml::Eof, None) => return Err(foreign()),
            _ => {}
        }
    }
}
