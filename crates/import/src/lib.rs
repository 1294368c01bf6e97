//! Reads comment exports as events, a row at a time.
//!
//! A table is read twice. The first pass gives out nothing: it settles what only a whole file can
//! tell, and stops at anything that is ambiguous. So a wrong flag leaves the server untouched.

mod cell;
mod census;
mod comment;
mod disqus;
mod events;
mod examples;
mod export;
mod format;
mod input;
mod json;
mod options;
mod reddit;
mod sink;
mod source;
mod stack_exchange;
mod table;
mod wxr;
mod xml;

use std::{
    fmt,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use census::Census;
pub use examples::Example;
pub use format::Format;
pub use options::{
    DateOrder, Delimiter, Encoding, Escapes, Mapping, OptionError, Options, TimeFormat, Zone,
};
use sink::{Halt, Pass, Sink};
use source::Source;
use stack_exchange::Dump;
use table::{Field, Survey};
use upthread_proto::v1::{Event, ExportHeader, ExportRow};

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
    /// Starts one of Upthread's own exports. The server must have it before the events that follow.
    ExportHeader(Box<ExportHeader>),
    /// The server must have the events before it first.
    ExportRow(ExportRow),
    /// Something to tell the user that is not an error.
    Note(String),
    /// Follows the last row of each file.
    Layout(Layout),
}

/// How a file was understood.
#[derive(Debug)]
pub struct Layout {
    pub path: Arc<Path>,
    pub format: Format,
    /// Each field of a table, with a column that it was read from.
    pub columns: Vec<(&'static str, String)>,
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
    sources: Vec<Source>,
    options: Options,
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
            match options.format {
                _ if !path.is_dir() => files.push(path.clone()),
                None | Some(Format::StackExchange) => files.extend(stack_exchange::files_in(path)?),
                Some(_) => {
                    let cause = "this is a folder; name the files in it";
                    return Err(ImportError::new(path.display(), cause));
                }
            }
        }
        let sources = files.iter().map(|file| Source::new(file)).collect::<Result<_, _>>()?;
        Ok(Self { sources, options, bytes_read: Arc::default() })
    }

    pub fn total_bytes(&self) -> u64 {
        self.sources.iter().map(|source| source.bytes).sum()
    }

    /// Rises towards [`Self::total_bytes`] during each of the two passes.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        self.bytes_read.clone()
    }

    pub fn run(self, take: &mut dyn FnMut(Item) -> ControlFlow<()>) -> Result<(), ImportError> {
        match self.read_twice(take) {
            Ok(()) | Err(Halt::Cancelled) => Ok(()),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    fn read_twice(&self, take: &mut dyn FnMut(Item) -> ControlFlow<()>) -> Result<(), Halt> {
        let (mut census, mut surveys) = (Census::default(), Vec::new());
        let mut dump = Dump::new(self.sources.iter().map(|source| source.name.clone()).collect());
        for source in &self.sources {
            let mut sink = Sink::new(source, &self.options, Pass::Check(&mut census));
            format::read(source, &mut sink, &mut dump, &self.bytes_read)?;
            surveys.push(sink.survey);
        }
        let verdict = census.verdict(&self.options)?;

        self.bytes_read.store(0, Ordering::Relaxed);
        for (source, survey) in self.sources.iter().zip(surveys) {
            let mut sink = Sink::new(source, &self.options, Pass::Give(take));
            sink.survey = Survey { root_is_top_level: verdict.root_is_top_level, ..survey };
            let format = format::read(source, &mut sink, &mut dump, &self.bytes_read)?;
            let columns = std::mem::take(&mut sink.survey.columns);
            sink.give(Item::Layout(Layout { path: source.name.clone(), format, columns }))?;
        }
        let notes = verdict.notes.into_iter().map(Item::Note).try_for_each(take);
        notes.continue_value().ok_or(Halt::Cancelled)
    }
}
