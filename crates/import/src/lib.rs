//! Reads comment exports as events, a row at a time.

mod cell;
mod comment;
mod examples;
mod input;
mod json;
mod options;
mod reddit;
mod sink;
mod stack_exchange;
mod table;

use std::{
    fmt, fs,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicU64},
};

pub use examples::Example;
use input::Input;
pub use options::{DateOrder, Encoding, Format, Mapping, OptionError, Options, Zone};
use serde_json::value::RawValue;
use sink::{Halt, Problem, Sink};
use stack_exchange::Dump;
use table::{Field, JsonRows};
use upthread_proto::v1::Event;

/// A line of a file.
#[derive(Clone, Debug)]
pub struct Origin {
    pub path: Arc<Path>,
    pub line: u64,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line)
    }
}

#[derive(Debug)]
pub enum Item {
    /// The events of one row. They are safe to send twice.
    Row {
        origin: Origin,
        events: Vec<Event>,
    },
    Skipped {
        origin: Origin,
        reason: String,
    },
    /// Something to tell the user that is not an error.
    Note(String),
}

/// Why a file can't be read any further.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ImportError {
    place: String,
    cause: String,
}

impl ImportError {
    fn new(place: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

pub struct Import {
    files: Vec<PathBuf>,
    options: Options,
    total_bytes: u64,
    bytes_read: Arc<AtomicU64>,
}

impl Import {
    /// Fails at once if a path is missing, before any other is read.
    pub fn new(paths: &[PathBuf], options: Options) -> Result<Self, ImportError> {
        let fields = options.fields();
        if let Some(stray) = options.columns.iter().find(|one| !fields.contains(&one.field)) {
            let place = format!("--map {}", stray.field.name());
            return Err(ImportError::new(place, format!("the fields are {}", Field::list(fields))));
        }
        let mut files = Vec::new();
        for path in paths {
            match path.is_dir() {
                true => files.extend(stack_exchange::files_in(path)?),
                false => files.push(path.clone()),
            }
        }
        let mut total_bytes = 0;
        for file in &files {
            total_bytes +=
                fs::metadata(file).map_err(|e| ImportError::new(file.display(), e))?.len();
        }
        Ok(Self { files, options, total_bytes, bytes_read: Arc::default() })
    }

    pub fn total_bytes(&self) -> u64 {
        self.total_bytes
    }

    /// Rises towards [`Self::total_bytes`] while the import runs.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        self.bytes_read.clone()
    }

    pub fn run(self, take: &mut dyn FnMut(Item) -> ControlFlow<()>) -> Result<(), ImportError> {
        let mut dump = Dump::default();
        for path in &self.files {
            let mut input = Input::open(path, self.options.encoding, self.bytes_read.clone())?;
            let mut sink = Sink::new(path, &self.options, &input, take);
            match read(&mut input, &mut sink, &mut dump) {
                Ok(()) => {}
                Err(Halt::Cancelled) => break,
                Err(Halt::Failed(error)) => return Err(input.failure().unwrap_or(error)),
            }
        }
        Ok(())
    }
}

fn read(input: &mut Input, sink: &mut Sink<'_>, dump: &mut Dump) -> Result<(), Halt> {
    let first = input.start().trim_start().chars().next();
    let first = first.ok_or_else(|| sink.stop(1, "the file is empty"))?;
    // A table's title may start with any character.
    let first = Some(first).filter(|_| !input.is_named_as_delimited());
    match (sink.options.format, first) {
        (Some(Format::StackExchange), _) | (None, Some('<')) => dump.read(input, sink),
        (Some(Format::Events | Format::Reddit), _) | (_, Some('{' | '[')) => read_json(input, sink),
        (Some(Format::Table) | None, _) => table::read_delimited(input, sink),
    }
}

fn read_json(input: &mut Input, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let (mut format, mut table) = (sink.options.format, JsonRows::default());
    let mut reddit = reddit::Things::default();
    json::each_value(input, sink, &mut |sink, line, value| match *format
        .get_or_insert_with(|| json::format_of(value))
    {
        Format::Events => sink.row(line, event(value)),
        Format::Reddit => reddit.read(sink, line, value),
        Format::Table | Format::StackExchange => table.read(sink, line, value),
    })?;
    reddit.finish(sink)?;
    table.finish(sink)
}

fn event(value: &RawValue) -> Result<Vec<Event>, Problem> {
    let event = upthread_proto::json::deserialize(value).map_err(|error| json::cause(&error))?;
    Ok(vec![event])
}
